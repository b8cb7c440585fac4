import { pause } from '@coracle/client';
import type { IEvent, IWatchResponse } from 'etcd3/lib/rpc.js';
import type { Etcd } from '../../../packages/apiserver/src/core/storage/etcd/etcd.ts';
import {
  CLAIMS_PREFIX,
  decodeValue,
  FORMAT_KEY,
  OBJECTS_PREFIX,
  parseObjectKey,
  resourceVersionAt,
} from '../../../packages/apiserver/src/core/storage/format/format.ts';
import type { TestCluster } from '../../support/cluster.ts';
import { until } from '../../support/waiting.ts';
import { type Commit, groupBy, namespaces, now } from '../history.ts';
import { connectToEtcd } from './etcd-members.ts';

const ALL_KEYS = Buffer.from([0]);

/**
 * Records all that etcd has committed since its first revision. It watches every member and takes each revision from
 * the first to deliver it, so that no fault leaves it behind a compaction.
 */
export class Ledger {
  readonly commits: Commit[];
  readonly etcd: Etcd;
  #revision = 1;
  #base = 0;

  constructor(cluster: TestCluster, commits: Commit[], signal: AbortSignal) {
    this.commits = commits;
    this.etcd = connectToEtcd(cluster);
    signal.addEventListener('abort', () => this.etcd.close());
    for (const url of cluster.local.urls('etcd')) void this.#follow(connectToEtcd(cluster, [url]), signal);
  }

  /** Resolves to etcd's present revision, once that is recorded. */
  async catchUp(): Promise<number> {
    const revision = Number((await until(() => this.etcd.get(FORMAT_KEY))).header.revision);
    await until(() => this.#revision >= revision);
    return revision;
  }

  async #follow(member: Etcd, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const { stream } = member.watch();
      const cancel = () => stream.cancel();
      signal.addEventListener('abort', cancel);
      stream.on('data', ({ events, canceled }: IWatchResponse) => (canceled ? cancel() : this.#receive(events)));
      stream.write({ create_request: { key: ALL_KEYS, range_end: ALL_KEYS, start_revision: this.#revision } });
      // Members are killed and cut off on purpose. If all stay out of reach, `catchUp` says so.
      await new Promise((resolve) => stream.on('error', resolve).on('end', resolve));
      signal.removeEventListener('abort', cancel);
      await pause(100, signal);
    }
    member.close();
  }

  #receive(events: readonly IEvent[]): void {
    for (const [revision, transaction] of groupBy(events, ({ kv }) => Number(kv.mod_revision))) {
      if (revision === this.#revision + 1) this.#record(++this.#revision, transaction);
    }
  }

  #record(revision: number, transaction: readonly IEvent[]): void {
    let slot = -1;
    for (const { type, kv } of transaction) {
      const key = kv.key.toString();
      if (key === FORMAT_KEY) this.#base = JSON.parse(kv.value.toString()).base;
      if (!key.startsWith(OBJECTS_PREFIX) && !key.startsWith(CLAIMS_PREFIX)) continue;
      const stored = type === 'Put' ? decodeValue(key, kv.value) : undefined;
      slot = stored ? stored.slot : slot + 1;
      const { collection, path } = parseObjectKey(key);
      if (key.startsWith(CLAIMS_PREFIX) || path.startsWith(`${namespaces.ballast}/`)) continue;
      const object = stored && JSON.parse(stored.payload.toString());
      if (object) object.metadata.managedFields = undefined;
      const version = resourceVersionAt(this.#base, revision, slot);
      this.commits.push({
        revision,
        version,
        collection,
        path,
        object,
        writer: stored?.origin.writer ?? '',
        seenAt: now(),
      });
    }
  }
}

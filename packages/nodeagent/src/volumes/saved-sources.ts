import { messageOf, type Pod } from '@coracle/api';
import type { Log } from '@coracle/client';
import type { SourceData, SourceKind, SourceReader } from '../model/sources.ts';
import type { Checkpoint } from '../system/checkpoints.ts';
import { notFound } from './sources.ts';

/** By `KIND/NAME`, the keys and their values in base64, or null for an object that does not exist. */
export type SavedData = [key: string, entries: [string, string][] | null][];

const MAX_BYTES_PER_POD = 8 * 2 ** 20;

/**
 * The ConfigMaps and Secrets that a pod's containers need in order to restart: those of their variables, and the pull
 * secrets. Volumes need none, since their files stay where they are.
 */
export class SavedSources implements SourceReader {
  /** Set while the API server is known to be away, so that no read waits for it. */
  isCutOff = false;
  readonly #live: SourceReader;
  readonly #checkpoint: Checkpoint<SavedData>;
  readonly #log: Log;
  /** What the checkpoint holds. */
  #saved: Map<string, SourceData | undefined>;
  #saves = 0;

  constructor(live: SourceReader, checkpoint: Checkpoint<SavedData>, log: Log) {
    this.#live = live;
    this.#checkpoint = checkpoint;
    this.#log = log;
    this.#saved = new Map(checkpoint.read()?.map(([key, entries]) => [key, entries ? decode(entries) : undefined]));
  }

  async read(kind: SourceKind, reference: { name?: string; optional?: boolean }): Promise<SourceData | undefined> {
    const { name = '', optional } = reference;
    if (!this.#saved.has(`${kind}/${name}`)) return this.#live.read(kind, reference);
    const saved = () => this.#saved.get(`${kind}/${name}`);
    const data = this.isCutOff ? saved() : await this.#live.read(kind, { name, optional: true }).catch(saved);
    if (!data && !optional) throw notFound(kind, name);
    return data;
  }

  /** This also begins to watch them, which an agent that took over running containers has had no other cause to do. */
  async save(pod: Pod, running: AbortSignal): Promise<void> {
    const save = ++this.#saves;
    const current = new Map<string, SourceData | undefined>();
    try {
      for (const [key, [kind, name]] of neededToRestart(pod))
        current.set(key, await this.#live.read(kind, { name, optional: true }));
    } catch (error) {
      // The reader reports a change when it gets through.
      return this.#log.debug({ pod: pod.metadata.name, error: messageOf(error) }, "cannot save a pod's sources yet");
    }
    const isSaved = [...current].every(([key, data]) => this.#saved.has(key) && this.#saved.get(key) === data);
    if (isSaved || save !== this.#saves || running.aborted) return;
    this.#saved = current;
    const values = [...current.values()].flatMap((data) => [...(data?.text.values() ?? [])]);
    if (values.reduce((sum, { length }) => sum + length, 0) > MAX_BYTES_PER_POD) this.#checkpoint.remove();
    else this.#checkpoint.write([...current].map(([key, data]) => [key, data ? encode(data) : null]));
  }
}

function neededToRestart({ spec }: Pod): Map<string, [SourceKind, string]> {
  const needed = new Map<string, [SourceKind, string]>();
  const add = (kind: SourceKind, reference: { name?: string } | undefined) => {
    if (reference?.name) needed.set(`${kind}/${reference.name}`, [kind, reference.name]);
  };
  const containers = [...(spec.initContainers ?? []), ...spec.containers];
  for (const { envFrom = [], env = [] } of containers) {
    for (const { configMapRef, secretRef } of envFrom) {
      add('ConfigMap', configMapRef);
      add('Secret', secretRef);
    }
    for (const { valueFrom } of env) {
      add('ConfigMap', valueFrom?.configMapKeyRef);
      add('Secret', valueFrom?.secretKeyRef);
    }
  }
  const pullsAgain = containers.some(({ imagePullPolicy }) => imagePullPolicy === 'Always');
  for (const secret of pullsAgain ? (spec.imagePullSecrets ?? []) : []) add('Secret', secret);
  return needed;
}

const encode = ({ text }: SourceData) =>
  [...text].map(([key, value]): [string, string] => [key, value.toString('base64')]);

function decode(entries: [string, string][]): SourceData {
  const text = new Map(entries.map(([key, value]) => [key, Buffer.from(value, 'base64')]));
  return { text, all: text };
}

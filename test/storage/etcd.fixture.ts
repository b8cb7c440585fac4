import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { ConfigMaps } from '@coracle/api';
import { Etcd3 } from 'etcd3';
import { pino } from 'pino';
import { encodeObject } from '../../packages/apiserver/src/core/storage/format/format.ts';
import { type Commit, Storage, type StorageOptions } from '../../packages/apiserver/src/core/storage/storage.ts';
import { pickPort } from '../../packages/cluster/src/system/ports.ts';
import { start } from '../support/commands.ts';
import { eventually, requireOrSkip, scratchTest, suspend } from '../support/index.ts';

/** A real etcd of one member, and API servers' storage layers over it. */
export class TestEtcd {
  readonly #life = new AbortController();
  readonly #args: string[];
  readonly url: string;
  #process: ChildProcess | undefined;
  /** Reads and writes behind the storage layer's back. */
  readonly raw: Etcd3;

  constructor(folder: string, port: number, peerPort: number) {
    const peer = `http://127.0.0.1:${peerPort}`;
    this.url = `http://127.0.0.1:${port}`;
    this.#args = [
      `--data-dir=${join(folder, 'etcd')}`,
      `--listen-client-urls=${this.url}`,
      `--advertise-client-urls=${this.url}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
      '--heartbeat-interval=10',
      '--election-timeout=100',
    ];
    this.raw = new Etcd3({ hosts: this.url });
  }

  async start(...args: string[]): Promise<void> {
    const child = start('etcd', [...this.#args, ...args]);
    child.stderr.resume();
    this.#process = child;
    const url = args.findLast((arg) => arg.startsWith('--listen-client-urls='))?.split('=')[1] ?? this.url;
    await eventually(() => fetch(`${url}/version`));
  }

  suspend(): Promise<void> {
    return suspend(Number(this.#process?.pid));
  }

  async kill(): Promise<void> {
    const child = this.#process;
    this.#process = undefined;
    if (child?.kill('SIGKILL')) await once(child, 'exit');
  }

  async openStorage(options: Partial<StorageOptions> = {}): Promise<Storage> {
    const log = pino({ level: 'silent' });
    // On a busy machine a healthy etcd can miss the usual deadline.
    const etcd = { servers: [this.url], deadlineMs: 20_000, ...options.etcd };
    const storage = new Storage({ log, signal: this.#life.signal, ...options, etcd });
    await storage.open();
    return storage;
  }

  async stop(): Promise<void> {
    this.#life.abort();
    this.raw.close();
    await this.kill();
  }
}

export const etcdTest = scratchTest.extend<{ etcd: TestEtcd }>({
  async etcd({ scratch, skip }, use) {
    requireOrSkip({ skip }, 'etcd');
    const etcd = new TestEtcd(scratch, await pickPort(), await pickPort());
    await etcd.start();
    await use(etcd);
    await etcd.stop();
  },
});

/** Puts the ConfigMap `test/NAME` over what the cache has, or with no value deletes it. */
export function write(storage: Storage, name: string, value: string | undefined, rest: Partial<Commit> = {}) {
  const metadata = { namespace: 'test', name, uid: name, resourceVersion: '', creationTimestamp: '' };
  const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { value } };
  const json = value === undefined ? undefined : encodeObject(object);
  return storage.commit({
    object: { collection: 'configmaps', path: `test/${name}`, current: storage.get(ConfigMaps, 'test', name), json },
    origin: { time: Date.now(), writer: 'ada', cause: '' },
    ...rest,
  });
}

export function storedValue(storage: Storage, name: string): string | undefined {
  return storage.get(ConfigMaps, 'test', name)?.decode().data?.value;
}

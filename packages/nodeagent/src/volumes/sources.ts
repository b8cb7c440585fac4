import { type ConfigMap, ConfigMaps, messageOf, type Secret, Secrets } from '@coracle/api';
import { childAbort, type Environment, Informer, onAbort } from '@coracle/client';
import type { SourceData, SourceKind, SourceReader } from '../model/sources.ts';
import { atMost, yieldIfBusy } from '../system/timing.ts';

interface Watch {
  informer: Informer<ConfigMap> | Informer<Secret>;
  readers: Set<() => void>;
  stop: AbortController;
  /** A reader has given up waiting for the first list. */
  isLate: boolean;
}

const MAX_FIRST_READ_MS = 5000;
/** Each is a watch that the agent and the API server must keep open. */
const MAX_SOURCES_PER_POD = 256;

export const notFound = (kind: SourceKind, name: string) => new Error(`${kind.toLowerCase()} "${name}" not found`);

/**
 * A node may read only the objects that its pods name, so it watches each by name, for as long as a pod
 * uses it. The cache also lets containers restart while the API server is away.
 */
export class NodeSources {
  readonly #environment: Pick<Environment, 'client' | 'log' | 'signal'>;
  readonly #watches = new Map<string, Watch>();

  constructor(environment: Pick<Environment, 'client' | 'log' | 'signal'>) {
    this.#environment = environment;
  }

  /** `onChange` is called when anything that was read changes, appears or goes, until the signal aborts. */
  open(namespace: string, onChange: () => void, signal: AbortSignal): SourceReader {
    onAbort(signal, () => this.#release(onChange));
    const named = new Set<string>();
    return {
      read: async (kind, { name = '', optional }) => {
        await yieldIfBusy();
        signal.throwIfAborted();
        if (!named.has(`${kind}/${name}`) && named.size >= MAX_SOURCES_PER_POD)
          throw new Error(`a pod may use at most ${MAX_SOURCES_PER_POD} ConfigMaps and Secrets`);
        named.add(`${kind}/${name}`);
        const watch = this.#watch(kind, namespace, name);
        watch.readers.add(onChange);
        await firstList(watch);
        const object = watch.informer.get({ namespace, name });
        if (!object && !optional) throw notFound(kind, name);
        return object && dataOf(kind, object);
      },
    };
  }

  #watch(kind: SourceKind, namespace: string, name: string): Watch {
    const key = `${kind}/${namespace}/${name}`;
    const existing = this.#watches.get(key);
    if (existing) return existing;

    const { client, log, signal } = this.#environment;
    const stop = childAbort(signal);
    const options = { namespace, fieldSelector: `metadata.name=${name}`, signal: stop.signal, log };
    const informer =
      kind === 'Secret' ? new Informer(client, Secrets, options) : new Informer(client, ConfigMaps, options);
    const watch = { informer, readers: new Set<() => void>(), stop, isLate: false };
    // The first list is no change to readers that are waiting for it.
    void informer.synced.then(() => {
      let replaying = true;
      informer.subscribe(() => {
        if (!replaying) for (const reader of watch.readers) reader();
      });
      replaying = false;
      if (watch.isLate) for (const reader of watch.readers) reader();
    });
    this.#watches.set(key, watch);
    return watch;
  }

  #release(reader: () => void): void {
    for (const [key, { readers, stop }] of this.#watches) {
      if (!readers.delete(reader) || readers.size > 0) continue;
      stop.abort();
      this.#watches.delete(key);
    }
  }
}

async function firstList(watch: Watch): Promise<void> {
  const { informer } = watch;
  if (informer.hasSynced) return;
  await atMost(MAX_FIRST_READ_MS, informer.synced);
  if (informer.hasSynced) return;
  watch.isLate = true;
  const why = messageOf(informer.lastError ?? 'timed out waiting for the API server');
  throw new Error(`failed to sync ${informer.resource.kind.toLowerCase()} cache: ${why}`);
}

/** A pod may name one object thousands of times. */
const decoded = new WeakMap<object, SourceData>();

function dataOf(kind: SourceKind, object: Pick<ConfigMap, 'data' | 'binaryData'>): SourceData {
  const known = decoded.get(object);
  if (known) return known;
  const decode = (map: Record<string, string> = {}, encoding: BufferEncoding) =>
    Object.entries(map).map(([key, value]) => [key, Buffer.from(value ?? '', encoding)] as const);
  const text = new Map(decode(object.data, kind === 'Secret' ? 'base64' : 'utf8'));
  const data = { text, all: new Map([...text, ...decode(object.binaryData, 'base64')]) };
  decoded.set(object, data);
  return data;
}

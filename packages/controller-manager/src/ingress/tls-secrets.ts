import { type ObjectName, objectKey, Secrets } from '@coracle/api';
import type { Client, Informers, Trigger } from '@coracle/client';
import { type KeyPairOrFault, readKeyPair } from './key-pairs.ts';

const MISSING = { fault: 'does not exist' };

/** The key pairs that Ingresses name. It watches nothing until one does, and holds the content of no other Secret. */
export class TlsSecrets implements Trigger {
  readonly synced = Promise.resolve();
  readonly #informers: Informers;
  readonly #key: string;
  #wake: ((key: string, cause: string) => void) | undefined;
  #unsubscribe: (() => void) | undefined;
  #wanted = new Set<string>();
  readonly #read = new Map<string, { version: string; pair: KeyPairOrFault }>();

  /** A change to a Secret that was last asked for wakes `key`. */
  constructor(informers: Informers, key: string) {
    this.#informers = informers;
    this.#key = key;
  }

  subscribe(wake: (key: string, cause: string) => void): () => void {
    this.#wake = wake;
    return () => this.#unsubscribe?.();
  }

  /** Brings these up to date for `get`, and forgets all others. */
  async refresh(client: Client, names: readonly ObjectName[]): Promise<void> {
    this.#wanted = new Set(names.map(objectKey));
    for (const key of this.#read.keys()) if (!this.#wanted.has(key)) this.#read.delete(key);
    if (names.length === 0) return;

    const secrets = this.#informers.of(Secrets, { metadataOnly: true });
    await secrets.synced;
    this.#unsubscribe ??= secrets.subscribe(({ object }) => {
      if (this.#wanted.has(objectKey(object.metadata))) this.#wake?.(this.#key, '');
    });
    for (const name of names) {
      const version = secrets.get(name)?.metadata.resourceVersion;
      if (version === this.#read.get(objectKey(name))?.version) continue;
      const secret = version && (await client.find(Secrets, name));
      if (secret) this.#read.set(objectKey(name), { version, pair: readKeyPair(secret) });
      else this.#read.delete(objectKey(name));
    }
  }

  get(name: ObjectName): KeyPairOrFault {
    return this.#read.get(objectKey(name))?.pair ?? MISSING;
  }
}

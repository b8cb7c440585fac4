import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { UnreadableData } from './format.ts';

export interface EncryptionKey {
  readonly name: string;
  readonly secret: Buffer;
}

/** The first rule that names a collection decides how it is written. Without a key, that is in the clear. */
export interface EncryptionRule {
  readonly collections: readonly string[];
  readonly key: EncryptionKey | undefined;
}

const MARK = 'aesgcm:';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const OPEN_BRACE = 0x7b;

/**
 * A sealed payload is `aesgcm:KEYNAME:`, the nonce, the ciphertext and the tag. The etcd key is authenticated
 * with it, so a value that was copied to another object's place does not open.
 */
export class Encryption {
  readonly #rules: readonly EncryptionRule[];
  readonly #keys: readonly EncryptionKey[];

  constructor(rules: readonly EncryptionRule[] = [], keys: readonly EncryptionKey[] = []) {
    this.#rules = rules;
    this.#keys = keys;
  }

  seal(collection: string, etcdKey: string, json: Buffer): Buffer {
    const key = this.#keyFor(collection);
    if (!key) return json;
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(algorithmOf(key), key.secret, nonce).setAAD(Buffer.from(etcdKey));
    return Buffer.concat([markOf(key), nonce, cipher.update(json), cipher.final(), cipher.getAuthTag()]);
  }

  open(etcdKey: string, payload: Buffer): Buffer {
    if (payload[0] === OPEN_BRACE) return payload;
    const start = payload.indexOf(':', MARK.length) + 1;
    const name = payload.toString('utf8', MARK.length, start - 1);
    for (const key of this.#keys.filter((candidate) => candidate.name === name)) {
      const json = decrypt(key, etcdKey, payload.subarray(start));
      if (json) return json;
    }
    throw new UnreadableData(
      `${etcdKey} in etcd is encrypted with the key "${name}", and no key of that name in --encryption-provider-config opens it.`,
    );
  }

  /** Whether a write would store it under the same key. */
  isCurrent(collection: string, payload: Buffer): boolean {
    const key = this.#keyFor(collection);
    return key ? payload.indexOf(markOf(key)) === 0 : payload[0] === OPEN_BRACE;
  }

  #keyFor(collection: string): EncryptionKey | undefined {
    return this.#rules.find((rule) => rule.collections.some((pattern) => covers(pattern, collection)))?.key;
  }
}

/** `secrets`, `deployments.apps`, `*.apps`, `*.` for the core group, or `*.*`. */
export function covers(pattern: string, collection: string): boolean {
  const group = collection.split('.').slice(1).join('.');
  return pattern === collection || pattern === '*.*' || pattern === `*.${group}`;
}

function decrypt(key: EncryptionKey, etcdKey: string, sealed: Buffer): Buffer | undefined {
  try {
    const decipher = createDecipheriv(algorithmOf(key), key.secret, sealed.subarray(0, NONCE_BYTES));
    decipher.setAAD(Buffer.from(etcdKey)).setAuthTag(sealed.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
  } catch {
    // Another key may have the same name. The caller reports it if none fits.
    return undefined;
  }
}

function markOf(key: EncryptionKey): Buffer {
  return Buffer.from(`${MARK}${key.name}:`);
}

function algorithmOf({ secret }: EncryptionKey) {
  if (secret.length === 16) return 'aes-128-gcm';
  return secret.length === 24 ? 'aes-192-gcm' : 'aes-256-gcm';
}

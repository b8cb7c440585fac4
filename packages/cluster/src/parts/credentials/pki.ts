import { createPrivateKey, generateKeyPairSync, X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ClusterError } from '../../system/cluster-error.ts';
import { readIfPresent, writeDurably, writePrivate } from '../../system/files.ts';
import { createAuthority, createSigner, type Signer } from './certificates.ts';
import type { AuthorityName, Identity, KeyPair } from './identities.ts';

/** The paths of a certificate and its key. */
export interface KeyFiles {
  certFile: string;
  keyFile: string;
}

const RENEWAL_MARGIN_MS = 30 * 24 * 60 * 60 * 1000;

function parsed<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

function isCurrent({ validFrom, validTo }: X509Certificate): boolean {
  return Date.parse(validFrom) <= Date.now() && Date.parse(validTo) > Date.now() + RENEWAL_MARGIN_MS;
}

/**
 * - `renewable`: the key is there, and the certificate is missing, unreadable or out of date.
 * - `keyless`: the key is missing or unreadable, or is not the certificate's.
 */
export type PairState = 'sound' | 'absent' | 'renewable' | 'keyless';

function stateOfPair({ cert, key }: Partial<KeyPair>): PairState {
  if (cert === undefined && key === undefined) return 'absent';
  const privateKey = parsed(() => createPrivateKey(key ?? ''));
  const certificate = parsed(() => new X509Certificate(cert ?? ''));
  if (!privateKey || certificate?.checkPrivateKey(privateKey) === false) return 'keyless';
  return certificate && isCurrent(certificate) ? 'sound' : 'renewable';
}

function isSignedBy({ cert }: KeyPair, authority: KeyPair): boolean {
  const [certificate, issuer] = [new X509Certificate(cert), new X509Certificate(authority.cert)];
  return certificate.issuer === issuer.subject && certificate.verify(issuer.publicKey);
}

/**
 * A folder of authorities and of the certificates they signed, as NAME.crt and NAME.key. What is missing is made
 * on first use.
 */
export class Pki {
  readonly folder: string;
  readonly #pairs = new Map<string, Promise<KeyPair>>();
  readonly #signers = new Map<AuthorityName, Promise<Signer>>();

  constructor(folder: string) {
    this.folder = folder;
  }

  files(name: string): KeyFiles {
    return { certFile: join(this.folder, `${name}.crt`), keyFile: join(this.folder, `${name}.key`) };
  }

  stateOf(name: string): PairState {
    return stateOfPair(this.#readFiles(name));
  }

  /** One that is near its end is renewed with the same key, so whatever it has signed stays valid. */
  authority(name: AuthorityName): Promise<KeyPair> {
    return this.#once(name, async () => {
      const { cert, key } = this.#readFiles(name);
      const state = stateOfPair({ cert, key });
      if (state === 'sound' && cert && key) return { cert, key };
      if (state === 'keyless') {
        throw new ClusterError(
          `${this.files(name).keyFile} is missing, cannot be read or does not fit its certificate. Put it back, or ` +
            'move both files away to make a new authority that no present certificate belongs to.',
        );
      }
      const earlier = parsed(() => new X509Certificate(cert ?? ''));
      return this.#write(name, createAuthority(`coracle-${name}`, key, earlier), writeDurably);
    });
  }

  /** Signs a new certificate, and keeps no copy. */
  async issue(identity: Identity): Promise<KeyPair> {
    const signer = this.#signers.get(identity.authority) ?? this.authority(identity.authority).then(createSigner);
    this.#signers.set(identity.authority, signer);
    return (await signer)(identity);
  }

  /** The pair kept under `name`, which is issued unless there is a sound one from the present authority. */
  ensure(name: string, identity: Identity): Promise<KeyPair> {
    return this.#once(name, async () => {
      const authority = await this.authority(identity.authority);
      const { cert, key } = this.#readFiles(name);
      const kept = cert && key && { cert, key };
      if (kept && stateOfPair(kept) === 'sound' && isSignedBy(kept, authority)) return kept;
      return this.#write(name, await this.issue(identity), writePrivate);
    });
  }

  get serviceAccountKeyFile(): string {
    return join(this.folder, 'service-account.key');
  }

  ensureServiceAccountKey(): void {
    if (existsSync(this.serviceAccountKeyFile)) return;
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeDurably(this.serviceAccountKeyFile, privateKey.export({ type: 'pkcs8', format: 'pem' }));
  }

  #once(name: string, load: () => Promise<KeyPair>): Promise<KeyPair> {
    const pair = this.#pairs.get(name) ?? load();
    this.#pairs.set(name, pair);
    return pair;
  }

  #readFiles(name: string): Partial<KeyPair> {
    const { certFile, keyFile } = this.files(name);
    return { cert: readIfPresent(certFile), key: readIfPresent(keyFile) };
  }

  /** The key comes first, because a certificate can be made for it again. */
  #write(name: string, pair: KeyPair, write: typeof writePrivate): KeyPair {
    const { certFile, keyFile } = this.files(name);
    write(keyFile, pair.key);
    write(certFile, pair.cert);
    return pair;
  }
}

import { createPrivateKey, generateKeyPairSync, X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent, writePrivate } from '../system/files.ts';
import type { Signer } from './certificates.ts';
import type { AuthorityName, Identity, KeyPair } from './identities.ts';

/** The paths of a certificate and its key. */
export interface KeyFiles {
  certFile: string;
  keyFile: string;
}

const renewalMarginMs = 30 * 24 * 60 * 60 * 1000;

function isUsable({ cert, key }: KeyPair): boolean {
  if (!cert || !key) return false;
  try {
    const certificate = new X509Certificate(cert);
    return (
      Date.parse(certificate.validTo) > Date.now() + renewalMarginMs &&
      certificate.checkPrivateKey(createPrivateKey(key))
    );
  } catch {
    return false;
  }
}

/**
 * A folder of authorities and of the certificates they signed, as NAME.crt and NAME.key. What is missing is made
 * on first use, and only then is the ASN.1 library loaded.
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

  /** Undefined if the pair is missing, damaged or about to expire. */
  read(name: string): KeyPair | undefined {
    const { certFile, keyFile } = this.files(name);
    const pair = { cert: readIfPresent(certFile) ?? '', key: readIfPresent(keyFile) ?? '' };
    return isUsable(pair) ? pair : undefined;
  }

  authority(name: AuthorityName): Promise<KeyPair> {
    return this.#readOrMake(name, async () => (await import('./certificates.ts')).createAuthority(`coracle-${name}`));
  }

  /** Signs a new certificate, and keeps no copy. */
  async issue(identity: Identity): Promise<KeyPair> {
    const signer = this.#signers.get(identity.authority) ?? this.#createSigner(identity.authority);
    this.#signers.set(identity.authority, signer);
    return (await signer)(identity);
  }

  /** The pair kept under `name`, which is issued if there is none. */
  ensure(name: string, identity: Identity): Promise<KeyPair> {
    return this.#readOrMake(name, () => this.issue(identity));
  }

  get serviceAccountKeyFile(): string {
    return join(this.folder, 'service-account.key');
  }

  ensureServiceAccountKey(): void {
    if (existsSync(this.serviceAccountKeyFile)) return;
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writePrivate(this.serviceAccountKeyFile, privateKey.export({ type: 'pkcs8', format: 'pem' }));
  }

  async #createSigner(name: AuthorityName): Promise<Signer> {
    const { createSigner } = await import('./certificates.ts');
    return createSigner(await this.authority(name));
  }

  #readOrMake(name: string, make: () => Promise<KeyPair>): Promise<KeyPair> {
    const load = async () => this.read(name) ?? this.#write(name, await make());
    const pair = this.#pairs.get(name) ?? load();
    this.#pairs.set(name, pair);
    return pair;
  }

  #write(name: string, pair: KeyPair): KeyPair {
    const { certFile, keyFile } = this.files(name);
    writePrivate(keyFile, pair.key);
    writePrivate(certFile, pair.cert);
    return pair;
  }
}

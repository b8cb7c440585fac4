import { createHash, createPublicKey, type KeyObject } from 'node:crypto';
import { parsePrivateKey } from '../settings/pem-files.ts';

export interface Reference {
  readonly name: string;
  readonly uid?: string | undefined;
}

/** The payload of a service account token. Times are seconds since the epoch. */
export type Claims = {
  aud: string[];
  exp: number;
  iat: number;
  nbf: number;
  jti: string;
  sub: string;
  'kubernetes.io': {
    namespace: string;
    serviceaccount: Reference;
    pod?: Reference;
    secret?: Reference;
    node?: Reference;
  };
};

const CURVES: Record<string, string> = { prime256v1: 'ES256', secp384r1: 'ES384', secp521r1: 'ES512' };
/** API servers' clocks differ a little, and a token is used the moment it is made. */
const CLOCK_TOLERANCE_SECONDS = 60;

interface VerifyingKey {
  readonly publicKey: KeyObject;
  readonly algorithm: string;
  readonly id: string;
}

interface SigningKey extends VerifyingKey {
  readonly privateKey: KeyObject;
}

function describeKey(publicKey: KeyObject): VerifyingKey {
  const { asymmetricKeyType: type, asymmetricKeyDetails: details } = publicKey;
  const algorithm = type === 'rsa' ? 'RS256' : CURVES[details?.namedCurve ?? ''];
  if (!algorithm) throw new Error(`this ${type} key cannot sign tokens; use RSA, or ECDSA with P-256, P-384 or P-521`);
  if (type === 'rsa' && (details?.modulusLength ?? 0) < 2048) throw new Error('an RSA key needs at least 2048 bits');
  const der = publicKey.export({ type: 'spki', format: 'der' });
  return { publicKey, algorithm, id: createHash('sha256').update(der).digest('base64url') };
}

export function parseSigningKey(pem: string): SigningKey {
  const privateKey = parsePrivateKey(pem);
  return { privateKey, ...describeKey(createPublicKey(privateKey)) };
}

/** The public part of each certificate, public key and private key in a file. */
export function parseVerifyingKeys(pem: string): VerifyingKey[] {
  const blocks = pem.match(/-----BEGIN [A-Z ]*(CERTIFICATE|KEY)-----[^-]*(-----END [A-Z ]+-----)?/g);
  if (!blocks) throw new Error('expected a key or a certificate in PEM form');
  return blocks.map(parsePublicKey).map(describeKey);
}

function parsePublicKey(block: string, index: number): KeyObject {
  try {
    return createPublicKey(block);
  } catch (cause) {
    throw new Error(`key ${index + 1} is damaged, cut short or has a passphrase`, { cause });
  }
}

interface Trust {
  /** New tokens name the first. */
  readonly issuers: readonly [string, ...string[]];
  /** The names of this API server. */
  readonly audiences: readonly string[];
  /** Their tokens are accepted as well as the signing key's. */
  readonly otherKeys: readonly VerifyingKey[];
}

export class TokenSigner {
  readonly issuer: string;
  readonly audiences: readonly string[];
  readonly #issuers: string[];
  readonly #signingKey: SigningKey;
  readonly #keys: VerifyingKey[];

  constructor(signingKey: SigningKey, { issuers, audiences, otherKeys }: Trust) {
    this.issuer = issuers[0];
    this.audiences = audiences;
    this.#issuers = [...issuers];
    this.#signingKey = signingKey;
    this.#keys = [...new Map([signingKey, ...otherKeys].map((key) => [key.id, key])).values()];
  }

  get publicJwks() {
    return this.#keys.map(({ id, algorithm, publicKey }) => ({
      use: 'sig',
      kid: id,
      alg: algorithm,
      ...publicKey.export({ format: 'jwk' }),
    }));
  }

  async sign(claims: Claims): Promise<string> {
    const { SignJWT } = await import('jose/jwt/sign');
    const { algorithm, id, privateKey } = this.#signingKey;
    return new SignJWT(claims).setIssuer(this.issuer).setProtectedHeader({ alg: algorithm, kid: id }).sign(privateKey);
  }

  /** Throws unless one of the keys signed the token and it is in date. */
  async verify(token: string): Promise<Claims> {
    const { jwtVerify } = await import('jose/jwt/verify');
    let failure: unknown;
    for (const { publicKey, algorithm } of this.#keys) {
      try {
        const { payload } = await jwtVerify<Claims>(token, publicKey, {
          issuer: this.#issuers,
          algorithms: [algorithm],
          clockTolerance: CLOCK_TOLERANCE_SECONDS,
          requiredClaims: ['aud', 'exp', 'kubernetes.io'],
        });
        return payload;
      } catch (error) {
        // Claims are checked only once the signature fits, so no other key will do better.
        if (error instanceof Error && 'claim' in error) throw error;
        failure ??= error;
      }
    }
    throw failure;
  }
}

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

interface SigningKey {
  readonly privateKey: KeyObject;
  readonly algorithm: string;
}

export function parseSigningKey(pem: string): SigningKey {
  const privateKey = parsePrivateKey(pem);
  const { asymmetricKeyType: type, asymmetricKeyDetails: details } = privateKey;
  const algorithm = type === 'rsa' ? 'RS256' : CURVES[details?.namedCurve ?? ''];
  if (!algorithm) throw new Error(`this ${type} key cannot sign tokens; use RSA, or ECDSA with P-256, P-384 or P-521`);
  if (type === 'rsa' && (details?.modulusLength ?? 0) < 2048) throw new Error('an RSA key needs at least 2048 bits');
  return { privateKey, algorithm };
}

export class TokenSigner {
  readonly issuer: string;
  readonly algorithm: string;
  readonly #privateKey: KeyObject;
  readonly #publicKey: KeyObject;
  readonly #keyId: string;

  constructor(issuer: string, { privateKey, algorithm }: SigningKey) {
    this.issuer = issuer;
    this.algorithm = algorithm;
    this.#privateKey = privateKey;
    this.#publicKey = createPublicKey(privateKey);
    const der = this.#publicKey.export({ type: 'spki', format: 'der' });
    this.#keyId = createHash('sha256').update(der).digest('base64url');
  }

  get publicJwk(): object {
    return { use: 'sig', kid: this.#keyId, alg: this.algorithm, ...this.#publicKey.export({ format: 'jwk' }) };
  }

  async sign(claims: Claims): Promise<string> {
    const { SignJWT } = await import('jose/jwt/sign');
    const header = { alg: this.algorithm, kid: this.#keyId };
    return new SignJWT(claims).setIssuer(this.issuer).setProtectedHeader(header).sign(this.#privateKey);
  }

  /** Throws unless this signer made the token and it is in date. */
  async verify(token: string): Promise<Claims> {
    const { jwtVerify } = await import('jose/jwt/verify');
    const { payload } = await jwtVerify<Claims>(token, this.#publicKey, {
      issuer: this.issuer,
      algorithms: [this.algorithm],
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
      requiredClaims: ['aud', 'exp', 'kubernetes.io'],
    });
    return payload;
  }
}

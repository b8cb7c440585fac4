import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, X509Certificate } from 'node:crypto';
import type { Identity, KeyPair } from './identities.ts';
import * as x509 from './x509.ts';

/** Signs certificates. Making one parses its key, so keep it for as long as there is more to sign. */
export type Signer = (identity: Identity) => KeyPair;

function generateKeys() {
  return keysOf(generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey);
}

function keysOf(privateKey: KeyObject) {
  const publicKey = createPublicKey(privateKey);
  const key = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  return { publicKey: x509.publicKeyInfo(publicKey), privateKey, key };
}

/** With the key and the subject of an earlier one, it vouches for all that the earlier one signed. */
export function createAuthority(name: string, earlierKey?: string, earlier?: X509Certificate): KeyPair {
  const { publicKey, privateKey, key } = earlierKey ? keysOf(createPrivateKey(earlierKey)) : generateKeys();
  const subject = earlier ? x509.readCertificate(earlier.raw).subject : x509.distinguishedName({ user: name });
  const extensions = x509.authorityExtensions(publicKey);
  return { cert: x509.certificate({ issuer: subject, subject, publicKey, extensions }, privateKey), key };
}

/** A new key, and the request that an authority elsewhere certify it. Both are PEM. */
export function createSigningRequest(identity: Identity): { request: string; key: string } {
  const { publicKey, privateKey, key } = generateKeys();
  return { request: x509.signingRequest(identity, publicKey, privateKey), key };
}

export function createSigner(authority: KeyPair): Signer {
  const issuer = x509.readCertificate(new X509Certificate(authority.cert).raw);
  const signingKey = createPrivateKey(authority.key);
  if (signingKey.asymmetricKeyType !== 'ec') throw new Error("the authority's key must be an ECDSA key");

  return (identity) => {
    const { publicKey, key } = generateKeys();
    const content = {
      issuer: issuer.subject,
      subject: x509.distinguishedName(identity),
      publicKey,
      extensions: x509.leafExtensions(identity, issuer.publicKey),
      validDays: identity.validDays,
    };
    return { cert: x509.certificate(content, signingKey), key };
  };
}

// The X.509 library needs this polyfill to be loaded before it.
import '@abraham/reflection';
import { createPrivateKey, KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';
import type { Identity, KeyPair } from './identities.ts';

const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const dayMs = 24 * 60 * 60 * 1000;
const purposes = { server: x509.ExtendedKeyUsage.serverAuth, client: x509.ExtendedKeyUsage.clientAuth };

/** Signs certificates. Making one parses its key, so keep it for as long as there is more to sign. */
export type Signer = (identity: Identity) => Promise<KeyPair>;

function validity(days = 3650) {
  // Backdated, for machines whose clocks run behind this one's.
  return { notBefore: new Date(Date.now() - dayMs), notAfter: new Date(Date.now() + days * dayMs) };
}

function distinguishedName({ user, groups = [] }: Pick<Identity, 'user' | 'groups'>): x509.Name {
  // The explicit string type keeps the library from reading a name that starts with # as hexadecimal.
  const organizations = groups.map((group) => ({ O: [{ utf8String: group }] }));
  return new x509.Name([...organizations, { CN: [{ utf8String: user }] }]);
}

function generateKeys() {
  return webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
}

function exportKey(privateKey: webcrypto.CryptoKey): string {
  return KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
}

function toPem(certificate: x509.X509Certificate, privateKey: webcrypto.CryptoKey): KeyPair {
  return { cert: `${certificate.toString('pem').trim()}\n`, key: exportKey(privateKey) };
}

export async function createAuthority(name: string): Promise<KeyPair> {
  const keys = await generateKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: distinguishedName({ user: name }),
    keys,
    signingAlgorithm: algorithm,
    ...validity(),
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.digitalSignature, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return toPem(certificate, keys.privateKey);
}

function alternativeNames({ hosts = [] }: Identity): x509.Extension[] {
  const names = hosts.map((value) => ({ type: isIP(value) ? x509.IP : x509.DNS, value }) as const);
  return names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : [];
}

function extensionsFor(identity: Identity): x509.Extension[] {
  return [
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension(identity.usages.map((usage) => purposes[usage])),
    ...alternativeNames(identity),
  ];
}

/** A new key, and the request that an authority elsewhere certify it. Both are PEM. */
export async function createSigningRequest(identity: Identity): Promise<{ request: string; key: string }> {
  const keys = await generateKeys();
  const request = await x509.Pkcs10CertificateRequestGenerator.create({
    name: distinguishedName(identity),
    keys,
    signingAlgorithm: algorithm,
    extensions: alternativeNames(identity),
  });
  return { request: request.toString('pem'), key: exportKey(keys.privateKey) };
}

export async function createSigner(authority: KeyPair): Promise<Signer> {
  const issuer = new x509.X509Certificate(authority.cert);
  const pkcs8 = createPrivateKey(authority.key).export({ type: 'pkcs8', format: 'der' });
  const signingKey = await webcrypto.subtle.importKey('pkcs8', pkcs8, algorithm, false, ['sign']);
  // Python's TLS client, in its default strict mode, refuses a certificate that does not name its authority's key.
  const authorityKey = await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey);

  return async (identity) => {
    const keys = await generateKeys();
    const certificate = await x509.X509CertificateGenerator.create({
      subject: distinguishedName(identity),
      issuer: issuer.subjectName,
      publicKey: keys.publicKey,
      signingKey,
      signingAlgorithm: algorithm,
      ...validity(identity.validDays),
      extensions: [...extensionsFor(identity), authorityKey],
    });
    return toPem(certificate, keys.privateKey);
  };
}

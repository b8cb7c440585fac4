// The library needs this polyfill to be loaded before it.
import '@abraham/reflection';
import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, webcrypto } from 'node:crypto';
import { IpAddress, ipFamily } from '@coracle/api';
import * as x509 from '@peculiar/x509';
import type { Identity, KeyPair } from './identities.ts';

/** Signs certificates. Making one parses its key, so keep it for as long as there is more to sign. */
export type Signer = (identity: Identity) => Promise<KeyPair>;

const DAY_MS = 24 * 60 * 60 * 1000;
const CURVES: Readonly<Record<string, string>> = { prime256v1: 'P-256', secp384r1: 'P-384', secp521r1: 'P-521' };
const PURPOSES = { server: x509.ExtendedKeyUsage.serverAuth, client: x509.ExtendedKeyUsage.clientAuth };
const { digitalSignature, keyCertSign } = x509.KeyUsageFlags;

const generateKey = () => generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey;
const publicKeyOf = (key: KeyObject) => createPublicKey(key).export({ type: 'spki', format: 'der' });
const pemOf = (key: KeyObject) => key.export({ type: 'pkcs8', format: 'pem' }).toString();

function signingKeyOf(key: KeyObject): Promise<webcrypto.CryptoKey> {
  const namedCurve = CURVES[key.asymmetricKeyDetails?.namedCurve ?? ''];
  if (!namedCurve) throw new Error("the authority's key must be an ECDSA key");
  const pkcs8 = key.export({ type: 'pkcs8', format: 'der' });
  return webcrypto.subtle.importKey('pkcs8', pkcs8, { name: 'ECDSA', namedCurve }, false, ['sign']);
}

/** In a plain string, the library would read quotes, backslashes and `#` as syntax. */
function nameOf({ user, groups = [] }: Pick<Identity, 'user' | 'groups'>): x509.Name {
  return new x509.Name([...groups.map((group) => ({ O: [{ utf8String: group }] })), { CN: [{ utf8String: user }] }]);
}

function alternativeNames({ hosts = [] }: Identity): x509.Extension[] {
  const names = hosts.map(
    (host): x509.JsonGeneralName =>
      ipFamily(host) ? { type: 'ip', value: String(new IpAddress(host)) } : { type: 'dns', value: host },
  );
  return names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : [];
}

/** Backdated, for machines whose clocks run behind this one's. */
function validity(days = 3650) {
  return { notBefore: new Date(Date.now() - DAY_MS), notAfter: new Date(Date.now() + days * DAY_MS) };
}

/** With the key and the subject of an earlier one, it vouches for all that the earlier one signed. */
export async function createAuthority(name: string, earlierKey?: string, earlierCert?: Buffer): Promise<KeyPair> {
  const key = earlierKey ? createPrivateKey(earlierKey) : generateKey();
  const subject = earlierCert ? new x509.X509Certificate(earlierCert).subjectName : nameOf({ user: name });
  const publicKey = publicKeyOf(key);
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: subject,
    publicKey,
    signingKey: await signingKeyOf(key),
    ...validity(),
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(digitalSignature | keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
    ],
  });
  return { cert: `${certificate.toString('pem').trim()}\n`, key: pemOf(key) };
}

/** A new key, and the request that an authority elsewhere certify it. Both are PEM. */
export async function createSigningRequest(identity: Identity): Promise<{ request: string; key: string }> {
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const key = generateKey();
  const publicKey = await webcrypto.subtle.importKey('spki', publicKeyOf(key), algorithm, true, ['verify']);
  const request = await x509.Pkcs10CertificateRequestGenerator.create({
    name: nameOf(identity),
    keys: { publicKey, privateKey: await signingKeyOf(key) },
    signingAlgorithm: algorithm,
    extensions: alternativeNames(identity),
  });
  return { request: `${request.toString('pem').trim()}\n`, key: pemOf(key) };
}

export async function createSigner(authority: KeyPair): Promise<Signer> {
  const issuer = new x509.X509Certificate(authority.cert);
  const signingKey = await signingKeyOf(createPrivateKey(authority.key));
  // Python's TLS client, in its default strict mode, refuses a certificate that does not name its authority's key.
  const authorityKey = await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey);

  return async (identity) => {
    const key = generateKey();
    const certificate = await x509.X509CertificateGenerator.create({
      subject: nameOf(identity),
      issuer: issuer.subjectName,
      publicKey: publicKeyOf(key),
      signingKey,
      ...validity(identity.validDays),
      extensions: [
        new x509.KeyUsagesExtension(digitalSignature, true),
        new x509.ExtendedKeyUsageExtension(identity.usages.map((usage) => PURPOSES[usage])),
        ...alternativeNames(identity),
        authorityKey,
      ],
    });
    return { cert: `${certificate.toString('pem').trim()}\n`, key: pemOf(key) };
  };
}

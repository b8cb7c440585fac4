// Certificates, keys and signing requests, as fields hold them: PEM text in base64.
import { createPrivateKey, X509Certificate } from 'node:crypto';

/** Parsing a certificate is slow, so of a text with very many blocks only the first are read. */
const MAX_BLOCKS = 256;

export function* pemBlocksIn(base64: string): Generator<{ label: string; bytes: Buffer }> {
  const text = Buffer.from(base64, 'base64').toString('latin1');
  let count = 0;
  for (const [, label = '', body = ''] of text.matchAll(
    /^-----BEGIN ([A-Z0-9 ]{1,64})-----([^-]*)-----END \1-----/gm,
  )) {
    if (++count > MAX_BLOCKS) return;
    yield { label, bytes: Buffer.from(body, 'base64') };
  }
}

export function parseCertificate(bytes: Buffer): X509Certificate | undefined {
  try {
    return new X509Certificate(bytes);
  } catch {
    return undefined;
  }
}

/** Those that can be read. */
export function* certificatesIn(base64: string): Generator<X509Certificate> {
  for (const { label, bytes } of pemBlocksIn(base64)) {
    const certificate = label === 'CERTIFICATE' && parseCertificate(bytes);
    if (certificate) yield certificate;
  }
}

const KEY_TYPES: Record<string, 'pkcs1' | 'pkcs8' | 'sec1'> = {
  'PRIVATE KEY': 'pkcs8',
  'RSA PRIVATE KEY': 'pkcs1',
  'EC PRIVATE KEY': 'sec1',
};

/** Why a server could not use this certificate with this key. */
export function keyPairFaults(certificates: string, key: string): string[] {
  const blocks = [...pemBlocksIn(certificates)];
  if (blocks.length === 0) return ['tls: failed to find any PEM data in certificate input'];
  const leaf = blocks.find(({ label }) => label === 'CERTIFICATE');
  if (!leaf) return ['tls: failed to find certificate PEM data in certificate input'];
  const keys = [...pemBlocksIn(key)];
  if (keys.length === 0) return ['tls: failed to find any PEM data in key input'];
  const keyBlock = keys.find(({ label }) => label in KEY_TYPES);
  if (!keyBlock) return ['tls: failed to parse private key'];
  const certificate = parseCertificate(leaf.bytes);
  if (!certificate) return ['x509: malformed certificate'];
  try {
    const privateKey = createPrivateKey({
      key: keyBlock.bytes,
      format: 'der',
      type: KEY_TYPES[keyBlock.label] ?? 'pkcs8',
    });
    return certificate.checkPrivateKey(privateKey) ? [] : ['tls: private key does not match public key'];
  } catch {
    return ['tls: failed to parse private key'];
  }
}

// TLS passes over what it cannot read in a file of certificates, and finds a wrong key only when somebody connects.
import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import { parsedFile } from './parsed-file.ts';

/** Keeps only the certificates, since some of these files are published, and a key may be in with them. */
export const certificateFile = parsedFile((pem) => {
  const blocks = pem.match(/-----BEGIN (TRUSTED )?CERTIFICATE-----[^-]*(-----END [A-Z ]+-----)?/g);
  if (!blocks) throw new Error('expected a certificate in PEM form');
  return Buffer.from(blocks.map(parseCertificate).join(''));
});

export const privateKeyFile = parsedFile((pem) =>
  Buffer.from(parsePrivateKey(pem).export({ type: 'pkcs8', format: 'pem' })),
);

function parseCertificate(block: string, index: number): X509Certificate {
  try {
    return new X509Certificate(block);
  } catch (cause) {
    throw new Error(`certificate ${index + 1} is damaged or cut short`, { cause });
  }
}

export function parsePrivateKey(pem: string): KeyObject {
  if (!pem.includes('PRIVATE KEY-----')) throw new Error('expected a private key in PEM form');
  if (/^(-----BEGIN |Proc-Type: 4,)ENCRYPTED/m.test(pem)) throw new Error('the key must not have a passphrase');
  try {
    return createPrivateKey(pem);
  } catch (cause) {
    throw new Error('the private key is damaged or cut short', { cause });
  }
}

export function isKeyOf(certificate: Buffer, key: Buffer): boolean {
  return new X509Certificate(certificate).checkPrivateKey(createPrivateKey(key));
}

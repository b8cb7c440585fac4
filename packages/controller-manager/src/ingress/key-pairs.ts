// One certificate that the proxy cannot load would make it refuse its whole configuration. So each is loaded here first,
// and the proxy gets only what was parsed, written out anew.
import { createHash, createPrivateKey, X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { messageOf, type Secret } from '@coracle/api';

export interface KeyPair {
  /** Equal for copies in several namespaces. */
  readonly id: string;
  /** The chain, and then the key. */
  readonly pem: string;
  readonly certificate: X509Certificate;
}

/** A fault continues the words "The Secret NAME". */
export type KeyPairOrFault = KeyPair | { readonly fault: string };

const MAX_BYTES = 32 * 1024;
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;
const KEY_TYPES = ['rsa', 'prime256v1', 'secp384r1', 'secp521r1'];

export function readKeyPair({ data }: Pick<Secret, 'data'>): KeyPairOrFault {
  const [certText, keyText] = ['tls.crt', 'tls.key'].map((name) =>
    Buffer.from(data?.[name] ?? '', 'base64').toString(),
  );
  if (!certText || !keyText) return { fault: 'needs both tls.crt and tls.key' };
  if (certText.length + keyText.length > MAX_BYTES) return { fault: 'has a certificate and key of more than 32 KiB' };
  try {
    const chain = (certText.match(CERTIFICATE) ?? []).map((text) => new X509Certificate(text));
    const [certificate] = chain;
    if (!certificate) return { fault: 'has no PEM certificate in tls.crt' };
    const privateKey = createPrivateKey({ key: keyText, passphrase: '' });
    if (!certificate.checkPrivateKey(privateKey)) return { fault: "has a key that is not its certificate's" };
    if (!KEY_TYPES.includes(privateKey.asymmetricKeyDetails?.namedCurve ?? privateKey.asymmetricKeyType ?? ''))
      return { fault: 'has a key that is neither RSA nor ECDSA with P-256, P-384 or P-521' };

    const [cert, key] = [chain.join(''), privateKey.export({ type: 'pkcs8', format: 'pem' })];
    // The level of Debian's OpenSSL, which refuses short keys and SHA-1.
    createSecureContext({ cert, key, ciphers: 'DEFAULT:@SECLEVEL=2' });
    return { id: createHash('sha256').update(cert).digest('hex').slice(0, 32), pem: cert + key, certificate };
  } catch (error) {
    return { fault: `has a certificate or key that cannot be used: ${messageOf(error)}` };
  }
}

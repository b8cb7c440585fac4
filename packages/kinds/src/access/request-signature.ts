// A PKCS #10 request is signed with the key that it asks a certificate for, which proves that its sender has that key.
import { constants, createPublicKey, verify } from 'node:crypto';

interface Element {
  whole: Buffer;
  content: Buffer;
}

/** The first `count` DER elements. Throws if there are fewer. */
function elementsIn(bytes: Buffer | undefined, count: number): Element[] {
  let rest = bytes ?? Buffer.alloc(0);
  return Array.from({ length: count }, () => {
    const first = rest.readUInt8(1);
    const start = first < 0x80 ? 2 : 2 + first - 0x80;
    const end = start + (first < 0x80 ? first : rest.readUIntBE(2, start - 2));
    if (end > rest.length) throw new RangeError('an element is cut short');
    const element = { whole: rest.subarray(0, end), content: rest.subarray(start, end) };
    rest = rest.subarray(end);
    return element;
  });
}

const RSA_PSS = '2a864886f70d01010a';
/** A request names its digest too, but trying each is shorter than a table of identifiers. Ed25519 takes none. */
const DIGESTS = ['sha256', 'sha384', 'sha512', 'sha1'];

export function signatureFaults(request: Buffer): string[] {
  try {
    const [signed, algorithm, signature] = elementsIn(elementsIn(request, 1)[0]?.content, 3);
    const publicKey = elementsIn(signed?.content, 3)[2];
    if (!signed || !signature || !publicKey) throw new RangeError('an element is missing');
    const key = createPublicKey({ key: publicKey.whole, format: 'der', type: 'spki' });
    const isPss = elementsIn(algorithm?.content, 1)[0]?.content.toString('hex') === RSA_PSS;
    const padding = isPss ? constants.RSA_PKCS1_PSS_PADDING : undefined;
    const digests = key.asymmetricKeyType === 'ed25519' ? [null] : DIGESTS;
    const isSigned = digests.some((digest) =>
      verify(digest, signed.whole, { key, padding }, signature.content.subarray(1)),
    );
    return isSigned ? [] : ['x509: the signature of the certificate request is not valid'];
  } catch {
    return ['x509: malformed certificate request'];
  }
}

// The few values of ASN.1 that x509.ts needs, in their DER encoding: a tag, a length and the content.

function value(tag: number, ...content: Uint8Array[]): Buffer {
  const size = content.reduce((sum, part) => sum + part.length, 0);
  const digits: number[] = [];
  for (let rest = size; rest > 0; rest >>= 8) digits.unshift(rest & 0xff);
  const length = size < 0x80 ? [size] : [0x80 + digits.length, ...digits];
  return Buffer.concat([Uint8Array.of(tag, ...length), ...content]);
}

export const TRUE = value(0x01, Uint8Array.of(0xff));
/** From its shortest form in two's complement. */
export const integer = (digits: Uint8Array) => value(0x02, digits);
export const bits = (content: Uint8Array, unusedBits = 0) => value(0x03, Uint8Array.of(unusedBits), content);
export const bytes = (content: Uint8Array) => value(0x04, content);
export const text = (content: string) => value(0x0c, Buffer.from(content));
export const sequence = (...parts: Buffer[]) => value(0x30, ...parts);
export const set = (only: Buffer) => value(0x31, only);
export const taggedBytes = (tag: number, content: Uint8Array) => value(0x80 + tag, content);
export const tagged = (tag: number, ...parts: Buffer[]) => value(0xa0 + tag, ...parts);

export function objectIdentifier(dotted: string): Buffer {
  const [first = 0, second = 0, ...rest] = dotted.split('.').map(Number);
  const inBase128 = (arc: number, more = 0): number[] => [
    ...(arc < 0x80 ? [] : inBase128(arc >> 7, 0x80)),
    (arc & 0x7f) + more,
  ];
  return value(0x06, Uint8Array.from([first * 40 + second, ...rest].flatMap((arc) => inBase128(arc))));
}

/** RFC 5280 wants a year of two digits until 2049. */
export function time(milliseconds: number): Buffer {
  const digits = new Date(milliseconds).toISOString().replace(/[-:T]|\.\d+/g, '');
  return digits < '2050' ? value(0x17, Buffer.from(digits.slice(2))) : value(0x18, Buffer.from(digits));
}

/** Of the value that these bytes begin with. Only what OpenSSL has already parsed is read here. */
function extentOf(encoded: Buffer): { start: number; end: number } {
  const first = encoded.readUInt8(1);
  if (first < 0x80) return { start: 2, end: 2 + first };
  const start = 2 + first - 0x80;
  return { start, end: start + encoded.readUIntBE(2, first - 0x80) };
}

export function contentOf(encoded: Buffer): Buffer {
  const { start, end } = extentOf(encoded);
  return encoded.subarray(start, end);
}

export function partsOf(encoded: Buffer): Buffer[] {
  const parts: Buffer[] = [];
  for (let rest = contentOf(encoded); rest.length > 0; ) {
    const { end } = extentOf(rest);
    parts.push(rest.subarray(0, end));
    rest = rest.subarray(end);
  }
  return parts;
}

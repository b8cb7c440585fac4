import * as asn1 from 'asn1js';
import { expect, test } from 'vitest';
import * as der from './der.ts';

const encoded = (block: asn1.AsnType) => Buffer.from(block.toBER());

test.each([0, 127, 128, 255, 256, 65_535, 65_536])('%i bytes are written as a library would, and read back', (size) => {
  const content = Buffer.alloc(size, 7);
  const written = der.bytes(content);
  expect(written.equals(encoded(new asn1.OctetString({ valueHex: content })))).toBe(true);
  const [first, second] = der.partsOf(der.sequence(written, der.TRUE));
  expect(first && der.contentOf(first).equals(content)).toBe(true);
  expect(second).toEqual(der.TRUE);
});

test('identifiers and times are written as a library would', () => {
  for (const value of ['2.5.4.3', '1.2.840.113549.1.9.14', '1.2.127.128.16384.0'])
    expect(der.objectIdentifier(value)).toEqual(encoded(new asn1.ObjectIdentifier({ value })));
  const [last, next] = [new Date('2049-12-31T23:59:59Z'), new Date('2050-01-01T00:00:00Z')];
  expect(der.time(last.getTime() + 999)).toEqual(encoded(new asn1.UTCTime({ valueDate: last })));
  expect(der.time(next.getTime())).toEqual(encoded(new asn1.GeneralizedTime({ valueDate: next })));
});

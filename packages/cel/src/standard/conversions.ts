// `int(x)`, `string(x)` and the other functions that are named for a type.
import { isUtf8 } from 'node:buffer';
import { declare, type Overload } from '../functions/overload.ts';
import { bySize, ifTyped, type Price, scan, upTo } from '../functions/prices.ts';
import { fail } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { checkedInt, checkedUint, readDouble, readInteger, showDouble } from '../values/numbers.ts';
import { type Duration, readDuration, readTimestamp, SECOND, Timestamp } from '../values/time.ts';
import { MAX_INT, MAX_UINT, MIN_INT, typeOf, Uint, type Value } from '../values/values.ts';

const same = (value: Value) => value;

const cannotConvert = (from: string, to: string) => fail(`type conversion error from '${from}' to '${to}'`);

function fromString(type: string, read: (text: string) => Value | undefined): Overload {
  const fullName = { duration: 'google.protobuf.Duration', timestamp: 'google.protobuf.Timestamp' }[type] ?? type;
  return declare(`${type}(string): ${type}`, (text: string) => {
    exert(text.length / 10);
    return read(text) ?? cannotConvert('string', fullName);
  });
}

function readUint(text: string): Uint | undefined {
  const value = readInteger(text, 0n, MAX_UINT);
  return value === undefined ? undefined : new Uint(value);
}

function readBool(text: string): boolean | undefined {
  if (['1', 't', 'T', 'true', 'True', 'TRUE'].includes(text)) return true;
  return ['0', 'f', 'F', 'false', 'False', 'FALSE'].includes(text) ? false : undefined;
}

export function decodeUtf8(bytes: Uint8Array): string {
  exert(bytes.length / 10);
  return isUtf8(bytes) ? Buffer.from(bytes).toString() : fail('invalid UTF-8 in bytes, cannot convert to string');
}

function encodeUtf8(text: string): Uint8Array {
  exert(text.length / 10);
  return Buffer.from(text);
}

const truncated = (value: number) => BigInt(Math.trunc(value));

/** A character takes up to four bytes. */
const ENCODING: Price = ifTyped(bySize(scan, ({ min, max }) => ({ ...upTo(max * 4), min })));
const DECODING: Price = ifTyped(bySize(scan, ({ min, max }) => ({ min: Math.floor(min / 4), max })));

export const CONVERSION_TARGETS = ['bool', 'int', 'uint', 'double', 'string', 'bytes', 'duration', 'timestamp'];

export const conversions = [
  ...CONVERSION_TARGETS.map((type) => declare(`${type}(${type}): ${type}`, same)),
  declare('dyn(A): dyn', same),
  declare('type(A): type<A>', typeOf),

  fromString('bool', readBool),
  fromString('int', (text) => readInteger(text, MIN_INT, MAX_INT)),
  fromString('uint', readUint),
  fromString('double', readDouble),
  fromString('duration', readDuration),
  fromString('timestamp', readTimestamp),
  declare('bytes(string): bytes', encodeUtf8, ENCODING),

  declare('int(uint): int', ({ value }: Uint) => checkedInt(value)),
  declare('int(double): int', (value: number) =>
    Math.abs(value) < 2 ** 63 ? truncated(value) : fail('integer overflow'),
  ),
  declare('int(duration): int', ({ nanos }: Duration) => nanos),
  declare('int(timestamp): int', ({ seconds }: Timestamp) => seconds),
  declare('uint(int): uint', checkedUint),
  declare('uint(double): uint', (value: number) => checkedUint(value >= 0 && value < 2 ** 64 ? truncated(value) : -1n)),
  declare('double(int): double', (value: bigint) => Number(value)),
  declare('double(uint): double', ({ value }: Uint) => Number(value)),
  declare('timestamp(int): timestamp', (seconds: bigint) => new Timestamp(seconds * SECOND)),
  // Kubernetes lets it compile, but has no such conversion.
  declare('duration(int): duration', () => cannotConvert('int', 'google.protobuf.Duration')),

  ...['bool', 'int', 'uint', 'duration', 'timestamp'].map((type) => declare(`string(${type}): string`, String)),
  declare('string(double): string', showDouble),
  declare('string(bytes): string', decodeUtf8, DECODING),
];

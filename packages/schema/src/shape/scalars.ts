import { memoize, messageOf, Quantity } from '@coracle/api';
import { typeName } from './json-value.ts';

/** A value that its field cannot hold. The walk that catches it adds the path. */
export class WrongValue extends Error {}

export function wrongType(value: unknown, wanted: string): WrongValue {
  const shown = typeName(value) === 'number' ? `number ${value}` : typeName(value);
  return new WrongValue(`cannot unmarshal ${shown} into a value of type ${wanted}`);
}

export function asString(value: unknown): string {
  if (typeof value !== 'string') throw wrongType(value, 'string');
  return value;
}

export function asBoolean(value: unknown): boolean {
  if (typeof value !== 'boolean') throw wrongType(value, 'bool');
  return value;
}

export function asInt32(value: unknown): number {
  if (typeof value !== 'number' || (value | 0) !== value) throw wrongType(value, 'int32');
  return value | 0;
}

export function asInt64(value: unknown): number | bigint {
  if (typeof value === 'number' && Number.isSafeInteger(value)) return value;
  if (typeof value !== 'bigint' || BigInt.asIntN(64, value) !== value) throw wrongType(value, 'int64');
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

export function asDouble(value: unknown): number {
  if (typeof value !== 'number' && typeof value !== 'bigint') throw wrongType(value, 'float64');
  return Number(value);
}

export function isBase64(text: string): boolean {
  return text.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(text);
}

export function asBytes(value: unknown): string {
  const text = asString(value).replace(/[\r\n]/g, '');
  if (!isBase64(text)) throw new WrongValue('illegal base64 data');
  // Only the last group has spare bits, and so more than one spelling.
  return text.slice(0, -4) + Buffer.from(text.slice(-4), 'base64').toString('base64');
}

const canonicalQuantity = memoize((text) => {
  try {
    return Quantity.parse(text).toString();
  } catch (error) {
    throw new WrongValue(messageOf(error));
  }
});

export function asQuantity(value: unknown): string {
  if (typeof value !== 'string' && typeName(value) !== 'number') throw wrongType(value, 'Quantity');
  return canonicalQuantity(String(value));
}

const RFC3339 = /^(\d{4}-\d\d-(\d\d))T(?:[01]\d|2[0-3]):\d\d:\d\d(?:\.(\d+))?(?:Z|[+-]\d\d:\d\d)$/;

export function isTime(text: string): boolean {
  const [, date, day] = RFC3339.exec(text) ?? [];
  // Date rolls 31 February over into March.
  return date !== undefined && !Number.isNaN(Date.parse(text)) && new Date(date).getUTCDate() === Number(day);
}

const wholeSeconds = memoize((text) => {
  if (!isTime(text)) throw new WrongValue(`parsing time ${JSON.stringify(text.slice(0, 64))}: it is not RFC 3339`);
  return `${text.endsWith('Z') ? text.slice(0, 19) : new Date(text).toISOString().slice(0, -5)}Z`;
});

/** In UTC, with whole seconds or six more digits. Go's zero time means that there is none. */
export function asTime(value: unknown, precision: 'Time' | 'MicroTime'): string | undefined {
  const text = asString(value);
  const time = wholeSeconds(text);
  if (time === '0001-01-01T00:00:00Z') return undefined;
  if (precision === 'Time') return time;
  return `${time.slice(0, -1)}.${(RFC3339.exec(text)?.[3] ?? '').padEnd(6, '0').slice(0, 6)}Z`;
}

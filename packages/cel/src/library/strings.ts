import type { Environment } from '@marcbachmann/cel-js';
import { replacementFor } from '../engine/adapt.ts';
import { entriesOf } from '../engine/values.ts';
import { exert } from '../limits/effort.ts';
import { charge, weigh } from '../limits/meter.ts';
import { Pattern } from '../patterns/pattern.ts';

function patternFor(text: string, source: string): Pattern {
  charge((text.length * source.length) / 40);
  return Pattern.of(source);
}

function findAll(text: string, source: string, limit = -1n): string[] {
  const found: string[] = [];
  if (limit === 0n) return found;
  for (const match of patternFor(text, source).findAll(text)) {
    charge(0.1);
    if (found.push(match) === Number(limit)) break;
  }
  return found;
}

function join(parts: string[], separator = ''): string {
  charge(weigh(parts) - parts.length + (parts.length * separator.length) / 10);
  if (parts.some((part) => typeof part !== 'string')) throw new Error('join takes a list of strings');
  return parts.join(separator);
}

function replace(text: string, from: string, to: string, limit = -1n): string {
  const parts = from === '' ? ['', ...text, ''] : text.split(from);
  const kept = limit < 0 ? [] : parts.splice(Number(limit) + 1);
  return [join(parts, to), ...kept].join(from);
}

function charAt(text: string, index: bigint): string {
  let before = Number(index);
  for (const character of text) if (before-- === 0) return character;
  if (before !== 0) throw new Error(`index out of range: ${index}`);
  return '';
}

function show(value: unknown): string {
  exert(10);
  if (value instanceof Date) return value.toISOString().replace('.000Z', 'Z');
  if (Array.isArray(value)) return `[${value.map(show).join(', ')}]`;
  if (value instanceof Map || value?.constructor === Object) {
    return `{${entriesOf(value)
      .map(([key, item]) => `${key}: ${show(item)}`)
      .sort()
      .join(', ')}}`;
  }
  return String(value);
}

const RADIXES: Record<string, number> = { d: 10, b: 2, o: 8, x: 16, X: 16 };

function formatClause(verb: string, value: unknown, precision: number): string {
  if (verb === 's') return show(value);
  const isNumber = typeof value === 'number' || typeof value === 'bigint';
  if (verb === 'f' && isNumber) return Number(value).toFixed(precision);
  if (verb === 'e' && isNumber) return Number(value).toExponential(precision);
  if (!isNumber || !RADIXES[verb]) throw new Error(`cannot format ${show(value)} with %${verb}`);
  const digits = value.toString(RADIXES[verb]);
  return verb === 'X' ? digits.toUpperCase() : digits;
}

function format(template: string, values: unknown[]): string {
  charge(weigh(values));
  let next = 0;
  return template.replace(/%(?:\.(\d{1,2}))?(.)/g, (_, precision: string | undefined, verb: string) => {
    if (verb === '%') return '%';
    if (next >= values.length) throw new Error(`index ${next} out of range`);
    return formatClause(verb, values[next++], Number(precision ?? 6));
  });
}

class StringsNamespace {}

export function addStrings(library: Environment): void {
  const matches = (text: string, pattern: string) => patternFor(text, pattern).test(text);
  library
    .registerFunction(`string.${replacementFor('matches')}(string): bool`, matches)
    .registerFunction(`${replacementFor('matches')}(string, string): bool`, matches)
    .registerFunction(`list<string>.${replacementFor('join')}(): string`, join)
    .registerFunction(`list<string>.${replacementFor('join')}(string): string`, join)
    .registerFunction('string.find(string): string', (text, pattern) => findAll(text, pattern, 1n)[0] ?? '')
    .registerFunction('string.findAll(string): list<string>', findAll)
    .registerFunction('string.findAll(string, int): list<string>', findAll)
    .registerFunction('string.replace(string, string): string', replace)
    .registerFunction('string.replace(string, string, int): string', replace)
    .registerFunction('string.charAt(int): string', charAt)
    .registerFunction('string.format(list): string', format)
    .registerFunction('string(google.protobuf.Timestamp): string', show)
    .registerFunction(
      'string(google.protobuf.Duration): string',
      (span) => `${Number(span.seconds) + span.nanos / 1e9}s`,
    )
    .registerFunction('int(google.protobuf.Timestamp): int', (time) => BigInt(Math.floor(time.getTime() / 1000)))
    .registerFunction('duration(google.protobuf.Duration): google.protobuf.Duration', (span) => span)
    .registerFunction('timestamp(google.protobuf.Timestamp): google.protobuf.Timestamp', (time) => time)
    .registerType('StringsNamespace', StringsNamespace)
    .registerConstant('strings', 'StringsNamespace', new StringsNamespace())
    .registerFunction('StringsNamespace.quote(string): string', (_, text) => JSON.stringify(text));
}

import type { Environment } from '@marcbachmann/cel-js';
import { RE2JS } from 're2js';
import { replacementFor } from '../adapt.ts';
import { charge } from '../meter.ts';
import { entriesOf } from '../values.ts';

const MAX_CACHED_PATTERNS = 1000;
const patterns = new Map<string, RE2JS>();

/** RE2 never backtracks: a match takes at most the text's length times the pattern's size. */
function matcher(text: string, source: string) {
  let pattern = patterns.get(source);
  if (!pattern) {
    charge(100 + source.length * 20);
    pattern = RE2JS.compile(source);
    if (patterns.size >= MAX_CACHED_PATTERNS) patterns.clear();
    patterns.set(source, pattern);
  }
  charge((text.length * Math.max(source.length, pattern.programSize() / 10)) / 40);
  return pattern.matcher(text);
}

function findAll(text: string, pattern: string, limit = -1n): string[] {
  const search = matcher(text, pattern);
  const found: string[] = [];
  while (found.length !== Number(limit) && search.find()) {
    charge(1 + text.length / 100);
    found.push(search.group() ?? '');
  }
  return found;
}

function join(parts: string[], separator = ''): string {
  charge((parts.length * separator.length) / 10);
  return parts.join(separator);
}

function replace(text: string, from: string, to: string, limit = -1n): string {
  const parts = from === '' ? ['', ...text, ''] : text.split(from);
  const kept = limit < 0 ? [] : parts.splice(Number(limit) + 1);
  return [join(parts, to), ...kept].join(from);
}

function charAt(text: string, index: bigint): string {
  const characters = [...text];
  if (index < 0 || index > characters.length) throw new Error(`index out of range: ${index}`);
  return characters[Number(index)] ?? '';
}

function show(value: unknown): string {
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

const radixes: Record<string, number> = { d: 10, b: 2, o: 8, x: 16, X: 16 };

function formatClause(verb: string, value: unknown, precision: number): string {
  if (verb === 's') return show(value);
  const isNumber = typeof value === 'number' || typeof value === 'bigint';
  if (verb === 'f' && isNumber) return Number(value).toFixed(precision);
  if (verb === 'e' && isNumber) return Number(value).toExponential(precision);
  if (!isNumber || !radixes[verb]) throw new Error(`cannot format ${show(value)} with %${verb}`);
  const digits = value.toString(radixes[verb]);
  return verb === 'X' ? digits.toUpperCase() : digits;
}

function format(template: string, values: unknown[]): string {
  let next = 0;
  return template.replace(/%(?:\.(\d{1,2}))?(.)/g, (_, precision: string | undefined, verb: string) => {
    if (verb === '%') return '%';
    if (next >= values.length) throw new Error(`index ${next} out of range`);
    return formatClause(verb, values[next++], Number(precision ?? 6));
  });
}

class StringsNamespace {}

export function addStrings(library: Environment): void {
  const matches = (text: string, pattern: string) => matcher(text, pattern).find();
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

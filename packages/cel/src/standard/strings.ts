// The methods of a string. Positions count characters.
import { declare } from '../functions/overload.ts';
import { type Argument, bySize, type Price, SCANNING, scan, upTo } from '../functions/prices.ts';
import { fail } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { makeRoom } from '../limits/meter.ts';
import { cutAt, placesOf } from '../values/search.ts';
import { countCharacters, quote, sliceCharacters } from '../values/text.ts';
import { sizeOf, typeOf, type Value } from '../values/values.ts';

const outOfRange = (index: bigint) => fail(`index out of range: ${index}`);

/** The end of the text is a position too. */
function positionIn(text: string, index: bigint): number {
  return index < 0n || index > countCharacters(text) ? outOfRange(index) : Number(index);
}

function charAt(text: string, index: bigint): string {
  return sliceCharacters(text, positionIn(text, index), Number(index) + 1);
}

function substring(text: string, start: bigint, end?: bigint): string {
  if (end === undefined) return sliceCharacters(text, positionIn(text, start));
  if (start > end) fail(`invalid substring range. start: ${start}, end: ${end}`);
  return sliceCharacters(text, positionIn(text, start), positionIn(text, end));
}

function lastPlaceOf(part: string, text: string, latest = text.length): number | undefined {
  let last: number | undefined;
  for (const place of placesOf(part, text.slice(0, latest + part.length))) last = place;
  return last;
}

function finding(method: 'indexOf' | 'lastIndexOf'): (text: string, part: string, from?: bigint) => bigint {
  return (text, part, from) => {
    const length = BigInt(countCharacters(text));
    if (part === '') return from ?? (method === 'indexOf' ? 0n : length);
    if (from !== undefined && from < 0n) outOfRange(from);
    if (from !== undefined && from >= length) return -1n;
    const offset = from === undefined ? undefined : sliceCharacters(text, 0, Number(from)).length;
    const found = method === 'indexOf' ? placesOf(part, text, offset).next().value : lastPlaceOf(part, text, offset);
    return BigInt(found === undefined ? -1 : countCharacters(text.slice(0, found)));
  };
}

/** Into at most `most` parts, unless that is negative. An empty separator cuts between all characters. */
function split(text: string, separator: string, most = -1n): string[] {
  exert(text.length);
  const parts = separator === '' ? [...text] : cutAt(separator, text);
  if (most < 0n || most >= parts.length) return parts;
  const last = Number(most) - 1;
  return last < 0 ? [] : [...parts.slice(0, last), parts.slice(last).join(separator)];
}

function replace(text: string, old: string, replacement: string, most = -1n): string {
  // An empty text is found before each character, and at the end.
  const parts = old === '' ? ['', ...split(text, ''), ''] : split(text, old);
  const count = most < 0n || most >= parts.length ? parts.length - 1 : Number(most);
  makeRoom(text.length + count * (replacement.length - old.length));
  return [parts.slice(0, count + 1).join(replacement), ...parts.slice(count + 1)].join(old);
}

function join(items: Value[], separator = ''): string {
  const texts = items.map((item) => (typeof item === 'string' ? item : fail(`join: invalid input: ${describe(item)}`)));
  return texts.join(separator);
}

const describe = (item: Value) => (typeof item === 'object' && item ? `a ${typeOf(item).name}` : String(item));

function trim(text: string): string {
  const start = text.search(/\P{White_Space}/u);
  let end = text.length;
  while (end > start && /\p{White_Space}/u.test(text.charAt(end - 1))) end--;
  return start < 0 ? '' : text.slice(start, end);
}

const includes = (text: string, part: string) => !placesOf(part, text).next().done;

const REWRITING = bySize(scan, (size) => size);
const AFFIX: Price = { ...SCANNING, estimate: (_, affix) => SCANNING.estimate(affix) };
const scanTwice = (length: number) => scan(length * 2);

const SPLITTING: Price = {
  ...bySize(scanTwice),
  estimate: ({ size }, _, most?: Argument) => ({
    cost: scanTwice(size.max),
    size: upTo(typeof most?.literal === 'bigint' ? Number(BigInt.asUintN(64, most.literal)) : size.max),
  }),
};

const REPLACING = bySize(scanTwice, (text, old, replacement) => {
  if (old.min === 0) return upTo((text.max + 1) * replacement.max + text.max);
  return upTo(replacement.max <= old.min ? text.max : Math.ceil(text.max / old.min) * replacement.max);
});

const JOINING: Price = {
  actual(list, separator = '') {
    const items = Array.isArray(list) ? list : [];
    exert(items.length);
    return scanTwice(
      items.reduce<number>((sum, item) => sum + sizeOf(item), Math.max(items.length - 1, 0) * sizeOf(separator)),
    );
  },
  estimate({ type, size: { max: count }, itemSize }, separator?: Argument) {
    const items = type.params.length > 0 ? count * itemSize.max : 0;
    const size = upTo(items + Math.max(count - 1, 0) * (separator?.size.max ?? 0));
    return { cost: scan(size.max), size };
  },
};

/** By the text's bytes, rounded down. */
const FINDING: Price = { ...SCANNING, actual: (text) => Math.floor(Buffer.byteLength(String(text)) * 0.1) };

export const strings = [
  declare(
    'string.contains(string): bool',
    includes,
    bySize((text, part) => scan(text) * scan(part)),
  ),
  declare('string.startsWith(string): bool', (text: string, start: string) => text.startsWith(start), AFFIX),
  declare('string.endsWith(string): bool', (text: string, end: string) => text.endsWith(end), AFFIX),
  declare('string.charAt(int): string', charAt),
  ...(['indexOf', 'lastIndexOf'] as const).flatMap((name) => [
    declare(`string.${name}(string): int`, finding(name), FINDING),
    declare(`string.${name}(string, int): int`, finding(name), FINDING),
  ]),
  declare(
    'string.lowerAscii(): string',
    (text: string) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase()),
    REWRITING,
  ),
  declare(
    'string.upperAscii(): string',
    (text: string) => text.replace(/[a-z]+/g, (run) => run.toUpperCase()),
    REWRITING,
  ),
  declare('string.substring(int): string', substring, REWRITING),
  declare('string.substring(int, int): string', substring, REWRITING),
  declare('string.trim(): string', trim, REWRITING),
  declare('string.replace(string, string): string', replace, REPLACING),
  declare('string.replace(string, string, int): string', replace, REPLACING),
  declare('string.split(string): list<string>', split, SPLITTING),
  declare('string.split(string, int): list<string>', split, SPLITTING),
  declare('list<string>.join(): string', join, JOINING),
  declare('list<string>.join(string): string', join, JOINING),
  declare(
    'strings.quote(string): string',
    (text: string) => quote(text, (character) => character),
    bySize(scan, ({ min, max }) => ({ ...upTo(max * 2 + 2), min: min + 2 })),
  ),
];

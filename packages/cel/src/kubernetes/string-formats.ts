// The values of a string's `format` in a custom resource's schema.
import { isIPv4, isIPv6 } from 'node:net';
import { isCidr, isDnsLabel, isDnsSubdomain } from '@coracle/api';
import { attempt } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { Duration, HOUR, MILLISECOND, MINUTE, readDuration, readTimestamp, SECOND } from '../values/time.ts';
import { isUri } from './url-syntax.ts';

type Test = (text: string) => boolean;

/** A longer text fits none of these patterns, or is not worth the search. */
const matching =
  (pattern: RegExp): Test =>
  (text) =>
    text.length <= 1024 && pattern.test(text);

const uuid = (third: string, fourth: string) =>
  matching(new RegExp(`^[\\da-f]{8}-?[\\da-f]{4}-?${third}[\\da-f]{3}-?${fourth}[\\da-f]{3}-?[\\da-f]{12}$`, 'i'));
const [ANY_DIGIT, VARIANT] = ['[\\da-f]', '[89ab]'];

const WORD_UNITS: readonly (readonly [RegExp, bigint])[] = [
  [/^(ns$|nano)/, 1n],
  [/^([uµ]s$|micro)/, 1000n],
  [/^(ms$|milli)/, MILLISECOND],
  [/^(s$|sec)/, SECOND],
  [/^(m$|min)/, MINUTE],
  [/^(hr?$|hour)/, HOUR],
  [/^(d$|day)/, 24n * HOUR],
  [/^(wk?$|week)/, 7n * 24n * HOUR],
];

/** Beside `1h30m`, any text with a number before a unit, such as `3 days`. All else in that text is passed over. */
export function readLooseDuration(text: string): Duration | undefined {
  const exact = readDuration(text);
  if (exact) return exact;
  let total: bigint | undefined;
  for (const [, count = '', word = ''] of text.matchAll(/(?<!\d)(\d+)\s*([A-Za-zµ]+)/g)) {
    exert(20);
    if (count.length > 18) return undefined;
    const unit = WORD_UNITS.find(([name]) => name.test(word.toLowerCase()))?.[1];
    if (unit) total = (total ?? 0n) + BigInt(count) * unit;
  }
  return total === undefined ? undefined : new Duration(BigInt.asIntN(64, total));
}

/** A timestamp cannot hold the year 0, but it is a date. */
const isDate: Test = (text) => text.length === 10 && attempt(() => readTimestamp(`${text}T00:00:00Z`)) !== undefined;

function isDateTime(text: string): boolean {
  const [day = '', time = ''] = text.toLowerCase().split('t', 2);
  return isDate(day) && /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)$/.test(time);
}

const LETTER = '[\\d\\p{S}\\p{L}]';
const isHostLabel = matching(new RegExp(`^${LETTER}(?:(?:${LETTER}|-)*${LETTER})?$`, 'u'));
const isLoneName = matching(new RegExp(`^${LETTER}-?${LETTER}*$`, 'u'));

function isHostname(text: string): boolean {
  const labels = text.split('.', 256);
  if (Buffer.byteLength(text) > 255 || labels.some((label) => Buffer.byteLength(label) > 63)) return false;
  const last = labels.pop() ?? '';
  return labels.length === 0 ? isLoneName(last) : labels.every(isHostLabel) && /^\p{L}{2,}$/u.test(last);
}

/** These formats let a number begin with zeros. */
const withoutZeros = (text: string) => (text.length > 100 ? '' : text.replace(/(?<![\da-f])0+(?=\d)/gi, ''));
const isIpv6: Test = (text) => isIPv6(text) && !text.includes('%');

function hasChecksum(digits: string, weigh: (digit: number, index: number) => number, modulus: number): boolean {
  return (
    [...digits].reduce((sum, digit, index) => sum + weigh(digit === 'X' ? 10 : Number(digit), index), 0) % modulus === 0
  );
}

const isbnOf =
  (form: RegExp, weight: (index: number) => number, modulus: number): Test =>
  (text) => {
    const digits = text.replace(/[\s-]+/g, '');
    return form.test(digits) && hasChecksum(digits, (digit, index) => digit * weight(index), modulus);
  };
const isIsbn10 = isbnOf(/^\d{9}[\dX]$/, (index) => index + 1, 11);
const isIsbn13 = isbnOf(/^\d{13}$/, (index) => (index % 2 ? 3 : 1), 10);

const CARD_NUMBER =
  /^(4\d{12}(\d{3})?|5[1-5]\d{14}|6(011|5\d\d)\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}|(2131|1800|35\d{3})\d{11})$/;

function isCardNumber(text: string): boolean {
  const digits = text.replace(/\D+/g, '');
  const luhn = (digit: number, index: number) =>
    (digits.length - index) % 2 ? digit : digit * 2 - (digit > 4 ? 9 : 0);
  return CARD_NUMBER.test(digits) && hasChecksum(digits, luhn, 10);
}

/** By name, without dashes. */
const FORMATS = new Map<string, Test>([
  ['byte', (text) => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text)],
  ['date', isDate],
  ['datetime', isDateTime],
  ['duration', (text) => readLooseDuration(text) !== undefined],
  ['ipv4', (text) => text.includes('.') && (isIPv4(withoutZeros(text)) || isIpv6(withoutZeros(text)))],
  ['ipv6', isIpv6],
  ['cidr', (text) => isCidr(withoutZeros(text))],
  [
    'mac',
    matching(
      /^[\da-f]{2}([:-])[\da-f]{2}(\1[\da-f]{2}){4}((\1[\da-f]{2}){2}|(\1[\da-f]{2}){14})?$|^[\da-f]{4}((\.[\da-f]{4}){2,3}|(\.[\da-f]{4}){9})$/i,
    ),
  ],
  ['hostname', isHostname],
  ['email', matching(/^[^@\s]+@[^@\s]+$|^[^<>]*<[^@\s]+@[^@\s]+>$/)],
  ['uri', isUri],
  ['uuid', uuid(ANY_DIGIT, ANY_DIGIT)],
  ['uuid3', uuid('3', ANY_DIGIT)],
  ['uuid4', uuid('4', VARIANT)],
  ['uuid5', uuid('5', VARIANT)],
  ['isbn', (text) => isIsbn10(text) || isIsbn13(text)],
  ['isbn10', isIsbn10],
  ['isbn13', isIsbn13],
  ['creditcard', isCardNumber],
  ['ssn', matching(/^\d{3}[- ]\d{2}[- ]\d{4}$/)],
  ['bsonobjectid', matching(/^[\da-f]{24}$/i)],
  ['hexcolor', matching(/^#?([\da-f]{3}){1,2}$/i)],
  ['rgbcolor', matching(/^rgb\((\s*(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\s*(,(?!\))|(?=\)))){3}\)$/)],
  ['k8sshortname', isDnsLabel],
  ['k8slongname', isDnsSubdomain],
]);

/** As in Kubernetes, a format that is not known accepts any string. */
export function fitsFormat(text: string, format: string): boolean {
  return FORMATS.get(format.replaceAll('-', ''))?.(text) ?? true;
}

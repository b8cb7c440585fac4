// `'%s has %d'.format([name, count])`.
import { declare } from '../functions/overload.ts';
import { SCANNING } from '../functions/prices.ts';
import { attempt, Failure, fail } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { makeRoom } from '../limits/meter.ts';
import { readDouble, showDouble, showFixed } from '../values/numbers.ts';
import { compareText, quote } from '../values/text.ts';
import { Duration, Timestamp } from '../values/time.ts';
import {
  BOOL,
  BYTES,
  DOUBLE,
  DURATION,
  INT,
  LIST,
  MAP,
  NULL,
  STRING,
  TIMESTAMP,
  TYPE,
  Type,
  UINT,
} from '../values/types.ts';
import { Mapping, typeOf, Uint, type Value } from '../values/values.ts';
import { decodeUtf8 } from './conversions.ts';

const DEFAULT_PRECISION = 6;

/** What a letter after `%` does. */
export interface Clause {
  readonly takes: readonly Type[];
  readonly complaint: string;
  show(value: Value, precision: number): string;
}

export const complaintAbout = ({ complaint }: Clause, type: Type): string => `${complaint}, was given ${type.name}`;

const TEXT: Clause = {
  takes: [LIST, MAP, INT, UINT, DOUBLE, BOOL, STRING, TIMESTAMP, BYTES, DURATION, TYPE, NULL],
  complaint:
    'string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, types, durations, and timestamps',
  show(value) {
    if (Array.isArray(value) || value instanceof Mapping) return asPart(value);
    if (value instanceof Uint8Array) return decodeUtf8(value);
    return typeof value === 'number' ? showDouble(value) : value instanceof Type ? value.name : String(value);
  },
};

/** Within a list or map, a value is shown much as it would be written. */
function asPart(value: Value): string {
  exert(5);
  if (Array.isArray(value)) return `[${listed(value.map(asPart))}]`;
  if (value instanceof Mapping) {
    const entries = Array.from(value.entries(), ([key, item]) => [asPart(key), asPart(item)] as const);
    return `{${listed(entries.sort(([a], [b]) => compareText(a, b)).map((entry) => entry.join(':')))}}`;
  }
  if (typeof value === 'string') return quote(value);
  if (typeof value === 'number')
    return Number.isFinite(value) ? showFixed(value, DEFAULT_PRECISION) : `"${showDouble(value)}"`;
  if (value instanceof Uint8Array) return `b${quote(decodeUtf8(value))}`;
  if (value instanceof Duration || value instanceof Timestamp) return `${value.type}("${value}")`;
  return TEXT.takes.includes(typeOf(value))
    ? TEXT.show(value, 0)
    : fail(`no formatting function for ${typeOf(value).name}`);
}

function listed(parts: string[]): string {
  makeRoom(parts.reduce((sum, part) => sum + part.length, 0));
  return parts.join(', ');
}

function inBase(base: number, takes: Type[], complaint: string): Clause {
  const show = (value: Value) => {
    if (typeof value === 'string' || value instanceof Uint8Array) return Buffer.from(value).toString('hex');
    const integer = value instanceof Uint ? value.value : typeof value === 'bigint' ? value : Number(value);
    return integer.toString(base);
  };
  return { takes: [INT, UINT, ...takes], complaint, show };
}

/** Doubles are shown as in American English. The three that have no literal may be given by name. */
function forDoubles(name: string, showFinite: (value: number, precision: number) => string): Clause {
  const complaint = `${name} clause can only be used on doubles`;
  const show = (value: Value, precision: number) => {
    const isName = typeof value === 'string' && /^(NaN|-?Infinity)$/.test(value);
    const double = isName ? Number(readDouble(value)) : value;
    if (typeof double !== 'number') return fail(`${complaint}, was given string`);
    makeRoom(precision);
    return Number.isFinite(double) ? showFinite(double, precision) : String(double).replace('Infinity', '∞');
  };
  return { takes: [DOUBLE, STRING], complaint, show };
}

function fixedPoint(value: number, precision: number): string {
  return showFixed(value, precision).replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','));
}

function scientific(value: number): string {
  const [mantissa, exponent] = value.toExponential(DEFAULT_PRECISION).split('e');
  const digits = String(Math.abs(Number(exponent))).padStart(2, '0');
  const raised =
    (Number(exponent) < 0 ? '⁻' : '') + digits.replace(/\d/g, (digit) => '⁰¹²³⁴⁵⁶⁷⁸⁹'.charAt(Number(digit)));
  return `${mantissa}×10${raised}`;
}

const SCIENTIFIC = forDoubles('scientific', scientific);
const HEX = inBase(16, [STRING, BYTES], 'only integers, byte buffers, and strings can be formatted as hex');

const CLAUSES = new Map<string, Clause>([
  ['s', TEXT],
  ['d', inBase(10, [], 'decimal clause can only be used on integers')],
  ['o', inBase(8, [], 'octal clause can only be used on integers')],
  ['b', inBase(2, [BOOL], 'only integers and bools can be formatted as binary')],
  ['x', HEX],
  ['X', { ...HEX, show: (value) => HEX.show(value, 0).toUpperCase() }],
  ['f', forDoubles('fixed-point', fixedPoint)],
  // Here Kubernetes takes the precision for a width.
  ['e', { ...SCIENTIFIC, show: (value, width) => SCIENTIFIC.show(value, width).padStart(width) }],
]);

/** Puts what `fill` makes of the next argument in the place of each clause. The checker fills in with types. */
export function interpolate<T>(
  template: string,
  args: readonly T[],
  fill: (clause: Clause, argument: T, precision: number) => string,
): string {
  let [used, length] = [0, 0];
  return template.replace(/%(\.\d*)?(.?)/gsu, (whole, precision: string | undefined, letter: string) => {
    if (whole === '%%') return '%';
    const argument = args[used++];
    if (argument === undefined) return fail(`index ${used - 1} out of range`);
    const clause = clauseOf(precision, letter);
    const text = attempt(() => fill(clause, argument, precision ? Number(precision.slice(1)) : DEFAULT_PRECISION));
    if (text instanceof Failure) return fail(`error during formatting: ${text.message}`);
    length += text.length;
    makeRoom(length);
    return text;
  });
}

function clauseOf(precision: string | undefined, letter: string): Clause {
  const malformed = (why: string) => fail(`could not parse formatting clause: ${why}`);
  if (!letter && !precision) fail('unexpected end of string');
  if (!letter) malformed('error while parsing precision: could not find end of precision specifier');
  if (precision === '.') {
    malformed(
      'error while parsing precision: error while converting precision to integer: strconv.Atoi: parsing "": invalid syntax',
    );
  }
  return CLAUSES.get(letter) ?? malformed(`unrecognized formatting clause "${letter}"`);
}

function show(clause: Clause, value: Value, precision: number): string {
  return clause.takes.includes(typeOf(value))
    ? clause.show(value, precision)
    : fail(complaintAbout(clause, typeOf(value)));
}

export const interpolation = [
  declare(
    'string.format(list<dyn>): string',
    (template: string, args: Value[]) => interpolate(template, args, show),
    SCANNING,
  ),
];

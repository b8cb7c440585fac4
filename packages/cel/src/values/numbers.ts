// Numbers of fixed width, and how Go reads and writes them.
import { fail } from '../limits/budget.ts';
import { MAX_INT, MAX_UINT, MIN_INT, Uint } from './values.ts';

export function checkedInt(value: bigint): bigint {
  return value < MIN_INT || value > MAX_INT ? fail('integer overflow') : value;
}

export function checkedUint(value: bigint): Uint {
  return value < 0n || value > MAX_UINT ? fail('unsigned integer overflow') : new Uint(value);
}

/** Decimal digits with an optional sign, if they lie between the bounds. */
export function readInteger(text: string, least: bigint, most: bigint): bigint | undefined {
  const [, sign = '', digits] = /^([+-]?)0*(\d{1,20})$/.exec(text) ?? [];
  if (digits === undefined || (sign && least === 0n)) return undefined;
  const value = BigInt(sign + digits);
  return value >= least && value <= most ? value : undefined;
}

export function readDouble(text: string): number | undefined {
  if (/^nan$/i.test(text)) return Number.NaN;
  if (/^[+-]?inf(inity)?$/i.test(text)) return (text.startsWith('-') ? -1 : 1) * Number.POSITIVE_INFINITY;
  const value = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : readHexDouble(text);
  return Number.isFinite(value) ? value : undefined;
}

function readHexDouble(text: string): number {
  const [, sign, whole = '', fraction = '', power] =
    /^([+-]?)0x([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)$/i.exec(text) ?? [];
  return Number.parseInt(sign + whole + fraction, 16) * 2 ** (Number(power) - 4 * fraction.length);
}

/** As Go's `%g`: the fewest digits that tell the number apart, with an exponent from a million up. */
export function showDouble(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'NaN' : value > 0 ? '+Inf' : '-Inf';
  if (Object.is(value, -0)) return '-0';
  const magnitude = Math.abs(value);
  if (value === 0 || (magnitude >= 1e-4 && magnitude < 1e6)) return String(value);
  return value.toExponential().replace(/(?<=e[+-])\d$/, '0$&');
}

const EXACT_DECIMALS = 100;

/** As Go's `%.2f`. `toFixed` rounds a tie up, where Go rounds it to the even digit. */
export function showFixed(value: number, decimals: number): string {
  const magnitude = Math.abs(value);
  const sign = value < 0 || Object.is(value, -0) ? '-' : '';
  const exact = magnitude < 1e21 ? magnitude.toFixed(EXACT_DECIMALS) : `${BigInt(magnitude)}.`;
  const end = exact.indexOf('.') + 1 + decimals;
  const kept = exact.slice(0, end).padEnd(end, '0').replace(/\.$/, '');
  const isTieToKeep = /^50*$/.test(exact.slice(end)) && /[02468]$/.test(kept);
  return sign + (isTieToKeep || end >= exact.length ? kept : magnitude.toFixed(decimals));
}

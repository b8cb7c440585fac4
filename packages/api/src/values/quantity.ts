import { memoize } from './memo.ts';

export type QuantityFormat = 'DecimalSI' | 'BinarySI' | 'DecimalExponent';

const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const SYNTAX = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+)|([numkMGTPE]|[KMGTPE]i))?$/;

const ONE = 10n ** 9n;
const MAX_BINARY = (2n ** 63n - 1n) * ONE;

/** These two bound the work that one quantity can cause. */
const MAX_TEXT_LENGTH = 128;
const MAX_EXPONENT = 300;

/** An exact amount such as `500m` or `1.5Gi`. Anything finer than 10⁻⁹ is rounded away from zero. */
export class Quantity {
  static readonly zero = new Quantity(0n, 'DecimalSI');

  readonly nanos: bigint;
  readonly format: QuantityFormat;

  private constructor(nanos: bigint, format: QuantityFormat) {
    this.nanos = nanos;
    this.format = format;
  }

  static parse(text: string | number | bigint): Quantity {
    const quantity = Quantity.tryParse(text);
    if (quantity) return quantity;
    throw new Error("quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'");
  }

  static tryParse(input: string | number | bigint): Quantity | undefined {
    const text = String(input).trim();
    if (text.length > MAX_TEXT_LENGTH) return undefined;
    return Quantity.#readRecent(text);
  }

  /** A cluster uses the same few amounts over and over. */
  static readonly #readRecent = memoize(Quantity.#read);

  static #read(text: string): Quantity | undefined {
    const match = SYNTAX.exec(text);
    if (!match) return undefined;
    const [, sign, whole = '', fraction = '', exponent, suffix = ''] = match;
    if (whole + fraction === '' || Math.abs(Number(exponent ?? 0)) > MAX_EXPONENT) return undefined;

    const binary = suffix.endsWith('i');
    const power = binary ? 0 : Number(exponent ?? DECIMAL_SUFFIXES.indexOf(suffix) * 3 - 9);
    const digits = BigInt(whole + fraction) * (binary ? 1024n ** BigInt(BINARY_SUFFIXES.indexOf(suffix)) : 1n);
    const shift = power + 9 - fraction.length;
    let nanos = shift >= 0 ? digits * 10n ** BigInt(shift) : divideUp(digits, 10n ** BigInt(-shift));
    if (binary && nanos > MAX_BINARY) nanos = MAX_BINARY;
    const format = binary ? 'BinarySI' : exponent === undefined ? 'DecimalSI' : 'DecimalExponent';
    return new Quantity(sign === '-' ? -nanos : nanos, format);
  }

  static fromNanos(nanos: bigint, format: QuantityFormat = 'DecimalSI'): Quantity {
    return new Quantity(nanos, format);
  }

  static fromMillis(millis: number, format: QuantityFormat = 'DecimalSI'): Quantity {
    return new Quantity(BigInt(Math.ceil(millis)) * 1_000_000n, format);
  }

  static fromValue(value: number | bigint, format: QuantityFormat = 'DecimalSI'): Quantity {
    return new Quantity(BigInt(typeof value === 'number' ? Math.ceil(value) : value) * ONE, format);
  }

  /** In whole units, such as bytes, rounded away from zero. */
  get value(): number {
    return Number(divideUp(this.nanos, ONE));
  }

  /** In thousandths, such as millicores, rounded away from zero. */
  get millis(): number {
    return Number(divideUp(this.nanos, 1_000_000n));
  }

  add(other: Quantity): Quantity {
    return new Quantity(this.nanos + other.nanos, this.nanos === 0n ? other.format : this.format);
  }

  subtract(other: Quantity): Quantity {
    return this.add(new Quantity(-other.nanos, other.format));
  }

  compare(other: Quantity): -1 | 0 | 1 {
    return this.nanos < other.nanos ? -1 : this.nanos > other.nanos ? 1 : 0;
  }

  /** Resource lists are stored with no finer step than `1m`. */
  roundUpToMillis(): Quantity {
    return new Quantity(divideUp(this.nanos, 1_000_000n) * 1_000_000n, this.format);
  }

  /** The canonical form: no decimal point, and the largest suffix that loses nothing. */
  toString(): string {
    if (this.nanos === 0n) return '0';
    const units = this.nanos / ONE;
    if (this.format === 'BinarySI' && this.nanos % ONE === 0n && (units >= 1024n || units <= -1024n)) {
      const [amount, steps] = factorOut(units, 1024n, BINARY_SUFFIXES.length - 1);
      return `${amount}${BINARY_SUFFIXES[steps]}`;
    }
    if (this.format === 'DecimalExponent') {
      const [amount, steps] = factorOutThousands(this.nanos, Number.POSITIVE_INFINITY);
      return steps === 3 ? `${amount}` : `${amount}e${steps * 3 - 9}`;
    }
    const [amount, steps] = factorOutThousands(this.nanos, DECIMAL_SUFFIXES.length - 1);
    return `${amount}${DECIMAL_SUFFIXES[steps]}`;
  }

  toJSON(): string {
    return this.toString();
  }
}

function factorOut(value: bigint, base: bigint, mostSteps: number): [amount: bigint, steps: number] {
  let [amount, steps] = [value, 0];
  for (; steps < mostSteps && amount % base === 0n; steps++) amount /= base;
  return [amount, steps];
}

/** By the digits, since an exponent could take a hundred divisions. */
function factorOutThousands(value: bigint, mostSteps: number): [amount: string, steps: number] {
  const digits = String(value);
  let [end, steps] = [digits.length, 0];
  for (; steps < mostSteps && digits.endsWith('000', end); steps++) end -= 3;
  return [digits.slice(0, end), steps];
}

function divideUp(value: bigint, divisor: bigint): bigint {
  return (value + (value < 0n ? 1n - divisor : divisor - 1n)) / divisor;
}

/** Resolves a count such as `maxSurge`, which is a number or a percentage of `total`. */
export function scaledValue(value: number | string, total: number, rounding: 'up' | 'down'): number {
  if (typeof value === 'number') return value;
  const exact = (Number.parseInt(value, 10) * total) / 100;
  return rounding === 'up' ? Math.ceil(exact) : Math.floor(exact);
}

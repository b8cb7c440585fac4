// Durations and timestamps, both exact to the nanosecond.
import { fail } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { checkedInt } from './numbers.ts';
import { DURATION, TIMESTAMP } from './types.ts';
import { Instance, MAX_INT, MIN_INT } from './values.ts';

export const MILLISECOND = 1_000_000n;
export const SECOND = 1000n * MILLISECOND;
export const MINUTE = 60n * SECOND;
export const HOUR = 60n * MINUTE;

/** The start of the year 1. */
export const EARLIEST = -62_135_596_800n * SECOND;
/** The start of the year 10000. */
const TOO_LATE = 253_402_300_800n * SECOND;

const decimals = (nanos: bigint) => `.${String(nanos).padStart(9, '0')}`.replace(/\.?0*$/, '');

export class Duration extends Instance {
  readonly type = DURATION;
  readonly nanos: bigint;

  constructor(nanos: bigint) {
    super();
    this.nanos = checkedInt(nanos);
  }

  override get identity(): bigint {
    return this.nanos;
  }

  /** In seconds, as precisely as a double holds them. */
  override toString(): string {
    const seconds = Number(this.nanos / SECOND) + Number(this.nanos % SECOND) / 1e9;
    return `${Math.abs(seconds) < 1 ? seconds.toFixed(9).replace(/\.?0*$/, '') : seconds}s`;
  }
}

export class Timestamp extends Instance {
  readonly type = TIMESTAMP;
  /** Since 1970. */
  readonly nanos: bigint;
  /** How far ahead of UTC it was written, in minutes. Only its text shows that. */
  readonly offset: number;

  constructor(nanos: bigint, offset = 0) {
    super();
    if (nanos < EARLIEST || nanos >= TOO_LATE) fail('timestamp overflow');
    this.nanos = nanos;
    this.offset = offset;
  }

  override get identity(): bigint {
    return this.nanos;
  }

  get nanosOfSecond(): bigint {
    return (this.nanos - EARLIEST) % SECOND;
  }

  get seconds(): bigint {
    return (this.nanos - this.nanosOfSecond) / SECOND;
  }

  /** A date whose UTC fields show what a clock this many minutes ahead would. */
  clockAt(offset: number): Date {
    return new Date(Number(this.seconds) * 1000 + Number(this.nanosOfSecond / MILLISECOND) + offset * 60_000);
  }

  override toString(): string {
    const distance = new Date(Math.abs(this.offset) * 60_000).toISOString().slice(11, 16);
    const zone = this.offset === 0 ? 'Z' : (this.offset < 0 ? '-' : '+') + distance;
    return this.clockAt(this.offset).toISOString().slice(0, -5) + decimals(this.nanosOfSecond) + zone;
  }
}

const UNITS = new Map(
  Object.entries({ ns: 1n, us: 1000n, µs: 1000n, μs: 1000n, ms: MILLISECOND, s: SECOND, m: MINUTE, h: HOUR }),
);
const DURATION_PART = /(?=\.?\d)(\d*)(?:\.(\d*))?([^\d.]+)/gy;

/** Such as `1h30m` or `-1.5s`. */
export function readDuration(text: string): Duration | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return new Duration(0n);
  let [total, length] = [0n, 0];
  for (const [part, digits = '', fraction = '', name = ''] of unsigned.matchAll(DURATION_PART)) {
    exert(10 + part.length / 10);
    const [unit, whole] = [UNITS.get(name), digits.replace(/^0+/, '')];
    if (!unit || whole.length > 19) return undefined;
    const places = fraction.slice(0, 18);
    total += (BigInt(whole + places) * unit) / 10n ** BigInt(places.length);
    length += part.length;
  }
  const nanos = text.startsWith('-') ? -total : total;
  return length > 0 && length === unsigned.length && nanos >= MIN_INT && nanos <= MAX_INT
    ? new Duration(nanos)
    : undefined;
}

const RFC_3339 = /^(\d{4}-\d\d-\d\d)T(\d\d?:\d\d:\d\d)(?:[.,](\d+))?(?:Z|([+-])([01]\d|2[0-4]):([0-5]\d|60))$/;

export function readTimestamp(text: string): Timestamp | undefined {
  const [, day, time = '', fraction = '', sign = '', hours = 0, minutes = 0] = RFC_3339.exec(text) ?? [];
  const clock = `${day}T${time.padStart(8, '0')}.000Z`;
  // A Date rolls 31 February over into March.
  if (new Date(clock).toJSON() !== clock) return undefined;
  const offset = (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
  const nanos = BigInt(Date.parse(clock)) * MILLISECOND + BigInt(fraction.slice(0, 9).padEnd(9, '0'));
  return new Timestamp(nanos - BigInt(offset) * MINUTE, offset);
}

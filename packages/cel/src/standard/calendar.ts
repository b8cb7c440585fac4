// Arithmetic on durations and timestamps, and their parts in a time zone.
import { memoize } from '@coracle/api';
import { declare } from '../functions/overload.ts';
import { fail } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { cite } from '../values/text.ts';
import { Duration, HOUR, MILLISECOND, MINUTE, SECOND, Timestamp } from '../values/time.ts';

const DAY_MS = 86_400_000;

const DATE_PARTS: Record<string, (clock: Date) => number> = {
  getFullYear: (clock) => clock.getUTCFullYear(),
  getMonth: (clock) => clock.getUTCMonth(),
  getDayOfYear: (clock) => (clock.getTime() - new Date(clock).setUTCMonth(0, 1)) / DAY_MS,
  getDayOfMonth: (clock) => clock.getUTCDate() - 1,
  getDate: (clock) => clock.getUTCDate(),
  getDayOfWeek: (clock) => clock.getUTCDay(),
  getHours: (clock) => clock.getUTCHours(),
  getMinutes: (clock) => clock.getUTCMinutes(),
  getSeconds: (clock) => clock.getUTCSeconds(),
  getMilliseconds: (clock) => clock.getUTCMilliseconds(),
};

const DURATION_UNITS = { getHours: HOUR, getMinutes: MINUTE, getSeconds: SECOND, getMilliseconds: MILLISECOND };

const zoneNamed = memoize((timeZone) => {
  exert(2000);
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    return undefined;
  }
});

/** In minutes ahead of UTC. A zone is a name such as `Europe/Oslo`, or an offset such as `-08:00`. */
function offsetAt(time: Timestamp, zone: string): number {
  if (zone === '' || zone === 'UTC' || zone === 'Local') return 0;
  if (zone.includes(':')) return readOffset(zone);
  if (/^[/\\]|\.\./.test(zone)) fail('time: invalid location name');
  exert(50 + zone.length);
  const named = zoneNamed(zone) ?? fail(`unknown time zone ${zone.slice(0, 100)}`);
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(named.format(time.clockAt(0))) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes) + Number(seconds) / 60);
}

function readOffset(zone: string): number {
  const read = (text: string) =>
    /^[+-]?\d{1,6}$/.test(text) ? Number(text) : fail(`strconv.Atoi: parsing ${cite(text)}: invalid syntax`);
  const colon = zone.indexOf(':');
  return read(zone.slice(0, colon)) * 60 + read(zone.slice(colon + 1)) * (zone.startsWith('-') ? -1 : 1);
}

const later = ({ nanos, offset }: Timestamp, by: bigint) => new Timestamp(nanos + by, offset);

export const calendar = [
  declare('_+_(duration, duration): duration', (a: Duration, b: Duration) => new Duration(a.nanos + b.nanos)),
  declare('_-_(duration, duration): duration', (a: Duration, b: Duration) => new Duration(a.nanos - b.nanos)),
  declare('_+_(timestamp, duration): timestamp', (time: Timestamp, { nanos }: Duration) => later(time, nanos)),
  declare('_+_(duration, timestamp): timestamp', ({ nanos }: Duration, time: Timestamp) => later(time, nanos)),
  declare('_-_(timestamp, duration): timestamp', (time: Timestamp, { nanos }: Duration) => later(time, -nanos)),
  declare('_-_(timestamp, timestamp): duration', (a: Timestamp, b: Timestamp) => new Duration(a.nanos - b.nanos)),
  ...Object.entries(DATE_PARTS).flatMap(([name, partOf]) => {
    const run = (time: Timestamp, zone = '') => BigInt(partOf(time.clockAt(offsetAt(time, zone))));
    return [declare(`timestamp.${name}(): int`, run), declare(`timestamp.${name}(string): int`, run)];
  }),
  ...Object.entries(DURATION_UNITS).map(([name, unit]) =>
    declare(`duration.${name}(): int`, ({ nanos }: Duration) => nanos / unit),
  ),
];

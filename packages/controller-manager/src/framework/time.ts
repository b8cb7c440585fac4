import type { Int64 } from '@coracle/api';

/** The moment that is `seconds` after `since`. Infinity, which stands for never, if either is missing. */
export function deadline(since: string | undefined, seconds: Int64 | undefined): number {
  return since === undefined || seconds === undefined ? Infinity : Date.parse(since) + Number(seconds) * 1000;
}

/** The first of these moments that is still to come. */
export function nextMoment(moments: readonly number[], now: number): number {
  return moments.reduce((soonest, moment) => (moment > now && moment < soonest ? moment : soonest), Infinity);
}

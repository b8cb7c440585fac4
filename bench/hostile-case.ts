// What the files in hostile/ are written with. Each of them exports its `cases`.
import type { Driver, RawRequest } from './driver.ts';

export interface HostileCase {
  /** The row's name in the table. */
  name: string;
  /** Stores what the request needs. It is measured too, since anyone could send it. */
  setUp?(user: Driver): Promise<unknown>;
  /** Several requests are sent at once. */
  request(): RawRequest | RawRequest[];
  /** The answer's status and, for a refusal, its words. They show that the request got as far as it was meant to. */
  expected: { status: number; message?: RegExp };
}

export const maxBodyBytes = 3 * 2 ** 20;

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** As many copies of `unit` between `start` and `end` as a body can hold. */
export function filled(start: string, unit: string, end: string): string {
  return start + unit.repeat(Math.floor((maxBodyBytes - start.length - end.length) / unit.length)) + end;
}

/** Short, distinct and valid as a name, a key or a label. */
export const nameOf = (index: number) => `k${index.toString(36)}`;

export function mapOf<T>(count: number, value: (index: number) => T, key = nameOf): Record<string, T> {
  return Object.fromEntries(times(count, (index) => [key(index), value(index)]));
}

/** Stores an object that the request needs. */
export async function store(user: Driver, request: RawRequest): Promise<void> {
  const { status, text } = await user.sendRaw(request);
  if (status >= 300) throw new Error(`setting up answered ${status}: ${text}`);
}

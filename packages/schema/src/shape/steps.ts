import type { JsonObject } from './json-value.ts';

/** Work that can be paused wherever it yields. */
export type Steps<T> = Generator<void, T, void>;

/** How long work shares the event loop. It is done in steps, each of which is linear in a bounded input. */
export interface Pace {
  /** Makes this a long request: in any case, or if the `bytes` that it works on are many. Its body counts already. */
  expectLongWork(bytes?: number): void;
  /** Await it before each step. A long request waits for its turn, and any other goes straight on. */
  giveWay(): Promise<void> | undefined;
}

const STEP_MS = 10;
const ITEMS_PER_YIELD = 256;

let items = 0;

/** For loops over things that each cost less than a yield does: `if (isDue()) yield`. */
export function isDue(done = 1): boolean {
  items += done;
  if (items < ITEMS_PER_YIELD) return false;
  items = 0;
  return true;
}

export function atOnce<T>(steps: Steps<T>): T {
  for (;;) {
    const next = steps.next();
    if (next.done) return next.value;
  }
}

/** Gives way whenever the work has run for long, however small the request was. Without a request, it runs at once. */
export async function paced<T>(steps: Steps<T>, pace: Pace | undefined): Promise<T> {
  const turn = pace?.giveWay();
  if (turn) await turn;
  for (let began = performance.now(); ; ) {
    const next = steps.next();
    if (next.done) return next.value;
    if (performance.now() - began < STEP_MS) continue;
    pace?.expectLongWork();
    await pace?.giveWay();
    began = performance.now();
  }
}

export function* shallowCopy(object: JsonObject): Steps<JsonObject> {
  const copy: JsonObject = {};
  for (const key of Object.keys(object)) {
    copy[key] = object[key];
    if (isDue()) yield;
  }
  return copy;
}

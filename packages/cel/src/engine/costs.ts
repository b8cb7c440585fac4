// What functions and operators cost beyond their one step. The cost follows Kubernetes' and decides whether an
// expression may finish. Where the real work can be more than that, it is reported as effort, which decides the thread.
import { checkpoint, exert } from '../limits/effort.ts';
import { charge, lengthOf, weigh } from '../limits/meter.ts';

/** They are free in Kubernetes, whatever the size of their operands. */
const FREE = new Set(['size', 'dyn', 'type', 'of', 'ofNonZeroValue', 'first', 'last']);
/** At worst they compare all of what they look for at each place in the text. */
const SEARCHES = new Set(['contains', 'indexOf', 'lastIndexOf', 'split', 'replace']);
const TIME_ZONE_COST = 200;

/** A method's receiver is its first operand. */
export function chargeCall(name: string, operands: readonly unknown[]): void {
  const [first, second] = operands;
  checkpoint();
  if (FREE.has(name)) exert(typeof first === 'string' ? lengthOf(first) : 0);
  else if (name === 'startsWith' || name === 'endsWith') charge(Math.min(lengthOf(first), lengthOf(second)));
  else for (const operand of operands) charge(lengthOf(operand));

  if (SEARCHES.has(name) && typeof first === 'string') charge((lengthOf(first) * lengthOf(second)) / 10);
  if (first instanceof Date && second !== undefined) charge(TIME_ZONE_COST);
  if (name === 'duration' && typeof first === 'string' && !isDuration(first)) {
    throw new Error(`Invalid duration string: ${first}`);
  }
}

/** The engine takes cubic time to find out that a text is none. */
export function isDuration(text: string): boolean {
  return text.length <= 1024 && /^[-+]?((\d+(\.\d*)?|\.\d+)([nuµm]?s|[mh]))+$/.test(text);
}

export function chargeComparison(left: unknown, right: unknown): void {
  const shorter = Math.min(lengthOf(left), lengthOf(right));
  charge(typeof left === 'string' ? shorter : shorter / 10);
  if (isComposite(left) && isComposite(right)) exert(Math.min(weigh(left), weigh(right)));
}

export function chargeAddition(left: unknown, right: unknown): void {
  charge(lengthOf(left) + lengthOf(right));
}

/** Kubernetes turns a list that is written out in the expression into a set. */
export function chargeMembership(wanted: unknown, collection: unknown, isWrittenOut: boolean): void {
  if (Array.isArray(collection)) {
    charge(isWrittenOut ? 0 : collection.length);
    exert(collection.length * weigh(wanted));
  } else chargeKey(wanted);
}

/** The engine turns a key into a string, even if it is a list that holds one large list many times. */
export function chargeKey(key: unknown): void {
  if (isComposite(key)) charge(weigh(key));
  else exert(lengthOf(key));
}

/** A loop over a map lists all its keys first, however soon it ends. */
export function chargeRange(range: unknown): void {
  if (range instanceof Map) exert(range.size / 10);
  else if (!Array.isArray(range)) checkpoint();
}

const isComposite = (value: unknown) => typeof value === 'object' && value !== null;

// Runs `all`, `exists`, `map` and their kin. Kubernetes expands each into plainer code, whose steps the costs here count.
import { NEW_LIST_COST } from '../functions/prices.ts';
import { attempt, Failure, fail } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { charge } from '../limits/meter.ts';
import type { Loop } from '../syntax/tree.ts';
import { Mapping, typeOf, type Value, ValueMap } from '../values/values.ts';
import { goTypeOf } from './access.ts';
import { type Frame, isConstant, type Step } from './steps.ts';

/** Beside its filter and body, what a loop costs for each item that passes the filter. */
export const ROUND_COSTS = { all: 3, exists: 4, existsOne: 2, list: 2 + NEW_LIST_COST, map: 3, entries: 2 } as const;

export interface LoopSteps {
  readonly range: Step;
  readonly filter: Step | undefined;
  readonly body: Step;
  /** Of the first variable. */
  readonly slot: number;
}

export function asBool(value: Value): boolean {
  return typeof value === 'boolean' ? value : fail('no such overload');
}

/** `||` and `&&` over any number of terms. A term that fails counts only if no other decides, whatever their order. */
export function decide<T>(decidedBy: boolean, terms: Iterable<T>, evaluate: (term: T) => Value): boolean {
  let failure: Failure | undefined;
  for (const term of terms) {
    const verdict = attempt(() => asBool(evaluate(term)));
    if (verdict === decidedBy) return decidedBy;
    if (verdict instanceof Failure) failure ??= verdict;
  }
  if (failure) throw failure;
  return !decidedBy;
}

export function planLoop({ yields, variables }: Loop, { range, filter, body, slot }: LoopSteps): Step {
  const isPaired = variables.length === 2;

  /** Sets the variables for each item that passes the filter, and yields the first of them. */
  function* rounds(frame: Frame): Iterable<Value> {
    const { locals } = frame;
    const collection = range(frame);
    const parts = partsOf(collection, isPaired);
    let begun = 0;
    try {
      for (const part of parts) {
        exert(1);
        locals[slot] = isPaired && Array.isArray(collection) ? BigInt(begun) : part;
        if (isPaired) locals[slot + 1] = collection instanceof Mapping ? (collection.get(part) ?? null) : part;
        begun++;
        if (!filter || asBool(filter(frame))) yield locals[slot];
      }
    } finally {
      // A loop that is decided early learns so at the start of the next round.
      if (begun < parts.length && (yields === 'all' || yields === 'exists')) charge(ROUND_COSTS[yields] - 1);
    }
  }

  // A list of one constant is made beforehand.
  const roundCost = ROUND_COSTS[yields] - (yields === 'list' && isConstant(body) ? NEW_LIST_COST : 0);
  function paidBody(frame: Frame): Value {
    charge(roundCost);
    return body(frame);
  }

  function gather(frame: Frame): Value {
    if (yields === 'all' || yields === 'exists')
      return decide(yields === 'exists', rounds(frame), () => paidBody(frame));
    if (yields === 'list') return Array.from(rounds(frame), () => paidBody(frame));
    if (yields === 'existsOne') {
      const matches = Array.from(rounds(frame), () => asBool(body(frame))).filter(Boolean).length;
      charge(matches * roundCost + 1);
      return matches === 1;
    }
    const map = new ValueMap();
    for (const key of rounds(frame))
      insertAll(map, yields === 'map' ? [[key, paidBody(frame)]] : entriesOf(paidBody(frame)));
    return map;
  }

  return (frame) => {
    charge(1);
    return gather(frame);
  };
}

function partsOf(collection: Value, isPaired: boolean): readonly Value[] {
  if (Array.isArray(collection)) return collection;
  if (collection instanceof Mapping) return collection.keys();
  const type = goTypeOf(collection);
  return fail(isPaired ? `unsupported comprehension range type: ${type}` : `got '${type}', expected iterable type`);
}

function entriesOf(value: Value): Iterable<[Value, Value]> {
  return value instanceof Mapping
    ? value.entries()
    : fail(`no such overload: cel.@mapInsert(map, ${typeOf(value).name})`);
}

function insertAll(map: ValueMap, entries: Iterable<[Value, Value]>): void {
  for (const [key, value] of entries) {
    exert(1);
    if (map.get(key) !== undefined) fail(`insert failed: key ${Array.isArray(key) ? typeOf(key) : key} already exists`);
    map.set(key, value);
  }
}

// Calls of the library's functions: choosing the overload by the arguments' values, and paying for it.
import { accepts, type Overload } from '../functions/overload.ts';
import { fail } from '../limits/budget.ts';
import { charge } from '../limits/meter.ts';
import type { Call } from '../syntax/tree.ts';
import { asKey, typeOf, Uint, type Value } from '../values/values.ts';
import type { Checked } from './checker.ts';
import { constant, type Step } from './steps.ts';

/** These go by the values alone, even where the types were wrong. */
const OPERATOR = /^(_.+_|[-!]_|@in|size|matches)$/;

export function planCall(node: Call, args: readonly Step[], checked: Checked): Step {
  const resolved = checked.overloadsOf(node);
  const [item, list] = args;
  if (node.name === '@in' && resolved.length === 1 && item && isListOfKeys(list?.constant))
    return planMembership(item, list.constant);

  const all = (checked.library.get(node.name) ?? []).filter(({ isMethod }) => isMethod === node.isMethod);
  const candidates = OPERATOR.test(node.name) || resolved.length === 0 ? [...new Set([...resolved, ...all])] : resolved;
  return (frame) => {
    const values = args.map((arg) => arg(frame));
    const { price, run } =
      candidates.find((overload) => accepts(overload, values)) ?? fail(noOverload(node.name, all, values));
    charge(price.needsTypes && resolved.length !== 1 ? 1 : price.actual(...values));
    return run(...values);
  };
}

/** Kubernetes words this in three ways. */
function noOverload(name: string, overloads: readonly Overload[], values: Value[]): string {
  const types = values.map(typeOf);
  if (['!_', '@in', 'contains', 'startsWith', 'endsWith', 'find', 'findAll'].includes(name)) return 'no such overload';
  if (!OPERATOR.test(name)) return `no such overload: ${name}(${types.map((type) => type.name).join(', ')})`;
  const suitsFirst = overloads.some(({ params }) => params[0] && types[0]?.isA(params[0]));
  return suitsFirst ||
    (name === '-_' && typeof values[0] === 'boolean') ||
    ['string', 'duration', 'timestamp'].includes(String(types[0]))
    ? 'no such overload'
    : `no such overload: ${name}`;
}

function isListOfKeys(value: Value | undefined): value is Value[] {
  return Array.isArray(value) && value.every((item) => typeof item !== 'object' || item instanceof Uint);
}

/** A search in a list that is written out costs nothing. */
function planMembership(item: Step, list: Value[]): Step {
  const keys = new Set(list.filter((each) => !Number.isNaN(each)).map(asKey));
  return list.length === 0 ? constant(false) : (frame) => keys.has(asKey(item(frame)));
}

import { isPlainObject, stringifyJson } from '@coracle/api';
import { isEmpty } from '../decode/json-value.ts';

/**
 * A set of paths into an object, as the tree that `managedFields[].fieldsV1` shows. A step is
 * `f:NAME` for a field, `k:{KEYS}` for an item of a keyed list, or `v:VALUE` for an item of a set. A
 * node is itself in the set if it has no children, or has the child `.`. The empty set is `undefined`.
 *
 * Sets share their nodes, so none is ever changed in place.
 */
export interface FieldSet {
  [step: string]: FieldSet;
}

export const leaf: FieldSet = Object.freeze({});

export function includesItself(node: FieldSet | undefined): boolean {
  return node !== undefined && ('.' in node || isEmpty(node));
}

/** The node with these children, which is itself in the set if `included`. */
export function nodeOf(children: FieldSet | undefined, included: boolean): FieldSet | undefined {
  if (!included) return children;
  return children ? { '.': leaf, ...children } : leaf;
}

/** A node that is about to get children. */
export function startNode(included: boolean): FieldSet {
  return included ? { '.': leaf } : {};
}

type MaybeSet = FieldSet | undefined;

function combine(a: MaybeSet, b: MaybeSet, keep: (inA: boolean, inB: boolean) => boolean): MaybeSet {
  if (!a) return keep(false, true) ? b : undefined;
  if (!b) return keep(true, false) ? a : undefined;
  const included = keep(includesItself(a), includesItself(b));
  let node: MaybeSet;
  for (const step of Object.keys(keep(false, true) ? Object.assign({}, a, b) : a)) {
    const child = step === '.' ? undefined : combine(a[step], b[step], keep);
    if (!child) continue;
    node ??= startNode(included);
    node[step] = child;
  }
  return node ?? nodeOf(undefined, included);
}

export const union = (a: MaybeSet, b: MaybeSet) => combine(a, b, (inA, inB) => inA || inB);
export const intersection = (a: MaybeSet, b: MaybeSet) => combine(a, b, (inA, inB) => inA && inB);
export const difference = (a: MaybeSet, b: MaybeSet) => combine(a, b, (inA, inB) => inA && !inB);

/** The set without the paths that lead on to others. */
export function leavesOf(set: FieldSet): FieldSet {
  return Object.fromEntries(
    Object.entries(set).flatMap(([step, child]) => (step === '.' ? [] : [[step, leavesOf(child)]])),
  );
}

export function isFieldSet(value: unknown): value is FieldSet {
  return isPlainObject(value) && Object.entries(value).every(([step, child]) => isStep(step) && isFieldSet(child));
}

function isStep(step: string): boolean {
  return /^(\.$|[fkvi]:)/.test(step);
}

/** Each path as a conflict names it: `.spec.containers[name="web"].image`. */
export function pathsOf(set: FieldSet, prefix = ''): string[] {
  const below = Object.entries(set).flatMap(([step, child]) =>
    step === '.' ? [] : pathsOf(child, prefix + formatStep(step)),
  );
  return prefix && includesItself(set) ? [prefix, ...below] : below;
}

function formatStep(step: string): string {
  const argument = step.slice(2);
  if (step.startsWith('f:')) return `.${argument}`;
  if (!step.startsWith('k:')) return `[=${argument}]`;
  const keys = Object.entries(JSON.parse(argument)).map(([key, value]) => `${key}=${stringifyJson(value)}`);
  return `[${keys.join(',')}]`;
}

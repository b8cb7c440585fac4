import { isPlainObject, stringifyJson } from '@coracle/api';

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
  return node !== undefined && ('.' in node || isLeaf(node));
}

/** The engine lists all of a node's steps to find the first, and a node may be asked about once for each manager. */
const wideNodes = new WeakSet<FieldSet>();

function isLeaf(node: FieldSet): boolean {
  if (node === leaf) return true;
  if (wideNodes.has(node)) return false;
  const { length } = Object.keys(node);
  if (length > 32) wideNodes.add(node);
  return length === 0;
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

export type MaybeSet = FieldSet | undefined;

/** The paths of `a` that are in `b`, or those that are not. It takes time only for `a`. */
function filter(a: MaybeSet, b: MaybeSet, keepsShared: boolean): MaybeSet {
  if (!a || !b) return keepsShared ? undefined : a;
  const steps = Object.keys(a);
  const included = (steps.length === 0 || '.' in a) && includesItself(b) === keepsShared;
  let node: MaybeSet;
  for (const step of steps) {
    const child = step === '.' ? undefined : filter(a[step], b[step], keepsShared);
    if (!child) continue;
    node ??= startNode(included);
    node[step] = child;
  }
  return node ?? nodeOf(undefined, included);
}

export const intersection = (a: MaybeSet, b: MaybeSet) => filter(a, b, true);
export const difference = (a: MaybeSet, b: MaybeSet) => filter(a, b, false);

/** All at once, since joining one set after another would copy the first as often as there are sets. */
export function union(maybeSets: readonly MaybeSet[]): MaybeSet {
  const sets = maybeSets.filter((set) => set !== undefined);
  if (sets.length <= 1) return sets[0];
  const node = startNode(sets.some(includesItself));
  const shared = new Map<string, FieldSet[]>();
  let hasChildren = false;
  for (const set of sets) {
    for (const step of Object.keys(set)) {
      const [earlier, child = leaf] = [node[step], set[step]];
      if (step === '.' || earlier === child) continue;
      hasChildren = true;
      if (!earlier) node[step] = child;
      else if (!shared.get(step)?.push(child)) shared.set(step, [earlier, child]);
    }
  }
  for (const [step, children] of shared) node[step] = union(children) ?? leaf;
  return hasChildren ? node : leaf;
}

/** In Kubernetes' order, which some clients compare as text. Nodes that are in order already are shared. */
export function sorted(set: FieldSet): FieldSet {
  if (set === leaf) return set;
  const steps = Object.keys(set);
  const inOrder = steps.length > 1 ? sortSteps(steps) : steps;
  const children = inOrder.map((step) => sorted(set[step] ?? leaf));
  if (steps.every((step, index) => step === inOrder[index] && set[step] === children[index])) return set;
  const node: FieldSet = {};
  for (const [index, step] of inOrder.entries()) node[step] = children[index] ?? leaf;
  return node;
}

const BEGINS_WITH_NUMBER = /^(?:v|k:\{"[^"]*"):(\d+)/;

/** A port of 80 comes before one of 443. */
function sortSteps(steps: readonly string[]): string[] {
  const byText = steps.toSorted();
  const numberIn = (step = '') => Number(BEGINS_WITH_NUMBER.exec(step)?.[1] ?? -1);
  if (numberIn(byText.at(-1)) < 0) return byText;
  const numbered = byText.map((step) => ({ step, number: numberIn(step) }));
  return numbered.sort((a, b) => a.number - b.number).map(({ step }) => step);
}

export function isFieldSet(value: unknown): value is FieldSet {
  return isPlainObject(value) && Object.keys(value).every((step) => isStep(step) && isFieldSet(value[step]));
}

function isStep(step: string): boolean {
  return /^(\.$|[fkvi]:)/.test(step);
}

/** Each path as a conflict names it: `.spec.containers[name="web"].image`. */
export function* pathsOf(set: FieldSet, prefix = ''): Generator<string> {
  if (prefix && includesItself(set)) yield prefix;
  for (const step in set) {
    if (step !== '.') yield* pathsOf(set[step] ?? leaf, (prefix + formatStep(step)).slice(0, MAX_PATH));
  }
}

const MAX_PATH = 1024;

function formatStep(step: string): string {
  const argument = step.slice(2);
  if (step.startsWith('f:')) return `.${argument}`;
  if (!step.startsWith('k:')) return `[=${argument}]`;
  const keys = Object.entries(JSON.parse(argument)).map(([key, value]) => `${key}=${stringifyJson(value)}`);
  return `[${keys.join(',')}]`;
}

// Everything that reaches below the engine's documented surface is in this file, and is why
// package.json pins its exact version.
import { type ASTNode, Environment, Optional } from '@marcbachmann/cel-js';
import { differOnlyInOrder, mergeKeyed } from './keyed-lists.ts';
import { charge, weigh } from './meter.ts';

export interface Scope {
  forkWithVariable(name: string, type: unknown): Scope;
  reuse(parent: Scope): Scope;
  setIterValue(value: unknown, evaluator: Evaluator): Scope;
}

export interface Checker {
  check(node: ASTNode, scope: Scope): unknown;
  getType(name: string): unknown;
}

export interface Evaluator {
  run(node: ASTNode, scope: Scope): unknown;
  tryEval(node: ASTNode, scope: Scope): unknown;
  debugTypeDeep(value: unknown): unknown;
  readonly mapType: unknown;
}

export interface Macro {
  typeCheck(checker: Checker, macro: Macro, scope: Scope): unknown;
  evaluate(evaluator: Evaluator, macro: Macro, scope: Scope): unknown;
}

const ERROR_COST = 200;

/** Operands that their operator walks through, so that they cost by their size. */
const traversed = new WeakMap<ASTNode, 'always' | 'unless a map'>();

/** The engine has no cost limit, but every step goes through its evaluator's `run`. */
export function instrumentEvaluator(): void {
  const probe = new Environment().registerFunction('evaluator(ast): dyn', () => ({
    typeCheck: (checker: Checker) => checker.getType('dyn'),
    evaluate: (evaluator: Evaluator) => Object.getPrototypeOf(evaluator),
  }));
  const prototype: Evaluator = probe.evaluate('evaluator(0)');
  const { run, tryEval, debugTypeDeep } = prototype;
  prototype.run = function (node, scope) {
    charge(1);
    const value = run.call(this, node, scope);
    const when = traversed.get(node);
    if (when === 'always' || (when && !(value instanceof Map))) charge(weigh(value));
    return value;
  };
  // Making an error takes far longer than a step, and `||` or `exists` goes on after it.
  prototype.tryEval = function (node, scope) {
    const value = tryEval.call(this, node, scope);
    if (value instanceof Error) charge(ERROR_COST);
    return value;
  };
  // It guesses a map's type from the first entry, which would keep two containers from sharing a list.
  prototype.debugTypeDeep = function (value) {
    const isMap = value instanceof Map || (typeof value === 'object' && value?.constructor === Object);
    return isMap ? this.mapType : debugTypeDeep.call(this, value);
  };
}

/** Built-in methods that the library replaces: they backtrack, allocate without a bound, or lose their type. */
const replaced = new Set(['matches', 'join', 'value']);
export const replacementFor = (method: string) => `${method}_replaced`;

const macros = new Set([
  'has',
  'all',
  'exists',
  'exists_one',
  'map',
  'filter',
  'bind',
  'or',
  'orValue',
  'optMap',
  'optFlatMap',
  'size',
]);
const operators = new Set(['==', '!=', '<', '<=', '>', '>=', '+']);

/** Fits a parsed expression to Kubernetes' dialect, in place, and returns every name that it mentions. */
export function adapt(node: ASTNode, names = { variables: new Set<string>(), fields: new Set<string>() }) {
  const children = childrenOf(node);
  for (const child of children) adapt(child, names);
  if (node.op === 'id') names.variables.add(node.args);
  if (node.op === 'value' && typeof node.args === 'string') names.fields.add(node.args);
  if (node.op === '.' || node.op === '.?') {
    node.args[1] = unescapeField(node.args[1]);
    names.fields.add(node.args[1]);
  }
  if (node.op === 'in') traversed.set(node.args[1], 'unless a map');
  const isCall = node.op === 'call' || node.op === 'rcall';
  if (isCall ? !macros.has(node.args[0]) : operators.has(node.op)) {
    for (const child of children) traversed.set(child, 'always');
  }
  if (isCall && replaced.has(node.args[0])) node.args[0] = replacementFor(node.args[0]);
  if (node.op === 'call' && node.args[0] === 'has') replaceHas(node, node.args[1][0]);
  if (node.op === '==' || node.op === '!=' || node.op === '+') respectKeyedLists(node);
  return names;
}

type Handler = (left: unknown, right: unknown, node: ASTNode, evaluator: Evaluator) => unknown;

/** The engine picks an operator's handler when it checks types, and keeps it on the node. */
function respectKeyedLists(operation: ASTNode): void {
  let builtIn: Handler;
  const handle: Handler = (left, right, node, evaluator) => {
    if (node.op === '+') return mergeKeyed(left, right) ?? builtIn(left, right, node, evaluator);
    const wantsEqual = node.op === '==';
    const isEqual = builtIn(left, right, node, evaluator) === wantsEqual || differOnlyInOrder(left, right);
    return isEqual === wantsEqual;
  };
  Object.defineProperty(operation, 'handle', {
    get: () => handle,
    set(chosen: Handler) {
      builtIn = chosen;
    },
  });
}

export function childrenOf(node: ASTNode): ASTNode[] {
  if (node.op === 'value' || node.op === 'id') return [];
  const args: unknown[] = [node.args];
  return args.flat(2).filter((arg): arg is ASTNode => typeof arg === 'object');
}

const escapes: Record<string, string> = { underscores: '__', dot: '.', dash: '-', slash: '/' };
const keyword =
  /^__(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)__$/;

/** Kubernetes spells the field `a-b` as `a__dash__b`, and `if` as `__if__`. */
function unescapeField(name: string): string {
  return keyword.exec(name)?.[1] ?? name.replace(/__(underscores|dot|dash|slash)__/g, (_, word) => escapes[word] ?? '');
}

/** The engine's own `has` takes no index, as in `has(list[0].field)`, and checks no field names. */
function replaceHas(call: ASTNode, selection: ASTNode | undefined): void {
  if (selection?.op !== '.') return;
  const [parent, field] = selection.args;
  const macro: Macro = {
    typeCheck: (checker, _, scope) => checker.check(selection, scope) && checker.getType('bool'),
    evaluate(evaluator, _, scope) {
      const value = evaluator.run(parent, scope);
      const holder = value instanceof Optional ? value.orValue(null) : value;
      if (holder instanceof Map) return holder.has(field);
      return typeof holder === 'object' && holder !== null && Object.hasOwn(holder, field);
    },
  };
  // The declared type of a node leaves out its methods.
  (call as ASTNode & { setMeta(key: string, value: unknown): void }).setMeta('macro', macro);
}

// Everything that reaches below the engine's documented surface is in this file, and is why
// package.json pins its exact version.
import { type ASTNode, Environment, Optional } from '@marcbachmann/cel-js';
import { checkpoint, exert } from '../limits/effort.ts';
import { charge } from '../limits/meter.ts';
import { chargeAddition, chargeCall, chargeComparison, chargeKey, chargeMembership, chargeRange } from './costs.ts';
import { differOnlyInOrder, mergeKeyed } from './keyed-lists.ts';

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

const ERROR_COST = 10;
/** In Kubernetes these steps cost nothing. */
const SLIGHT_STEPS = new Set(['value', '-_', '&&', '||']);
const SLIGHT_COST = 0.05;
/** Types are told apart by their names, and `{a: a}` doubles the name of `a`'s. */
const MAX_TYPE_NAME_LENGTH = 2048;

/** What is to be paid for the value of a node, by what its parent does with it. */
const tolls = new WeakMap<ASTNode, (value: unknown) => void>();

/** The engine has no limits, but every step goes through its checker's `check` or its evaluator's `run`. */
export function instrumentEngine(): void {
  const probe = new Environment().registerFunction('evaluator(ast): dyn', () => ({
    typeCheck(checker: Checker) {
      instrumentChecker(Object.getPrototypeOf(checker));
      return checker.getType('dyn');
    },
    evaluate: (evaluator: Evaluator) => instrumentEvaluator(Object.getPrototypeOf(evaluator)),
  }));
  probe.evaluate('evaluator(0)');
}

function instrumentChecker(prototype: Checker): void {
  const { check } = prototype;
  prototype.check = function (node, scope) {
    const type = check.call(this, node, scope);
    const { length } = String(type);
    if (length > MAX_TYPE_NAME_LENGTH) throw new Error('a type is nested too deeply');
    exert(length);
    return type;
  };
}

function instrumentEvaluator(prototype: Evaluator): void {
  const { run, tryEval, debugTypeDeep } = prototype;
  prototype.run = function (node, scope) {
    charge(SLIGHT_STEPS.has(node.op) ? SLIGHT_COST : 1);
    const value = run.call(this, node, scope);
    tolls.get(node)?.(value);
    return value;
  };
  // Making an error takes far longer than a step, and `||` or `exists` goes on after it.
  prototype.tryEval = function (node, scope) {
    const value = tryEval.call(this, node, scope);
    if (value instanceof Error) {
      checkpoint();
      charge(ERROR_COST);
    }
    return value;
  };
  // It guesses a map's type from the first entry, which would keep two containers from sharing a list.
  prototype.debugTypeDeep = function (value) {
    const isMap = value instanceof Map || (typeof value === 'object' && value?.constructor === Object);
    return isMap ? this.mapType : debugTypeDeep.call(this, value);
  };
}

/** Built-in methods that the library replaces: they backtrack, allocate without a bound, or lose their type. */
const REPLACED = new Set(['matches', 'join', 'value']);
export const replacementFor = (method: string) => `${method}_replaced`;

const LOOPS = new Set(['all', 'exists', 'exists_one', 'map', 'filter']);

/** Fits a parsed expression to Kubernetes' dialect, in place, and returns every name that it mentions. */
export function adapt(node: ASTNode, names = { variables: new Set<string>(), fields: new Set<string>() }) {
  exert(10);
  for (const child of childrenOf(node)) adapt(child, names);
  if (node.op === 'id') names.variables.add(node.args);
  if (node.op === 'value' && typeof node.args === 'string') names.fields.add(node.args);
  if (node.op === '.' || node.op === '.?') {
    node.args[1] = unescapeField(node.args[1]);
    names.fields.add(node.args[1]);
  }
  addCosts(node);
  const isCall = node.op === 'call' || node.op === 'rcall';
  if (isCall && REPLACED.has(node.args[0])) node.args[0] = replacementFor(node.args[0]);
  if (node.op === 'call' && node.args[0] === 'has') replaceHas(node, node.args[1][0]);
  return names;
}

function addCosts(node: ASTNode): void {
  switch (node.op) {
    case 'call':
    case 'rcall': {
      const [name] = node.args;
      if (node.op === 'rcall' && LOOPS.has(name)) tolls.set(node.args[1], chargeRange);
      // A call's handler gets all its operands as one list.
      chargeBefore(node, (operands) => chargeCall(name, operands as unknown[]));
      break;
    }
    case 'map':
      for (const [key] of node.args) tolls.set(key, chargeKey);
      break;
    case '[]':
    case '[?]':
      tolls.set(node.args[1], chargeKey);
      break;
    case 'in':
      chargeBefore(node, (wanted, collection) => chargeMembership(wanted, collection, node.args[1].op === 'list'));
      break;
    case '<':
    case '<=':
    case '>':
    case '>=':
      chargeBefore(node, chargeComparison);
      break;
    case '==':
    case '!=':
      intercept(node, (builtIn) => (left, right, ...context) => {
        chargeComparison(left, right);
        const wantsEqual = node.op === '==';
        const isEqual = builtIn(left, right, ...context) === wantsEqual || differOnlyInOrder(left, right);
        return isEqual === wantsEqual;
      });
      break;
    case '+':
      intercept(node, (builtIn) => (left, right, ...context) => {
        chargeAddition(left, right);
        return mergeKeyed(left, right) ?? builtIn(left, right, ...context);
      });
  }
}

type Handler = (...operands: unknown[]) => unknown;

function chargeBefore(operation: ASTNode, chargeFor: Handler): void {
  intercept(operation, (builtIn) => (...operands) => {
    chargeFor(...operands);
    return builtIn(...operands);
  });
}

/** The engine picks an operation's handler when it checks types, and keeps it on the node. */
function intercept(operation: ASTNode, wrap: (builtIn: Handler) => Handler): void {
  let handle: Handler | undefined;
  Object.defineProperty(operation, 'handle', {
    get: () => handle,
    set(chosen: Handler) {
      handle = wrap(chosen);
    },
  });
}

export function childrenOf(node: ASTNode): ASTNode[] {
  if (node.op === 'value' || node.op === 'id') return [];
  const args: unknown[] = [node.args];
  return args.flat(2).filter((arg): arg is ASTNode => typeof arg === 'object');
}

const ESCAPES: Record<string, string> = { underscores: '__', dot: '.', dash: '-', slash: '/' };
const KEYWORD =
  /^__(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)__$/;

/** Kubernetes spells the field `a-b` as `a__dash__b`, and `if` as `__if__`. */
function unescapeField(name: string): string {
  return KEYWORD.exec(name)?.[1] ?? name.replace(/__(underscores|dot|dash|slash)__/g, (_, word) => ESCAPES[word] ?? '');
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

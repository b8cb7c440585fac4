import type { ASTNode, Environment } from '@marcbachmann/cel-js';
import type { Macro, Scope } from '../engine/adapt.ts';
import { entriesOf } from '../engine/values.ts';
import { charge } from '../limits/meter.ts';

type Pair = [key: unknown, value: unknown];
type Fold = (entries: Pair[], body: (entry: Pair) => unknown) => unknown;

const tests: Record<string, Fold> = {
  all: (entries, body) => entries.every((entry) => body(entry) === true),
  exists: (entries, body) => entries.some((entry) => body(entry) === true),
  existsOne: (entries, body) => entries.filter((entry) => body(entry) === true).length === 1,
};

const transforms: Record<string, { yields: string; fold: Fold }> = {
  transformList: { yields: 'list', fold: (entries, body) => entries.map(body) },
  transformMap: { yields: 'map', fold: (entries, body) => new Map(entries.map((entry) => [entry[0], body(entry)])) },
  transformMapEntry: {
    yields: 'map',
    fold: (entries, body) => mapOf(entries.flatMap((entry) => entriesIn(body(entry)))),
  },
};

function mapOf(entries: Pair[]): Map<unknown, unknown> {
  const map = new Map(entries);
  if (map.size < entries.length) throw new Error('insert failed: a key already exists');
  return map;
}

function entriesIn(collection: unknown): Pair[] {
  if (typeof collection !== 'object' || collection === null) throw new Error('can only iterate over a list or a map');
  const entries = Array.isArray(collection) ? indexed(collection) : entriesOf(collection);
  if (!Array.isArray(collection)) charge(entries.length);
  return entries;
}

function indexed(list: unknown[]): Pair[] {
  return list.map((item, index) => {
    charge(1);
    return [BigInt(index), item];
  });
}

function expand(receiver: ASTNode, [key, value, ...rest]: ASTNode[], yields: string, fold: Fold): Macro {
  const [body, filter] = rest.toReversed();
  if (key?.op !== 'id' || value?.op !== 'id' || !body) throw new Error('the first two arguments must be simple names');
  let keyScope: Scope;
  let valueScope: Scope;
  return {
    typeCheck(checker, _, scope) {
      checker.check(receiver, scope);
      keyScope = scope.forkWithVariable(key.args, checker.getType('dyn'));
      valueScope = keyScope.forkWithVariable(value.args, checker.getType('dyn'));
      for (const node of rest) checker.check(node, valueScope);
      return checker.getType(yields);
    },
    evaluate(evaluator, _, scope) {
      const running = (node: ASTNode) => (entry: Pair) => {
        const withKey = keyScope.reuse(scope).setIterValue(entry[0], evaluator);
        return evaluator.run(node, valueScope.reuse(withKey).setIterValue(entry[1], evaluator));
      };
      const entries = entriesIn(evaluator.run(receiver, scope));
      return fold(filter ? entries.filter(running(filter)) : entries, running(body));
    },
  };
}

/** Declares a method such as `optMap(name, body)`, whose body is a function of the name. */
export function addBinding<Receiver>(
  library: Environment,
  method: string,
  yields: string,
  apply: (receiver: Receiver, body: (value: unknown) => unknown) => unknown,
): void {
  library.registerFunction(`${method}(ast, ast): ${yields}`, ({ receiver, args: [name, body] }): Macro => {
    if (name?.op !== 'id') throw new Error('the first argument must be a simple name');
    let inner: Scope;
    return {
      typeCheck(checker, _, scope) {
        checker.check(receiver, scope);
        inner = scope.forkWithVariable(name.args, checker.getType('dyn'));
        checker.check(body, inner);
        return checker.getType(yields);
      },
      // A receiver of another type fails in `apply`, and so fails the expression.
      evaluate: (evaluator, _, scope) =>
        apply(evaluator.run(receiver, scope) as Receiver, (value) => {
          charge(1);
          return evaluator.run(body, inner.reuse(scope).setIterValue(value, evaluator));
        }),
    };
  });
}

/** The forms with two variables, such as `labels.all(key, value, value != '')`. A transform may filter first. */
export function addComprehensions(library: Environment): void {
  const add = (signature: string, yields: string, fold: Fold) =>
    library.registerFunction(`list.${signature}: ${yields}`, ({ receiver, args }) =>
      expand(receiver, args, yields, fold),
    );
  for (const [name, fold] of Object.entries(tests)) add(`${name}(ast, ast, ast)`, 'bool', fold);
  for (const [name, { yields, fold }] of Object.entries(transforms)) {
    add(`${name}(ast, ast, ast)`, yields, fold);
    add(`${name}(ast, ast, ast, ast)`, yields, fold);
  }
}

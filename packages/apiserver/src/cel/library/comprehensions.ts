import type { ASTNode, Environment } from '@marcbachmann/cel-js';
import type { Macro, Scope } from '../adapt.ts';
import { charge } from '../meter.ts';
import { entriesOf } from '../values.ts';

type Entry = [key: unknown, value: unknown];
type Fold = (entries: Entry[], body: (entry: Entry) => unknown) => unknown;

const folds: Record<string, { yields: string; fold: Fold }> = {
  all: { yields: 'bool', fold: (entries, body) => entries.every((entry) => body(entry) === true) },
  exists: { yields: 'bool', fold: (entries, body) => entries.some((entry) => body(entry) === true) },
  existsOne: { yields: 'bool', fold: (entries, body) => entries.filter((entry) => body(entry) === true).length === 1 },
  transformList: { yields: 'list', fold: (entries, body) => entries.map(body) },
  transformMap: { yields: 'map', fold: (entries, body) => new Map(entries.map((entry) => [entry[0], body(entry)])) },
};

function entriesIn(collection: unknown): Entry[] {
  if (typeof collection !== 'object' || collection === null) throw new Error('can only iterate over a list or a map');
  const entries = Array.isArray(collection)
    ? collection.map((item, index): Entry => [BigInt(index), item])
    : entriesOf(collection);
  charge(entries.length);
  return entries;
}

function expand(receiver: ASTNode, [key, value, body]: ASTNode[], yields: string, fold: Fold): Macro {
  if (key?.op !== 'id' || value?.op !== 'id' || !body) throw new Error('the first two arguments must be simple names');
  let keyScope: Scope;
  let valueScope: Scope;
  return {
    typeCheck(checker, _, scope) {
      checker.check(receiver, scope);
      keyScope = scope.forkWithVariable(key.args, checker.getType('dyn'));
      valueScope = keyScope.forkWithVariable(value.args, checker.getType('dyn'));
      checker.check(body, valueScope);
      return checker.getType(yields);
    },
    evaluate: (evaluator, _, scope) =>
      fold(entriesIn(evaluator.run(receiver, scope)), (entry) => {
        const withKey = keyScope.reuse(scope).setIterValue(entry[0], evaluator);
        return evaluator.run(body, valueScope.reuse(withKey).setIterValue(entry[1], evaluator));
      }),
  };
}

/** The forms with two variables, such as `labels.all(key, value, value != '')`. */
export function addComprehensions(library: Environment): void {
  for (const [name, { yields, fold }] of Object.entries(folds)) {
    library.registerFunction(`list.${name}(ast, ast, ast): ${yields}`, ({ receiver, args }) =>
      expand(receiver, args, yields, fold),
    );
  }
}

import { getOwn } from '@coracle/api';
import { type Environment, Optional } from '@marcbachmann/cel-js';
import { adapt, instrumentEngine } from './engine/adapt.ts';
import type { CelType } from './engine/values.ts';
import { type Extent, estimateCost } from './estimate.ts';
import { createLibrary } from './library/index.ts';
import { Budget, CelError, CostError } from './limits/budget.ts';
import { checkpoint, exert } from './limits/effort.ts';
import { metered } from './limits/meter.ts';

export { toCel } from './engine/values.ts';
export { authorizerValue } from './library/authorizer.ts';

const MAX_EXPRESSION_LENGTH = 100_000;
/** An error may quote a value. */
const MAX_ERROR_LENGTH = 1024;

export interface Program {
  /** Whether the expression mentions a variable, as a transition rule mentions `oldSelf`. */
  uses(variable: string): boolean;
  /** The cost at worst, for variables as large as these. */
  estimate(extents: Readonly<Record<string, Extent>>): number;
  /** Values come from `toCel`. Throws a `CelError`. */
  evaluate(values: Readonly<Record<string, unknown>>, budget?: Budget): unknown;
}

instrumentEngine();
const library = createLibrary();
// Types serve only to find mistakes early. At run time every object is a map, so one environment does for all.
const runtime = library.clone({ unlistedVariablesAreDyn: true });

/** A value for a variable of `optional` type; `undefined` is none. */
export function optional(value: unknown): unknown {
  return Optional.of(value);
}

/** Checks an expression against its variables and the type it must yield. Throws a `CelError`. */
export function compile(
  expression: string,
  variables: Readonly<Record<string, CelType>>,
  yields?: 'bool' | 'string',
): Program {
  if (expression.length > MAX_EXPRESSION_LENGTH) {
    throw new CelError(`compilation failed: an expression may have at most ${MAX_EXPRESSION_LENGTH} characters`);
  }
  exert(expression.length * 2);
  const program = explaining('compilation failed: Syntax error: ', () => runtime.parse(expression));
  const names = explaining('compilation failed: ', () => adapt(program.ast));
  const type = explaining('compilation failed: ', () => typeOf(expression, declare(variables, names)));
  if (yields && type !== yields && type !== 'dyn') throw new CelError(`must evaluate to ${yields}, not ${type}`);
  // Otherwise the first evaluation does this, and could be given up with the program half checked.
  program.check();
  checkpoint();
  return {
    uses: (variable) => names.variables.has(variable),
    estimate: (extents) => estimateCost(program.ast, extents),
    evaluate(values, budget = new Budget()) {
      const result = explaining('', () => metered(budget, () => program(values)));
      if (yields && typeof result !== (yields === 'bool' ? 'boolean' : 'string')) {
        throw new CelError(`must evaluate to ${yields}`);
      }
      return result;
    },
  };
}

function typeOf(expression: string, environment: Environment): string | undefined {
  const parsed = environment.parse(expression);
  adapt(parsed.ast);
  const { error, type } = parsed.check();
  if (error?.code === 'no_such_key')
    throw new CelError(error.summary.replace(/^No such key: (.*)/, "undefined field '$1'"));
  if (error) throw error;
  return type;
}

/** Declares only what the expression names, so that a rule on a huge schema compiles as fast as any. */
function declare(variables: Readonly<Record<string, CelType>>, names: ReturnType<typeof adapt>): Environment {
  const objects = new Map<CelType, string>();
  const types: Declarations['types'] = [];

  function nameOf(type: CelType): string {
    if (type === 'timestamp') return 'google.protobuf.Timestamp';
    if (type === 'duration') return 'google.protobuf.Duration';
    if (typeof type === 'string') return type;
    if ('list' in type) return `list<${nameOf(type.list)}>`;
    if ('map' in type) return `map<string, ${nameOf(type.map)}>`;
    if ('optional' in type) return `optional<${nameOf(type.optional)}>`;
    return objects.get(type) ?? declareObject(type, type.fields);
  }

  function declareObject(type: CelType, all: Readonly<Record<string, CelType>>): string {
    const name = `Object${objects.size}`;
    objects.set(type, name);
    checkpoint();
    const named = [...names.fields].flatMap((field) => {
      const of = getOwn(all, field);
      return of ? [[field, nameOf(of)]] : [];
    });
    types.push([name, Object.fromEntries(named)]);
    return name;
  }

  const used = Object.entries(variables).filter(([name]) => names.variables.has(name));
  return environmentWith({ types, variables: used.map(([name, type]) => [name, nameOf(type)]) });
}

interface Declarations {
  readonly types: [name: string, fields: Record<string, string>][];
  readonly variables: [name: string, type: string][];
}

/** Making an environment takes most of a compilation's time, and neighbouring rules often need the same. */
let latest: { key: string; environment: Environment } | undefined;

function environmentWith(declarations: Declarations): Environment {
  const key = JSON.stringify(declarations);
  if (latest?.key === key) return latest.environment;
  const environment = library.clone();
  for (const [name, fields] of declarations.types) {
    checkpoint();
    environment.registerType(name, { fields });
    for (const other of [name, 'null']) environment.registerOperator(`${name} == ${other}`, Object.is);
  }
  for (const [name, type] of declarations.variables) environment.registerVariable(name, type);
  latest = { key, environment };
  return environment;
}

function explaining<T>(prefix: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    // A job that is being given up must not pass for an expression that failed.
    checkpoint();
    if (!(error instanceof Error) || error instanceof CostError) throw error;
    const summary = ('summary' in error ? String(error.summary) : error.message).slice(0, MAX_ERROR_LENGTH);
    throw new CelError(prefix + summary.replace('_replaced', '').replace(/^No such key/, 'no such key'));
  }
}

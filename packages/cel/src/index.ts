export type { Analysis, Program, Variables } from './compile.ts';
export { Budget, CelError, CostError, Failure, OutOfBudget } from './limits/budget.ts';
export { checkpoint, exert, type Supervisor, supervised } from './limits/effort.ts';
export { itemsOf, valuesOf } from './schema/parts.ts';
export type { Type } from './values/types.ts';
export type { Value } from './values/values.ts';

export type Cel = typeof import('./engine.ts');

/** Most clusters never evaluate an expression, so the engine is read on first use. */
export function loadCel(): Promise<Cel> {
  return import('./engine.ts');
}

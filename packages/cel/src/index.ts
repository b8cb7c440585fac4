export type { Program } from './compile.ts';
export type { CelType, Converted } from './engine/values.ts';
export type { Extent } from './estimate.ts';
export { isUri } from './library/uri.ts';
export { Budget, CelError, CostError } from './limits/budget.ts';
export { checkpoint, exert, type Supervisor, supervised } from './limits/effort.ts';

export type Cel = typeof import('./compile.ts');

/** Most clusters never evaluate an expression, so the engine is read on first use. */
export function loadCel(): Promise<Cel> {
  return import('./compile.ts');
}

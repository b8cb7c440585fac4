export { Budget, CelError } from './budget.ts';
export type { Program } from './compile.ts';
export type { Extent } from './estimate.ts';
export type { CelType, Converted } from './values.ts';

export type Cel = typeof import('./compile.ts');

/** Most clusters never evaluate an expression, so the engine is read on first use. */
export function loadCel(): Promise<Cel> {
  return import('./compile.ts');
}

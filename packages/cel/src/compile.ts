// The way of an expression: parse it, check its types, then either estimate its cost or plan its evaluation.
import { getOwn } from '@coracle/api';
import { type Checked, checkTypes } from './compiler/checker.ts';
import { estimateCost, type SizeLimits } from './compiler/estimate.ts';
import { FOR_NEW_EXPRESSIONS, FOR_STORED_EXPRESSIONS, NAMED_TYPES } from './compiler/library.ts';
import { literalFaults } from './compiler/literals.ts';
import { plan } from './compiler/plan.ts';
import type { Frame } from './compiler/steps.ts';
import { type Budget, CelError, Failure } from './limits/budget.ts';
import { metered } from './limits/meter.ts';
import { describeFaults, SyntaxFault } from './syntax/faults.ts';
import { parse } from './syntax/parser.ts';
import type { Type } from './values/types.ts';
import type { Value } from './values/values.ts';

/** The type of each variable. A name may have dots in it. */
export type Variables = Readonly<Record<string, Type>>;

/** An expression cannot be used. `details` is the message without its opening words. */
export class CompileError extends CelError {
  readonly stage: 'compilation' | 'program instantiation';
  readonly details: string;

  constructor(stage: CompileError['stage'], details: string) {
    super(`${stage} failed: ${details}`);
    this.stage = stage;
    this.details = details;
  }
}

export interface Analysis {
  readonly type: Type;
  /** Whether the expression mentions a variable, as a transition rule mentions `oldSelf`. */
  uses(variable: string): boolean;
}

export interface Program extends Analysis {
  /** Throws a `CelError`. */
  evaluate(variable: Frame['variable'], budget: Budget): Value;
}

/**
 * Judges an expression that is being written, and throws a `CompileError` if it is at fault. It counts as stored if the
 * object had it before.
 */
export function analyze(
  expression: string,
  variables: Variables,
  isStored: boolean,
): Analysis & { estimate(limits: SizeLimits): number } {
  return compiling(expression, () => {
    const checked = parseAndCheck(expression, variables, isStored);
    const faults = checked.faults.length > 0 ? checked.faults : literalFaults(checked);
    if (faults.length > 0) throw new CompileError('compilation', describeFaults(expression, faults));
    const [failure] = plan(checked).failures;
    if (failure) throw new CompileError('program instantiation', failure.message);
    return { ...analysisOf(checked), estimate: (limits) => compiling(expression, () => estimateCost(checked, limits)) };
  });
}

/** Readies a stored expression to run. It was judged when it was written: here a part that is at fault fails if it is reached. */
export function compile(expression: string, variables: Variables): Program {
  const { step, ...analysis } = compiling(expression, () => {
    const checked = parseAndCheck(expression, variables, true);
    return { ...analysisOf(checked), step: plan(checked).step };
  });
  return {
    ...analysis,
    evaluate(variable, budget) {
      try {
        return metered(budget, () => step({ variable, locals: [] }));
      } catch (error) {
        // Each of a policy's variables may read the one before, with no limit on their number.
        throw error instanceof RangeError ? new Failure('the evaluation is nested too deeply') : error;
      }
    },
  };
}

function analysisOf(checked: Checked): Analysis {
  const { variablesUsed } = checked;
  return { type: checked.typeOf(checked.tree), uses: (variable) => variablesUsed.has(variable) };
}

function parseAndCheck(expression: string, variables: Variables, isStored: boolean): Checked {
  const library = isStored ? FOR_STORED_EXPRESSIONS : FOR_NEW_EXPRESSIONS;
  const isName = (name: string) => Object.hasOwn(variables, name) || NAMED_TYPES.has(name);
  const tree = parse(expression, { isStored, isName, isFunction: (name) => library.has(name) });
  return checkTypes(tree, (name) => getOwn(variables, name), library);
}

/** Whatever is wrong with the expression comes out as a `CompileError`. */
function compiling<T>(expression: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof CompileError) throw error;
    if (error instanceof SyntaxFault) throw new CompileError('compilation', describeFaults(expression, [error]));
    throw error instanceof CelError ? new CompileError('compilation', `ERROR: <input>:-1:0: ${error.message}`) : error;
  }
}

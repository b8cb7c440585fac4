import { type FieldError, fieldError } from '@coracle/api';
import { loadCel } from '@coracle/cel';
import { type Job, TooCostly } from '../../../core/jobs/job.ts';
import { type Caller, runJob } from '../../../core/jobs/run.ts';
import { hasRules } from './rule-programs.ts';
import { ruleViolations } from './rules.ts';
import { firstErrors, statusErrors, valueErrors } from './values.ts';
import type { Schema } from './walk.ts';

/** Rules count on types, required fields and size limits, and so do not run on an object that breaks those. */
const BLOCKING_REASONS = new Set([
  'FieldValueNotSupported',
  'FieldValueRequired',
  'FieldValueTooLong',
  'FieldValueTooMany',
  'FieldValueTypeInvalid',
]);

const MAX_WARNINGS = 100;

const RULES_SKIPPED =
  'some validation rules were not checked because the object was invalid; correct the existing errors to complete validation';

interface Update {
  readonly value: object;
  readonly old?: object | undefined;
  readonly isOfStatus?: boolean | undefined;
}

interface Findings {
  readonly errors: FieldError[];
  /** Of rules that the object broke before this update too. */
  readonly excused: FieldError[];
}

export const validation: Job<Schema, Update, Findings> = {
  name: 'validation',
  async prepare(schema) {
    const cel = hasRules(schema) ? await loadCel() : undefined;
    return ({ value, old, isOfStatus }) => {
      const root = { schema, path: '', value, old };
      const errors = firstErrors(isOfStatus ? statusErrors(root) : valueErrors(root));
      const excused: FieldError[] = [];
      if (!cel) return { errors, excused };
      if (errors.some(({ reason }) => BLOCKING_REASONS.has(reason))) {
        return { errors: [...errors, fieldError.invalid('<nil>', null, RULES_SKIPPED)], excused };
      }
      const excuse = (error: FieldError) => excused.length < MAX_WARNINGS && excused.push(error);
      return { errors: errors.concat(firstErrors(ruleViolations(cel, root, excuse))), excused };
    };
  },
};

export async function validateCustomResource(schema: Schema, update: Update, caller: Caller): Promise<FieldError[]> {
  try {
    const { errors, excused } = await runJob(validation, schema, update, caller);
    for (const { field, message } of excused) caller.request?.warn(`${field}: ${message}`);
    return errors;
  } catch (error) {
    if (!(error instanceof TooCostly)) throw error;
    return [
      fieldError.forbidden('<nil>', `validation ${error.message}: make the object smaller or its schema simpler`),
    ];
  }
}

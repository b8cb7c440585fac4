import { type FieldError, fieldError } from '@coracle/api';
import { loadCel } from '@coracle/cel';
import { type Job, TooCostly } from '../../../core/jobs/job.ts';
import { type Caller, runJob } from '../../../core/jobs/run.ts';
import { hasRules } from './rule-programs.ts';
import { ruleViolations } from './rules.ts';
import { firstErrors, valueErrors } from './values.ts';
import type { Schema } from './walk.ts';

/** Rules count on types, required fields and size limits, and so do not run on an object that breaks those. */
const BLOCKING_REASONS = new Set([
  'FieldValueNotSupported',
  'FieldValueRequired',
  'FieldValueTooLong',
  'FieldValueTooMany',
  'FieldValueTypeInvalid',
]);

const RULES_SKIPPED =
  'some validation rules were not checked because the object was invalid; correct the existing errors to complete validation';

interface Update {
  readonly value: object;
  readonly old?: object | undefined;
}

export const validation: Job<Schema, Update, FieldError[]> = {
  name: 'validation',
  async prepare(schema) {
    const cel = hasRules(schema) ? await loadCel() : undefined;
    return ({ value, old }) => {
      const root = { schema, path: '', value, old };
      const errors = firstErrors(valueErrors(root));
      if (!cel) return errors;
      const isBlocked = errors.some(({ reason }) => BLOCKING_REASONS.has(reason));
      return errors.concat(
        isBlocked ? fieldError.invalid('<nil>', null, RULES_SKIPPED) : firstErrors(ruleViolations(cel, root)),
      );
    };
  },
};

export function validateCustomResource(schema: Schema, update: Update, caller: Caller): Promise<FieldError[]> {
  return runJob(validation, schema, update, caller).catch((error) => {
    if (!(error instanceof TooCostly)) throw error;
    return [
      fieldError.forbidden('<nil>', `validation ${error.message}: make the object smaller or its schema simpler`),
    ];
  });
}

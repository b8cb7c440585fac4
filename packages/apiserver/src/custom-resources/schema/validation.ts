import { type FieldError, fieldError } from '@coracle/api';
import { hasRules } from './rule-programs.ts';
import { ruleViolations } from './rules.ts';
import { validateValue } from './values.ts';
import type { Schema } from './walk.ts';

/** Rules count on types, required fields and size limits, and so do not run on an object that breaks those. */
const blockingReasons = new Set([
  'FieldValueNotSupported',
  'FieldValueRequired',
  'FieldValueTooLong',
  'FieldValueTooMany',
  'FieldValueTypeInvalid',
]);

export async function validateCustomResource(schema: Schema, value: object, old?: object): Promise<FieldError[]> {
  const root = { schema, path: '', value, old };
  const errors = validateValue(root);
  if (!hasRules(schema)) return errors;
  if (!errors.some(({ reason }) => blockingReasons.has(reason))) return [...errors, ...(await ruleViolations(root))];
  const detail =
    'some validation rules were not checked because the object was invalid; correct the existing errors to complete validation';
  return [...errors, fieldError.invalid('<nil>', null, detail)];
}

import { badRequest } from '@coracle/api';

export interface FieldValidation {
  /** The request's `fieldValidation` parameter: `Strict`, `Warn` (the default) or `Ignore`. */
  fieldValidation?: string | undefined;
  warn(text: string): void;
}

export const unknownField = (path: string): string => `unknown field ${JSON.stringify(path)}`;

/** Deals with unknown and duplicate fields as the request asked: refuses them, warns of them or lets them go. */
export function reportFields(problems: readonly string[], { fieldValidation, warn }: FieldValidation): void {
  if (fieldValidation === 'Ignore') return;
  if (fieldValidation && fieldValidation !== 'Warn' && fieldValidation !== 'Strict') {
    throw badRequest(`fieldValidation must be Ignore, Warn or Strict, not ${JSON.stringify(fieldValidation)}`);
  }
  if (fieldValidation === 'Strict' && problems.length > 0) {
    throw badRequest(`strict decoding error: ${problems.join(', ')}`);
  }
  for (const problem of problems) warn(problem);
}

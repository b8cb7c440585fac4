import { badRequest } from '@coracle/api';

export interface FieldValidation {
  /** The request's `fieldValidation` parameter: `Strict`, `Warn` (the default) or `Ignore`. */
  fieldValidation?: string | undefined;
  warn(text: string): void;
}

/** Deals with unknown and duplicate fields as the request asked: refuses them, warns of them or lets them go. */
export function reportFields(
  found: { duplicates?: readonly string[]; unknownFields?: readonly string[] },
  { fieldValidation, warn }: FieldValidation,
): void {
  if (fieldValidation === 'Ignore') return;
  if (fieldValidation && fieldValidation !== 'Warn' && fieldValidation !== 'Strict') {
    throw badRequest(`fieldValidation must be Ignore, Warn or Strict, not ${JSON.stringify(fieldValidation)}`);
  }
  const problems = [
    ...(found.duplicates ?? []).map((path) => `duplicate field ${JSON.stringify(path)}`),
    ...(found.unknownFields ?? []).map((path) => `unknown field ${JSON.stringify(path)}`),
  ];
  if (fieldValidation === 'Strict' && problems.length > 0) {
    throw badRequest(`strict decoding error: ${problems.join(', ')}`);
  }
  for (const problem of problems) warn(problem);
}

import { stringifyJson } from './json.ts';

/** One thing wrong with one field. It is a cause of an `Invalid` status, as it is sent. */
export interface FieldError {
  reason: string;
  message: string;
  /** A path such as `spec.containers[0].image`. */
  field: string;
}

function make(reason: string, field: string, ...parts: string[]): FieldError {
  return { reason, message: parts.filter(Boolean).join(': '), field };
}

/** A value is echoed only up to this length, so that an error is never as large as the request. */
const longestEcho = 1024;

function show(value: unknown): string {
  const text = stringifyJson(value ?? null);
  return text.length > longestEcho ? `${text.slice(0, longestEcho)}…` : text;
}

export const fieldError = {
  required: (field: string, detail = '') => make('FieldValueRequired', field, 'Required value', detail),
  invalid: (field: string, value: unknown, detail: string) =>
    make('FieldValueInvalid', field, 'Invalid value', show(value), detail),
  typeInvalid: (field: string, value: unknown, detail: string) =>
    make('FieldValueTypeInvalid', field, 'Invalid value', show(value), detail),
  notSupported: (field: string, value: unknown, supported: readonly string[]) =>
    make(
      'FieldValueNotSupported',
      field,
      'Unsupported value',
      show(value),
      `supported values: ${supported.map(show).join(', ')}`,
    ),
  duplicate: (field: string, value: unknown) => make('FieldValueDuplicate', field, 'Duplicate value', show(value)),
  notFound: (field: string, value: unknown) => make('FieldValueNotFound', field, 'Not found', show(value)),
  forbidden: (field: string, detail: string) => make('FieldValueForbidden', field, 'Forbidden', detail),
  tooLong: (field: string, mostBytes: number) =>
    make(
      'FieldValueTooLong',
      field,
      'Too long',
      `may not be more than ${mostBytes} ${mostBytes === 1 ? 'byte' : 'bytes'}`,
    ),
  tooMany: (field: string, count: number, most: number) =>
    make(
      'FieldValueTooMany',
      field,
      'Too many',
      `${count}`,
      `must have at most ${most} ${most === 1 ? 'item' : 'items'}`,
    ),
  internal: (field: string, detail: string) => make('InternalError', field, 'Internal error', detail),
};

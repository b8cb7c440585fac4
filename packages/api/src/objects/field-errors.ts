import { isPlainObject, setOwn, stringifyJson } from '../json/json.ts';

/** One thing wrong with one field. It is a cause of an `Invalid` status, as it is sent. */
export interface FieldError {
  reason: string;
  message: string;
  /** A path such as `spec.containers[0].image`. */
  field: string;
}

/** What a user wrote is echoed only up to these lengths, so that errors are never as large as the request. */
const MAX_ECHO_LENGTH = 1024;
const MAX_PART_LENGTH = 4096;

const clip = (text: string, length: number) => (text.length > length ? `${text.slice(0, length)}…` : text);

function make(reason: string, field: string, ...parts: string[]): FieldError {
  const message = parts.filter(Boolean).map((part) => clip(part, MAX_PART_LENGTH));
  return { reason, message: message.join(': '), field: clip(field, MAX_ECHO_LENGTH) };
}

function show(value: unknown): string {
  return clip(stringifyJson(startOf(value ?? null, { left: MAX_ECHO_LENGTH })), MAX_ECHO_LENGTH);
}

/** Enough of a value to fill an echo. Many faults may quote one large value. */
function startOf(value: unknown, room: { left: number }): unknown {
  room.left -= typeof value === 'string' ? value.length + 1 : 1;
  if (typeof value === 'string') return value.slice(0, MAX_ECHO_LENGTH);
  if (Array.isArray(value))
    return value.slice(0, MAX_ECHO_LENGTH).flatMap((item) => (room.left < 0 ? [] : [startOf(item, room)]));
  if (!isPlainObject(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
  const start: Record<string, unknown> = {};
  for (const key in value) {
    if (room.left < 0) break;
    if (value[key] !== undefined) setOwn(start, key.slice(0, MAX_ECHO_LENGTH), startOf(value[key], room));
  }
  return start;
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
  notFound: (field: string, value: unknown, detail = '') =>
    make('FieldValueNotFound', field, 'Not found', show(value), detail),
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

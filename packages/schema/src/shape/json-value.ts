export type JsonObject = Record<string, unknown>;

export function isEmpty(object: object): boolean {
  if (Array.isArray(object)) return object.length === 0;
  for (const _ in object) return false;
  return true;
}

/** The JSON type of a value, as error messages name it. */
export function typeName(value: unknown): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  return typeof value === 'bigint' ? 'number' : typeof value;
}

const MAX_PATH = 500;

/** Steps into a value as `spec.containers[0].name`. It is for messages, so a long one is cut short. */
export function formatPath(steps: readonly (string | number)[]): string {
  let path = '';
  for (const [index, step] of steps.entries()) {
    path += typeof step === 'number' ? `[${step}]` : `${index ? '.' : ''}${step.slice(0, MAX_PATH + 1)}`;
    if (path.length > MAX_PATH) return `${path.slice(0, MAX_PATH)}…`;
  }
  return path;
}

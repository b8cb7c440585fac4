export type JsonObject = Record<string, unknown>;

export function isEmpty(object: object): boolean {
  for (const _ in object) return false;
  return true;
}

/** The JSON type of a value, as error messages name it. */
export function typeName(value: unknown): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  return typeof value === 'bigint' ? 'number' : typeof value;
}

/** Steps into a value as `spec.containers[0].name`. */
export function formatPath(steps: readonly (string | number)[]): string {
  return steps.map((step, index) => (typeof step === 'number' ? `[${step}]` : index ? `.${step}` : step)).join('');
}

// Reading the files that say what to protect. A setting that is not understood must stop the start: passing over it
// would leave something unprotected without a word. No error quotes a value that could be a key.
import { isPlainObject } from '@coracle/api';
import { schemaTable } from '@coracle/api/schema';

/** `path` says where the value is, for errors: `rules[0].verbs`. */
export type Reader<T> = (value: unknown, path: string) => T;

/** The one document of a YAML or JSON file. Loads the parser only now, since most servers have no such file. */
export async function parseSettings(source: string): Promise<unknown> {
  const { readYaml, YamlError } = await import('@coracle/api/yaml');
  try {
    const documents = [...readYaml(source, { strict: true })];
    if (documents.length !== 1) throw new Error(`expected one YAML document, but found ${documents.length}`);
    return documents[0]?.value;
  } catch (error) {
    throw error instanceof YamlError ? new Error(`it is not valid YAML at ${error.message}`) : error;
  }
}

export function refuse(path: string, why: string): never {
  throw new Error(`${path}: ${why}`);
}

export const text: Reader<string> = (value, path) =>
  typeof value === 'string' ? value : refuse(path, 'expected a string');

export const boolean: Reader<boolean> = (value, path) =>
  typeof value === 'boolean' ? value : refuse(path, 'expected true or false');

export function oneOf<const T extends string>(choices: readonly T[]): Reader<T> {
  return (value, path) =>
    choices.find((choice) => choice === value) ?? refuse(path, `expected one of ${choices.join(', ')}`);
}

/** A list may be left out. A key with nothing after it is a slip, since an empty list often means "all". */
export function list<T>(value: unknown, path: string, read: Reader<T>): T[] {
  if (value === undefined) return [];
  return Array.isArray(value)
    ? value.map((item, index) => read(item, `${path}[${index}]`))
    : refuse(path, 'expected a list');
}

export function filledList<T>(value: unknown, path: string, read: Reader<T>): T[] {
  const items = list(value, path, read);
  return items.length > 0 ? items : refuse(path, 'expected a list of at least one item');
}

/** `known` has the names of its fields, with spaces between. */
export function record(value: unknown, path: string, known: string): Record<string, unknown> {
  if (!isPlainObject(value)) return refuse(path, 'expected a mapping');
  const fields = known.split(' ');
  const unknown = Object.keys(value).find((field) => !fields.includes(field));
  if (unknown === undefined) return value;
  // Without a space after its colon, a field runs into its value.
  const name = /^[A-Za-z]{0,20}/.exec(unknown)?.[0];
  return refuse(path, `unknown field "${name}${name === unknown ? '' : '…'}"; it may have ${fields.join(', ')}`);
}

const builtInNames = (group: string) =>
  schemaTable.resources.filter((resource) => resource.group === group).map(({ name }) => name);

/** Why no API group can have this name. Any that has a dot may be defined later. */
export function groupFault(group: string): string | undefined {
  if (builtInNames(group).length > 0) return undefined;
  const isCustom = /^[a-z\d-]+(\.[a-z\d-]+)+$/.test(group) && !/^v\d+((alpha|beta)\d+)?\./.test(group);
  return isCustom ? undefined : `there is no API group "${group}"; the core group is "", and none has a version`;
}

/** Why the group cannot have this `plural` or `plural/subresource`. */
export function resourceFault(group: string, name: string): string | undefined {
  const known = builtInNames(group);
  if (known.length > 0 ? known.includes(name) : /^[a-z][a-z\d-]*(\/[a-z][a-z\d-]*)?$/.test(name)) return undefined;
  const where = group ? `the API group "${group}"` : 'the core API group';
  return `${where} has no resource "${name}"; use the plural and group that "kubectl api-resources" shows`;
}

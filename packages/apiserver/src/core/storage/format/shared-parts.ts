// The pods of one template have the same spec and the same managed fields, which are most of their bytes. One frozen
// copy of each stands for them all, and knows its own JSON, so it is neither encoded nor decoded again.
import { BoundedMap, type KubeObject, type Pod, parseJson, stringifyJson } from '@coracle/api';

/** Characters of JSON. With the bound on their number, all parts together take a few megabytes at most. */
export const MAX_SHARED_LENGTH = 12 * 1024;
const MAX_SHARED_PARTS = 128;

const partsByJson = new BoundedMap<string, object>(MAX_SHARED_PARTS);
const jsonOfParts = new WeakMap<object, string>();

/** A frozen equal of `part`, which must be canonical and is frozen itself if it is the first. Nothing for a large one. */
export function share<T extends object>(part: T): T | undefined {
  const json = stringifyJson(part);
  if (json.length > MAX_SHARED_LENGTH) return undefined;
  // Equal JSON means an equal value.
  const known = partsByJson.get(json) as T | undefined;
  if (known) return known;
  freeze(part);
  partsByJson.set(json, part);
  jsonOfParts.set(part, json);
  return part;
}

function freeze(value: unknown): void {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return;
  for (const member of Object.values(Object.freeze(value))) freeze(member);
}

/** A zero holds the place of a shared part. Quotes in a string are escaped, and no map of these objects holds numbers. */
const [FIELDS, SPEC] = ['"fieldsV1":', '"spec":'];

function filledIn(json: string, key: string, part: string): string {
  const at = json.indexOf(`${key}0`) + key.length;
  return json.slice(0, at) + part + json.slice(at + 1);
}

/** As `stringifyJson`, for an object's metadata. */
export function stringifyMetadata(metadata: Partial<KubeObject['metadata']>): string {
  const entry = metadata.managedFields?.length === 1 ? metadata.managedFields[0] : undefined;
  const fields = entry?.fieldsV1 && jsonOfParts.get(entry.fieldsV1);
  if (!fields) return stringifyJson(metadata);
  return filledIn(stringifyJson({ ...metadata, managedFields: [{ ...entry, fieldsV1: 0 }] }), FIELDS, fields);
}

/** As `stringifyJson`, for what follows an object's metadata. */
export function stringifyRest(rest: { spec?: object }): string {
  const spec = rest.spec && jsonOfParts.get(rest.spec);
  return spec ? filledIn(stringifyJson({ ...rest, spec: 0 }), SPEC, spec) : stringifyJson(rest);
}

/** A stored pod, if both of its parts are shared ones. They must not be changed, and the rest is a fresh copy. */
export function decodeWithSharedParts(bytes: Buffer): Pod | undefined {
  if (bytes.length > 3 * MAX_SHARED_LENGTH) return undefined;
  const json = bytes.toString();
  const between = `}]},${SPEC}`;
  // These are guesses, which only a text that is found among the shared parts bears out.
  const fieldsStart = json.indexOf(`${FIELDS}{`) + FIELDS.length;
  const fieldsEnd = json.indexOf(between, fieldsStart);
  const specEnd = json.lastIndexOf(',"status":{');
  const fieldsV1 = fieldsEnd > 0 && partsByJson.get(json.slice(fieldsStart, fieldsEnd));
  const spec = fieldsV1 && partsByJson.get(json.slice(fieldsEnd + between.length, specEnd));
  if (!spec) return undefined;
  // Only valid objects are stored.
  const pod = parseJson(`${json.slice(0, fieldsStart)}0${between}0${json.slice(specEnd)}`) as Pod;
  Object.assign(pod.metadata.managedFields?.at(-1) ?? {}, { fieldsV1 });
  return Object.assign(pod, { spec });
}

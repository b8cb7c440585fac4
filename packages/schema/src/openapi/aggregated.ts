// An aggregated server's kinds, for version 2. That is one document for the whole cluster, and kubectl refuses all of it
// for one malformed schema. So each is built anew, and a part that makes no sense becomes "any value".
import { getOwn, isPlainObject, splitApiVersion } from '@coracle/api';
import type { JsonObject } from '../shape/json-value.ts';
import { isDue, type Steps } from '../shape/steps.ts';
import { referenceTo } from './schemas.ts';

const KINDS = 'x-kubernetes-group-version-kind';
const REFERENCE = '#/definitions/';
const SCALAR_TYPES: readonly unknown[] = ['string', 'integer', 'number', 'boolean'];
const TEXTS = [
  'description',
  'format',
  'x-kubernetes-patch-strategy',
  'x-kubernetes-patch-merge-key',
  'x-kubernetes-list-type',
  'x-kubernetes-map-type',
];
const LISTS_OF_TEXT = ['required', 'x-kubernetes-list-map-keys'];

const isText = (value: unknown) => typeof value === 'string';
const objectOrEmpty = (value: unknown): JsonObject => (isPlainObject(value) ? value : {});

/**
 * Of a server's own document, the definitions of the kinds in `apiVersion` and of what they use. Names that are
 * `taken`, such as ObjectMeta's, are left out: they mean the definition that the cluster has already.
 */
export function* aggregatedDefinitions(
  document: unknown,
  apiVersion: string,
  taken: ReadonlySet<string>,
): Steps<JsonObject> {
  const offered = objectOrEmpty(objectOrEmpty(document).definitions);
  const wanted = new Set(Object.keys(offered).filter((name) => kindsIn(offered[name], apiVersion).length > 0));
  const refer = (name: string) => {
    if (!taken.has(name) && getOwn(offered, name) === undefined) return {};
    wanted.add(name);
    return referenceTo(name, 2);
  };

  const definitions: JsonObject = {};
  // The loop also reaches the names that `refer` adds meanwhile.
  for (const name of wanted) {
    if (taken.has(name)) continue;
    const kinds = kindsIn(offered[name], apiVersion);
    definitions[name] = { ...(yield* rebuilt(offered[name], refer)), [KINDS]: kinds.length > 0 ? kinds : undefined };
  }
  return definitions;
}

/** A server may not speak for the kinds of another group or version. */
function kindsIn(schema: unknown, apiVersion: string): JsonObject[] {
  const { group, version } = splitApiVersion(apiVersion);
  const claimed = objectOrEmpty(schema)[KINDS];
  return (Array.isArray(claimed) ? claimed : [])
    .map(objectOrEmpty)
    .filter((each) => each.group === group && each.version === version && isText(each.kind))
    .map(({ kind }) => ({ group, version, kind }));
}

type Refer = (name: string) => JsonObject;

function* rebuilt(given: unknown, refer: Refer): Steps<JsonObject> {
  if (isDue(10)) yield;
  const source = objectOrEmpty(given);
  const schema = yield* structureOf(source, refer);
  for (const key of TEXTS) if (isText(source[key])) schema[key] = source[key];
  for (const key of LISTS_OF_TEXT) if (Array.isArray(source[key])) schema[key] = source[key].filter(isText);
  return schema;
}

function* structureOf(source: JsonObject, refer: Refer): Steps<JsonObject> {
  const { $ref, type, items, properties, additionalProperties } = source;
  if (isText($ref)) return $ref.startsWith(REFERENCE) ? refer($ref.slice(REFERENCE.length)) : {};
  if (SCALAR_TYPES.includes(type)) return { type };
  if (type === 'array') return { type, items: yield* rebuilt(items, refer) };
  if (isPlainObject(properties)) {
    const fields: JsonObject = {};
    for (const [name, each] of Object.entries(properties)) fields[name] = yield* rebuilt(each, refer);
    return { type: 'object', properties: fields };
  }
  if (type !== 'object') return {};
  if (!isPlainObject(additionalProperties)) return { type };
  return { type, additionalProperties: yield* rebuilt(additionalProperties, refer) };
}

// The markers that say how a list or a map merges must fit what they mark.
import { type FieldError, fieldError, getOwn, stringifyJson } from '@coracle/api';
import { itemsOf } from '@coracle/cel';
import type { Schema } from './walk.ts';

/** `managedFields` spells out an item's keys, with their defaults, for each item. */
const MAX_LIST_KEYS = 16;
const MAX_KEY_DEFAULT_LENGTH = 256;

type Errors = Iterable<FieldError>;

export function* mergeErrors(schema: Schema, path: string): Errors {
  const markers = [
    { marker: 'x-kubernetes-list-type', type: 'array', allowed: ['atomic', 'set', 'map'] },
    { marker: 'x-kubernetes-map-type', type: 'object', allowed: ['atomic', 'granular'] },
  ] as const;
  for (const { marker, type, allowed } of markers) {
    const value = schema[marker];
    if (value === undefined) continue;
    if (!allowed.some((each) => each === value)) yield fieldError.notSupported(`${path}.${marker}`, value, allowed);
    if (schema.type !== type) {
      yield fieldError.invalid(`${path}.type`, schema.type, `must be ${type} if ${marker} is specified`);
    }
  }
  const { 'x-kubernetes-list-type': listType, 'x-kubernetes-list-map-keys': keys } = schema;
  const items = itemsOf(schema) ?? {};
  if (items.nullable && (listType === 'set' || listType === 'map')) {
    yield fieldError.forbidden(
      `${path}.items.nullable`,
      `cannot be nullable when x-kubernetes-list-type is ${listType}`,
    );
  }
  if (listType === 'set') yield* setItemErrors(items, `${path}.items`);
  if (listType === 'map') yield* listKeyErrors(keys ?? [], items, path);
  else if (keys) {
    const [at, detail] = [`${path}.x-kubernetes-list-type`, 'must be map if x-kubernetes-list-map-keys is non-empty'];
    yield listType ? fieldError.invalid(at, listType, detail) : fieldError.required(at, detail);
  }
}

function* setItemErrors(items: Schema, path: string): Errors {
  const { 'x-kubernetes-map-type': mapType, 'x-kubernetes-list-type': listType = 'atomic' } = items;
  const detail = 'must be atomic as item of a list with x-kubernetes-list-type=set';
  if (items.type === 'object' && mapType !== 'atomic')
    yield fieldError.invalid(`${path}.x-kubernetes-map-type`, mapType, detail);
  if (listType !== 'atomic') yield fieldError.invalid(`${path}.x-kubernetes-list-type`, listType, detail);
}

function* listKeyErrors(keys: string[], items: Schema, path: string): Errors {
  const keysPath = `${path}.x-kubernetes-list-map-keys`;
  if (keys.length === 0) yield fieldError.required(keysPath, 'must not be empty if x-kubernetes-list-type is map');
  if (items.type !== 'object') {
    yield fieldError.invalid(
      `${path}.items.type`,
      items.type,
      "must be object if parent array's x-kubernetes-list-type is map",
    );
    return;
  }
  if (keys.length > MAX_LIST_KEYS) return yield fieldError.tooMany(keysPath, keys.length, MAX_LIST_KEYS);
  const defaults = keys.flatMap((key) => getOwn(items.properties, key)?.default ?? []);
  if (stringifyJson(defaults).length > MAX_KEY_DEFAULT_LENGTH) {
    yield fieldError.invalid(
      keysPath,
      keys,
      `the defaults of these keys must fit in ${MAX_KEY_DEFAULT_LENGTH} characters`,
    );
  }
  if (new Set(keys).size < keys.length) yield fieldError.invalid(keysPath, keys, 'must not contain duplicate entries');
  for (const key of keys) {
    const property = getOwn(items.properties, key);
    const at = `${path}.items.properties[${key}]`;
    if (!property) yield fieldError.invalid(keysPath, keys, 'entries must all be names of item properties');
    else if (property.type === 'object' || property.type === 'array') {
      yield fieldError.invalid(
        `${at}.type`,
        property.type,
        "must be a scalar type if parent array's x-kubernetes-list-type is map",
      );
    } else if (property.nullable) {
      yield fieldError.forbidden(
        `${at}.nullable`,
        'this property is in x-kubernetes-list-map-keys, so it cannot be nullable',
      );
    } else if (property.default === undefined && !items.required?.includes(key)) {
      const detail =
        'this property is in x-kubernetes-list-map-keys, so it must have a default or be a required property';
      yield fieldError.required(`${at}.default`, detail);
    }
  }
}

// A custom kind's schema, as it is published.
import { isPlainObject } from '@coracle/api';
import { objectFields } from '../descriptions/index.ts';
import type { JsonObject } from '../shape/json-value.ts';
import { OBJECT_META } from '../shape/shape.ts';
import { isDue, type Steps } from '../shape/steps.ts';
import { extensible, type OpenApiVersion, referenceTo } from './schemas.ts';

const PRESERVES = 'x-kubernetes-preserve-unknown-fields';

/** Adds the fields that every object has. The result refers to ObjectMeta, which the document must hold. */
export function* publishedSchema(schema: JsonObject, version: OpenApiVersion): Steps<JsonObject> {
  if (version === 2 && schema[PRESERVES]) return { type: 'object' };
  return asObject(yield* publish(schema, version), version);
}

function* publish(given: JsonObject, version: OpenApiVersion): Steps<JsonObject> {
  if (isDue(10)) yield;
  const schema = version === 2 ? loosened(given) : { ...given };
  for (const key of ['items', 'additionalProperties']) {
    if (isPlainObject(schema[key])) schema[key] = yield* publish(schema[key], version);
  }
  if (isPlainObject(schema.properties)) {
    const properties: JsonObject = {};
    for (const [name, each] of Object.entries(schema.properties)) {
      if (isPlainObject(each)) properties[name] = yield* publish(each, version);
    }
    schema.properties = properties;
  }
  if (!schema['x-kubernetes-embedded-resource'] || !schema.type) return schema;
  return { ...asObject(schema, version), required: [...new Set([...requiredIn(schema), 'kind', 'apiVersion'])] };
}

const requiredIn = ({ required }: JsonObject): string[] => (Array.isArray(required) ? required : []);

function asObject(schema: JsonObject, version: OpenApiVersion): JsonObject {
  const { apiVersion, kind, metadata } = objectFields;
  const properties = {
    ...(isPlainObject(schema.properties) && schema.properties),
    apiVersion: { description: apiVersion, type: 'string' },
    kind: { description: kind, type: 'string' },
    metadata: { description: metadata, ...extensible(referenceTo(OBJECT_META, version), version) },
  };
  return { ...schema, type: 'object', properties };
}

/**
 * kubectl checks a file against version 2 before it sends it. So where that version cannot say all that is allowed,
 * such as `null` or unknown fields, it must say nothing.
 */
function loosened(given: JsonObject): JsonObject {
  const { allOf, anyOf, oneOf, not, nullable, default: _, ...schema } = given;
  if (nullable || schema[PRESERVES]) {
    const { type, items, properties, required, ...rest } = schema;
    return nullable || type === 'object' || type === 'array' ? rest : { ...rest, type };
  }
  const properties = isPlainObject(schema.properties) ? schema.properties : {};
  const isNullable = (each: unknown) => isPlainObject(each) && each.nullable === true;
  const required = requiredIn(schema).filter((name) => !isNullable(properties[name] ?? schema.additionalProperties));
  return { ...schema, required: required.length > 0 ? required : undefined };
}

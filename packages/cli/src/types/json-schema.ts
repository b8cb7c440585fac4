// A CRD's schema is JSON Schema with other rules: an unknown field is pruned, a default is filled in, and extensions
// stand for unions. This writes the plain schema of what the API server answers. It is built afresh from the keywords
// that decide a type, so the generator never sees one that would make it read a file or copy text into code.
import { isPlainObject, stringifyJson } from '@coracle/api';
import type { JSONSchema } from 'json-schema-to-typescript';

type Props = Record<string, unknown>;

const MAX_DEPTH = 64;
const MAX_SHOWN_DEFAULT = 200;

/** As in the built-in types: these rise by one from zero, and so never leave the range of a `number`. */
const COUNTER = /\.(generation|observedGeneration)$/;

/** `path` names the schema in errors. */
export function toJsonSchema(props: unknown, path: string, depth = 0): JSONSchema {
  if (!isPlainObject(props)) throw new Error(`${path} must be a schema, such as { type: string }`);
  if (depth > MAX_DEPTH) throw new Error(`${path} is nested more than ${MAX_DEPTH} levels deep`);
  if (props.$ref !== undefined) throw new Error(`${path} has a $ref, which Kubernetes does not allow in a CRD`);
  const shape = shapeOf(props, path, depth);
  const description = describe(props);
  return {
    ...(props.nullable === true ? { anyOf: [shape, { type: 'null' }] } : shape),
    ...(description && { description }),
  };
}

/** `allOf`, `anyOf`, `oneOf` and `not` may only narrow values in a CRD, and add no field or type. */
function shapeOf(props: Props, path: string, depth: number): JSONSchema {
  const literals = Array.isArray(props.enum) ? props.enum.filter((value) => value !== null) : [];
  if (literals.length > 0 && literals.every(isLiteral)) return { anyOf: literals.map((value) => ({ enum: [value] })) };
  if (props['x-kubernetes-int-or-string'] === true) return { anyOf: [{ type: 'number' }, { type: 'string' }] };

  switch (props.type ?? '') {
    case 'string':
      return { type: 'string' };
    case 'boolean':
      return { type: 'boolean' };
    case 'number':
      return { type: 'number' };
    case 'integer':
      return props.format === 'int64' && !COUNTER.test(path) ? { tsType: 'coracle.Int64' } : { type: 'number' };
    case 'array': {
      // An array's items keep their unknown fields if the array says so.
      const items =
        keepsUnknown(props) && isPlainObject(props.items) ? { ...props.items, [PRESERVE]: true } : props.items;
      return { type: 'array', items: toJsonSchema(items, `${path}.items`, depth + 1) };
    }
    case 'object':
      return objectOf(props, path, depth);
    case '':
      if (keepsUnknown(props)) return { tsType: 'unknown' };
      throw new Error(`${path} needs a type, or ${PRESERVE}: true`);
    default:
      throw new Error(`${path}.type must be array, boolean, integer, number, object or string`);
  }
}

const PRESERVE = 'x-kubernetes-preserve-unknown-fields';
const keepsUnknown = (props: Props) => props[PRESERVE] === true;

const isLiteral = (value: unknown): value is string | number | boolean =>
  ['string', 'number', 'boolean'].includes(typeof value);

function objectOf(props: Props, path: string, depth: number): JSONSchema {
  const declared = props.properties ?? {};
  const listed = props.required ?? [];
  if (!isPlainObject(declared)) throw new Error(`${path}.properties must be a map of schemas`);
  if (!Array.isArray(listed)) throw new Error(`${path}.required must be a list of names`);

  const fields = Object.entries(declared);
  const properties = Object.fromEntries(
    fields.map(([name, field]) => [name, toJsonSchema(field, `${path}.properties.${name}`, depth + 1)]),
  );
  const demanded = new Set(listed);
  const required = fields.filter(([name, field]) => demanded.has(name) || hasDefault(field)).map(([name]) => name);
  const isResource = props['x-kubernetes-embedded-resource'] === true;
  const additionalProperties = otherFields(props, path, depth);
  // TypeScript's `{}` would take anything, and the API server would keep none of it.
  if (fields.length === 0 && !isResource && !additionalProperties) return { tsType: '{ [k: string]: never }' };

  const schema: JSONSchema = { type: 'object', properties, required, additionalProperties };
  return isResource ? asResource(schema, 'coracle.ObjectMeta', demanded.has('metadata')) : schema;
}

function otherFields(props: Props, path: string, depth: number): JSONSchema | false {
  const { additionalProperties } = props;
  if (isPlainObject(additionalProperties))
    return toJsonSchema(additionalProperties, `${path}.additionalProperties`, depth + 1);
  return (additionalProperties === true || keepsUnknown(props)) && { tsType: 'unknown' };
}

/** Every object has these three fields, whatever its schema says of them. */
export function asResource(schema: JSONSchema, metadataType: string, hasMetadata: boolean): JSONSchema {
  const own = { apiVersion: { tsType: 'string' }, kind: { tsType: 'string' }, metadata: { tsType: metadataType } };
  const required = Array.isArray(schema.required) ? schema.required : [];
  return {
    ...schema,
    // They come first, and outrank the schema's own.
    properties: { ...own, ...schema.properties, ...own },
    required: [...required, 'apiVersion', 'kind', ...(hasMetadata ? ['metadata'] : [])],
  };
}

const hasDefault = (props: unknown) => isPlainObject(props) && (props.default ?? undefined) !== undefined;

function describe(props: Props): string {
  const written = typeof props.description === 'string' ? props.description.trim() : '';
  const fallback = hasDefault(props) ? stringifyJson(props.default) : '';
  const parts = [written, fallback.length <= MAX_SHOWN_DEFAULT && fallback && `By default \`${fallback}\`.`];
  return parts
    .filter(Boolean)
    .join('\n\n')
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(/[^\P{Cc}\n\t]/gu, ' ')
    .replaceAll('*/', '*\\/')
    .replace(/@(?=ts-|internal\b|jsx)/g, '\\@');
}

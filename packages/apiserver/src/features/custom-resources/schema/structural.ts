// A schema is structural if it gives every value one type, outside `allOf`, `anyOf`, `oneOf` and `not`.
// Pruning, defaulting and merging can then follow it without weighing alternatives.
import { cloneJson, type FieldError, fieldError, getOwn, messageOf } from '@coracle/api';
import { checkpoint, exert, itemsOf } from '@coracle/cel';
import { Pattern } from '@coracle/cel/patterns';
import { MAX_STORED_BYTES, normalize } from '@coracle/schema';
import { applyDefaults, sizeOfDefault } from './defaults.ts';
import { mergeErrors } from './merge-markers.ts';
import { shapeOfSchema } from './shape.ts';
import { firstErrors, valueErrors } from './values.ts';
import { childSchemas, junctorsOf, type Schema } from './walk.ts';

const TYPES = ['array', 'boolean', 'integer', 'number', 'object', 'string'];
const UNSUPPORTED = ['id', '$schema', '$ref', 'patternProperties', 'dependencies', 'additionalItems', 'definitions'];
const STRUCTURAL_KEYWORDS = ['type', 'description', 'title', 'default', 'nullable', 'additionalProperties'];
const MAX_PATTERN_LENGTH = 10_000;

type Errors = Iterable<FieldError>;

export function* structuralErrors(root: Schema, path: string): Errors {
  if (root.type && root.type !== 'object')
    yield fieldError.invalid(`${path}.type`, root.type, 'must be object at the root');
  if (root.nullable) yield fieldError.forbidden(`${path}.nullable`, 'nullable cannot be true at the root');
  if (root.additionalProperties !== undefined) {
    yield fieldError.forbidden(`${path}.additionalProperties`, 'must not be used at the root');
  }
  const { type, description, properties = {}, ...constraints } = root.properties?.metadata ?? {};
  const isName = (key: string) => key === 'name' || key === 'generateName';
  if (Object.keys(constraints).length > 0 || !Object.keys(properties).every(isName)) {
    const detail = 'must not specify anything other than name and generateName, but metadata is implicitly specified';
    yield fieldError.forbidden(`${path}.properties[metadata]`, detail);
  }
  for (const [name, { default: fallback }] of Object.entries(properties)) {
    const at = `${path}.properties[metadata].properties[${name}].default`;
    if (fallback !== undefined) yield fieldError.forbidden(at, 'must not be set in top-level metadata');
  }
  yield* resourceFieldErrors(root, path);
  yield* nodeErrors(root, path);
}

function* resourceFieldErrors({ properties }: Schema, path: string): Errors {
  for (const [name, wanted] of Object.entries({ apiVersion: 'string', kind: 'string', metadata: 'object' })) {
    const { type } = properties?.[name] ?? { type: wanted };
    if (type !== wanted) yield fieldError.invalid(`${path}.properties[${name}].type`, type, `must be ${wanted}`);
  }
}

function nodeErrors(schema: Schema, path: string): Errors {
  const errors = firstErrors(errorsAtAndBelow(schema, path));
  // A default can only be judged by a sound schema.
  return errors.length > 0 ? errors : defaultErrors(schema, `${path}.default`);
}

function* errorsAtAndBelow(schema: Schema, path: string): Errors {
  yield* keywordErrors(schema, path);
  yield* typeErrors(schema, path);
  yield* mergeErrors(schema, path);
  for (const [branch, at] of junctorsOf(schema, path)) yield* branchErrors(branch, at, schema);
  for (const [child, at] of childSchemas(schema, path)) yield* nodeErrors(child, at);
}

function* keywordErrors(schema: Schema, path: string): Errors {
  checkpoint();
  for (const keyword of UNSUPPORTED) {
    if (keyword in schema) yield fieldError.forbidden(`${path}.${keyword}`, `${keyword} is not supported`);
  }
  if (schema.uniqueItems) {
    const detail = 'uniqueItems cannot be set to true since the runtime complexity becomes quadratic';
    yield fieldError.forbidden(`${path}.uniqueItems`, detail);
  }
  if (Array.isArray(schema.items)) {
    yield fieldError.forbidden(`${path}.items`, 'items must be a schema object and not an array');
  }
  if (schema.properties && schema.additionalProperties !== undefined && schema.additionalProperties !== true) {
    const detail = 'additionalProperties and properties are mutual exclusive';
    yield fieldError.forbidden(`${path}.additionalProperties`, detail);
  }
  try {
    if (schema.pattern && schema.pattern.length > MAX_PATTERN_LENGTH) {
      yield fieldError.tooLong(`${path}.pattern`, MAX_PATTERN_LENGTH);
    } else if (schema.pattern) Pattern.of(schema.pattern);
  } catch (error) {
    const detail = `must be a valid regular expression, but isn't: ${messageOf(error)}`;
    yield fieldError.invalid(`${path}.pattern`, schema.pattern, detail);
  }
}

function placeOf(path: string): string {
  if (path.endsWith('.items')) return 'for specified array items';
  return path.endsWith('.openAPIV3Schema') ? 'at the root' : 'for specified object fields';
}

function* typeErrors(schema: Schema, path: string): Errors {
  const { type, 'x-kubernetes-preserve-unknown-fields': preserves, 'x-kubernetes-int-or-string': intOrString } = schema;
  if (type && !TYPES.includes(type)) yield fieldError.notSupported(`${path}.type`, type, TYPES);
  if (!type && !preserves && !intOrString)
    yield fieldError.required(`${path}.type`, `must not be empty ${placeOf(path)}`);
  if (type === 'array' && !schema.items) yield fieldError.required(`${path}.items`, 'must be specified');
  if (preserves === false) {
    yield fieldError.invalid(`${path}.x-kubernetes-preserve-unknown-fields`, false, 'must be true or undefined');
  }
  if (preserves && intOrString) {
    const detail = 'must be false if x-kubernetes-int-or-string is true';
    yield fieldError.invalid(`${path}.x-kubernetes-preserve-unknown-fields`, true, detail);
  }
  if (!schema['x-kubernetes-embedded-resource']) return;
  yield* resourceFieldErrors(schema, path);
  const because = 'if x-kubernetes-embedded-resource is true';
  if (type !== 'object') yield fieldError.invalid(`${path}.type`, type, `must be object ${because}`);
  if (!preserves && !schema.properties) {
    const detail = `must not be empty ${because} without x-kubernetes-preserve-unknown-fields`;
    yield fieldError.required(`${path}.properties`, detail);
  }
}

/** A branch may only constrain values that `outside` has given a structure. */
function* branchErrors(branch: Schema, path: string, outside: Schema | undefined): Errors {
  yield* keywordErrors(branch, path);
  for (const keyword of Object.keys(branch)) {
    const spellsOutIntOrString = keyword === 'type' && outside?.['x-kubernetes-int-or-string'];
    if (!spellsOutIntOrString && (STRUCTURAL_KEYWORDS.includes(keyword) || keyword.startsWith('x-kubernetes-'))) {
      yield fieldError.forbidden(`${path}.${keyword}`, 'must be empty to be structural');
    }
  }
  for (const [inner, at] of junctorsOf(branch, path)) yield* branchErrors(inner, at, outside);
  for (const [key, inner] of Object.entries(branch.properties ?? {})) {
    yield* branchErrors(inner, `${path}.properties[${key}]`, getOwn(outside?.properties, key));
  }
  const items = itemsOf(branch);
  if (items) yield* branchErrors(items, `${path}.items`, outside && itemsOf(outside));
}

function* defaultErrors(schema: Schema, path: string): Errors {
  if (schema.default === undefined) return;
  if (sizeOfDefault(schema) > MAX_STORED_BYTES) {
    return yield fieldError.forbidden(
      path,
      `with the defaults within it, it takes more than ${MAX_STORED_BYTES} bytes`,
    );
  }
  exert(sizeOfDefault(schema) / 2);
  const holder = { value: cloneJson(schema.default) };
  const unknownFields: string[] = [];
  try {
    normalize(holder, shapeOfSchema({ properties: { value: schema } }), { unknownFields });
  } catch (error) {
    yield fieldError.invalid(path, schema.default, messageOf(error));
  }
  if (unknownFields.length > 0) yield fieldError.invalid(path, schema.default, 'must not have unknown fields');
  applyDefaults(holder.value, schema);
  yield* valueErrors({ schema, path, value: holder.value });
}

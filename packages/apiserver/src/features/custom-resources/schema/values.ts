// Checks a custom resource against the OpenAPI keywords of its schema.
import { type FieldError, fieldError, isPlainObject, type KubeObject, parseJson, stringifyJson } from '@coracle/api';
import { checkpoint, exert } from '@coracle/cel';
import { fitsFormat } from '@coracle/cel/formats';
import { checkEmbedded, Field } from '@coracle/kinds';
import { typeName } from '@coracle/schema';
import { Matcher } from './patterns.ts';
import { Changes, canonical } from './sameness.ts';
import { childPath, keysOf, type Place, partsOf, perSchema, type Schema } from './walk.ts';

const MAX_ERRORS = 100;
const MAX_SUPPORTED_SHOWN = 100;

/** Errors are found only as they are asked for, so this also ends the search. */
export function firstErrors(errors: Iterable<FieldError>, most = MAX_ERRORS): FieldError[] {
  const first: FieldError[] = [];
  for (const error of errors) if (first.push(error) >= most) break;
  return first;
}

/** What an update leaves unchanged passes, so that a stricter schema does not freeze the objects that exist. */
export function* valueErrors(place: Place, matcher = new Matcher(), changes = new Changes()): Iterable<FieldError> {
  checkpoint();
  const { schema, value, old } = place;
  if ((value === null && schema.nullable) || changes.isUnchanged(value, old)) return;
  const wanted = schema['x-kubernetes-int-or-string'] ? ['integer', 'string'] : schema.type ? [schema.type] : [];
  if (wanted.length > 0 && !wanted.some((type) => hasType(value, type))) {
    const actual = hasType(value, 'integer') ? 'integer' : typeName(value);
    yield notOfType(place.path, actual, wanted.join(','));
    return yield* enumErrors(place);
  }
  yield* keywordErrors(place, matcher);
  if (schema.allOf || schema.anyOf || schema.oneOf || schema.not) yield* junctorErrors(place, matcher, changes);
  if (typeof value === 'object') for (const part of partsOf(place)) yield* valueErrors(part, matcher, changes);
}

/** For a write to `status`. Kubernetes judges that part by itself, so its messages leave `status.` out of their paths. */
export function* statusErrors(root: Place): Iterable<FieldError> {
  const status = [...partsOf(root)].find(({ path }) => path === 'status');
  for (const error of status ? valueErrors({ ...status, path: '' }) : []) {
    yield { ...error, field: error.field === '<nil>' || error.field === '' ? 'status' : `status.${error.field}` };
  }
}

const enumOf = perSchema(({ enum: allowed = [] }) => ({
  texts: new Set(allowed.map(canonical)),
  shown: allowed.slice(0, MAX_SUPPORTED_SHOWN).map((each) => (typeof each === 'string' ? each : stringifyJson(each))),
}));

const requiredOf = perSchema(({ required = [], 'x-kubernetes-embedded-resource': isResource }) => [
  ...new Set([...required, ...(isResource ? ['apiVersion', 'kind'] : [])]),
]);

function hasType(value: unknown, type: string): boolean {
  return type === 'integer' ? typeof value === 'bigint' || Number.isSafeInteger(value) : typeName(value) === type;
}

function notOfType(path: string, shown: string, type: string): FieldError {
  return fieldError.typeInvalid(path, shown, `${path} in body must be of type ${type}: "${shown.slice(0, 100)}"`);
}

function invalidIn({ path, value }: Place, problem: string, shown = value): FieldError {
  return fieldError.invalid(path || '<nil>', shown, `${path} in body ${problem}`);
}

function* enumErrors({ schema, path, value }: Place): Iterable<FieldError> {
  if (schema.enum && !enumOf(schema).texts.has(canonical(value))) {
    yield fieldError.notSupported(path, value, enumOf(schema).shown);
  }
}

function* keywordErrors(place: Place, matcher: Matcher): Iterable<FieldError> {
  const { value } = place;
  yield* enumErrors(place);
  if (typeof value === 'string') yield* stringErrors(place, value, matcher);
  else if (typeof value === 'number' || typeof value === 'bigint') yield* numberErrors(place, value);
  else if (Array.isArray(value)) yield* listErrors(place, value);
  else if (isPlainObject(value)) yield* objectErrors(place, value);
}

function* stringErrors(place: Place, text: string, matcher: Matcher): Iterable<FieldError> {
  const { minLength, maxLength, pattern, format } = place.schema;
  exert(text.length / 10);
  const length = text.replace(/[\udc00-\udfff]/g, '').length;
  if (maxLength !== undefined && length > maxLength) yield fieldError.tooLong(place.path, Number(maxLength));
  else if (minLength !== undefined && length < minLength) {
    yield invalidIn(place, `should be at least ${minLength} chars long`);
  } else if (pattern) {
    const fault = matcher.faultIn(text, pattern);
    if (fault) yield invalidIn(place, fault);
  }
  if (format && !fitsFormat(text, format)) yield notOfType(place.path, text, format);
}

function* numberErrors(place: Place, value: number | bigint): Iterable<FieldError> {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = place.schema;
  if (minimum !== undefined && (exclusiveMinimum ? value <= minimum : value < minimum)) {
    yield invalidIn(place, `should be greater than ${exclusiveMinimum ? '' : 'or equal to '}${minimum}`);
  }
  if (maximum !== undefined && (exclusiveMaximum ? value >= maximum : value > maximum)) {
    yield invalidIn(place, `should be less than ${exclusiveMaximum ? '' : 'or equal to '}${maximum}`);
  }
  if (multipleOf && !isMultiple(value, multipleOf)) yield invalidIn(place, `should be a multiple of ${multipleOf}`);
}

function isMultiple(value: number | bigint, factor: number): boolean {
  if (hasType(value, 'integer') && Number.isInteger(factor)) return BigInt(value) % BigInt(factor) === 0n;
  const quotient = Number(value) / factor;
  return Math.abs(quotient - Math.round(quotient)) < 1e-9;
}

function* listErrors(place: Place, items: unknown[]): Iterable<FieldError> {
  const { schema, path } = place;
  const { minItems, maxItems, 'x-kubernetes-list-type': listType } = schema;
  if (maxItems !== undefined && items.length > maxItems) yield fieldError.tooMany(path, items.length, Number(maxItems));
  if (minItems !== undefined && items.length < minItems) {
    yield invalidIn(place, `should have at least ${minItems} items`, items.length);
  }
  if (listType !== 'set' && listType !== 'map') return;
  const timesSeen = new Map<string, number>();
  for (const [index, item] of items.entries()) {
    const identity = listType === 'map' ? keysOf(item, schema) : item;
    const text = canonical(identity);
    const times = timesSeen.get(text) ?? 0;
    // Each is reported once, with its keys in order.
    if (times === 1) yield fieldError.duplicate(`${path}[${index}]`, parseJson(text));
    timesSeen.set(text, times + 1);
  }
}

function* objectErrors(place: Place, object: Record<string, unknown>): Iterable<FieldError> {
  const { schema, path } = place;
  const { minProperties, maxProperties } = schema;
  const count = Object.keys(object).length;
  if (maxProperties !== undefined && count > maxProperties)
    yield fieldError.tooMany(path, count, Number(maxProperties));
  if (minProperties !== undefined && count < minProperties) {
    yield invalidIn(place, `should have at least ${minProperties} properties`, count);
  }
  for (const key of requiredOf(schema))
    if (!Object.hasOwn(object, key)) yield fieldError.required(childPath(path, key));
  if (schema['x-kubernetes-embedded-resource'] && path) yield* embeddedErrors(object, path);
}

function embeddedErrors(object: object, path: string): FieldError[] {
  const errors: FieldError[] = [];
  // Pruning has given its `apiVersion`, `kind` and `metadata` their types.
  checkEmbedded(new Field(object as KubeObject, errors, undefined, path));
  return errors;
}

function* junctorErrors({ schema, path, value }: Place, matcher: Matcher, changes: Changes): Iterable<FieldError> {
  const errorsOf = (branch: Schema) => valueErrors({ schema: branch, path, value }, matcher, changes);
  const passes = (branch: Schema) => firstErrors(errorsOf(branch), 1).length === 0;
  const failure = (problem: string) => fieldError.invalid('<nil>', '', `"${path}" ${problem}`);
  for (const branch of schema.allOf ?? []) yield* errorsOf(branch);
  for (const junctor of ['anyOf', 'oneOf'] as const) {
    const branches = schema[junctor];
    if (!branches) continue;
    const passing = junctor === 'anyOf' ? Number(branches.some(passes)) : branches.filter(passes).length;
    if (passing === 1) continue;
    yield failure(`must validate ${junctor === 'anyOf' ? 'at least one' : 'one and only one'} schema (${junctor})`);
    // The first alternative serves as a hint of what would pass.
    if (passing === 0 && branches[0]) yield* errorsOf(branches[0]);
  }
  if (schema.not && passes(schema.not)) yield failure('must not validate the schema (not)');
}

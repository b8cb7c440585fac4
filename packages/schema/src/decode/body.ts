import { ApiError, badRequest, isPlainObject, type KubeObject, unsupportedMediaType } from '@coracle/api';
import { clientLimits, Growth } from '../shape/growth.ts';
import { type JsonObject, typeName } from '../shape/json-value.ts';
import { normalizeInSteps } from '../shape/normalize.ts';
import type { Shape } from '../shape/shape.ts';
import { paced } from '../shape/steps.ts';
import { type FieldValidation, reportFields, unknownField } from './field-validation.ts';
import { findFaultyFields, type Parsed, readJson } from './json.ts';
import { type ParseOptions, parseProtobuf, parseYamlOrJson } from './parse.ts';
import { PROTOBUF_TYPE } from './protobuf.ts';

export interface DecodeOptions extends FieldValidation, ParseOptions {}

const JSON_TYPE = 'application/json';
const YAML_TYPE = 'application/yaml';

/** Reads a JSON, YAML or protobuf body into a canonical object of the given shape. */
export async function decodeBody<T extends object = KubeObject>(
  body: Buffer,
  contentType: string | undefined,
  shape: Shape,
  options: DecodeOptions,
): Promise<T> {
  const type = mediaType(contentType) || JSON_TYPE;
  const { value, duplicates } = await parseBody(body, type, shape, options);
  const object = expectObject(value);
  try {
    const unknownFields: string[] = [];
    const growth = new Growth(clientLimits);
    const canonical = await paced(normalizeInSteps(object, shape, { unknownFields, growth }), options.pace);
    // A body of empty items is many times larger once they are filled in.
    options.pace.expectLongWork(growth.bytes);
    const isMixed = type === JSON_TYPE && duplicates.length > 0 && unknownFields.length > 0;
    const problems = isMixed
      ? await paced(findFaultyFields(body.toString(), unknownFields), options.pace)
      : [...duplicates, ...unknownFields.map(unknownField)];
    reportFields(problems, options);
    // This is the edge: the shape has just vouched for the type.
    return canonical as T;
  } catch (error) {
    const { kind, apiVersion } = object;
    if (!(error instanceof ApiError) || error.code !== 400) throw error;
    if (typeof kind !== 'string' || typeof apiVersion !== 'string') throw error;
    const version = apiVersion.slice(apiVersion.indexOf('/') + 1);
    throw badRequest(`${kind} in version "${version}" cannot be handled as a ${kind}: ${error.message}`);
  }
}

function parseBody(body: Buffer, type: string, shape: Shape, options: ParseOptions): Promise<Parsed> {
  if (type === JSON_TYPE) return paced(readJson(body.toString()), options.pace);
  if (type === YAML_TYPE) return parseYamlOrJson(body, options);
  if (shape.type !== 'struct') throw unknownFormat([JSON_TYPE, YAML_TYPE]);
  if (type === PROTOBUF_TYPE) return parseProtobuf(body, shape, options);
  throw unknownFormat([JSON_TYPE, YAML_TYPE, PROTOBUF_TYPE]);
}

export function mediaType(contentType = ''): string {
  return (contentType.split(';', 1)[0] ?? '').trim().toLowerCase();
}

export function expectObject(value: unknown): JsonObject {
  if (!isPlainObject(value)) throw badRequest(`the body must be an object, not ${typeName(value)}`);
  return value;
}

export function unknownFormat(accepted: readonly string[]): ApiError {
  return unsupportedMediaType(
    `the body of the request was in an unknown format - accepted media types include: ${accepted.join(', ')}`,
  );
}

// OpenAPI v2 in the protobuf form of github.com/google/gnostic, which is the only one that client-go asks for.
import { isPlainObject, stringifyJson } from '@coracle/api';
import protobuf from 'protobufjs/minimal.js';
import type { JsonObject } from '../shape/json-value.ts';

/** Writes a JSON value as the field of this number. */
type Field = (writer: protobuf.Writer, number: number, value: unknown) => void;

const tag = (writer: protobuf.Writer, number: number, wireType: number) => writer.uint32(number * 8 + wireType);

/** The library's own way writes half a surrogate pair as bytes for which Go refuses the whole document. */
const text: Field = (writer, number, value) => tag(writer, number, 2).bytes(Buffer.from(String(value)));
const flag: Field = (writer, number, value) => tag(writer, number, 0).bool(value === true);
const integer: Field = (writer, number, value) => tag(writer, number, 0).int64(Number(value));
const double: Field = (writer, number, value) => tag(writer, number, 1).double(Number(value));

function nest(writer: protobuf.Writer, number: number, writeContent: () => void): void {
  tag(writer, number, 2).fork();
  writeContent();
  writer.ldelim();
}

/** A message whose one field, of this number, takes the whole value. */
const wrapped =
  (inner: number, field: Field): Field =>
  (writer, number, value) =>
    nest(writer, number, () => field(writer, inner, value));

const repeated =
  (field: Field): Field =>
  (writer, number, value) => {
    for (const item of Array.isArray(value) ? value : []) field(writer, number, item);
  };

/** A map is a list of messages, each with a name and a value. */
const named =
  (field: Field): Field =>
  (writer, number, map) => {
    for (const [name, value] of Object.entries(isPlainObject(map) ? map : {})) {
      nest(writer, number, () => {
        text(writer, 1, name);
        field(writer, 2, value);
      });
    }
  };

/** JSON is YAML, once the characters that YAML does not take as they are have been escaped. */
const yaml = wrapped(2, (writer, number, value) => {
  const asEscape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  text(writer, number, stringifyJson(value).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, asEscape));
});

type Fields = Readonly<Record<string, readonly [number, Field]>>;

function writeFields(writer: protobuf.Writer, object: unknown, fields: Fields, extensions?: number): void {
  for (const [key, value] of Object.entries(isPlainObject(object) ? object : {})) {
    if (value === undefined) continue;
    const [number, field] = fields[key] ?? [];
    if (number) field?.(writer, number, value);
    else if (extensions && key.startsWith('x-')) named(yaml)(writer, extensions, { [key]: value });
  }
}

/** `extensions` is the number of the field that takes the keys which begin with `x-`. */
const message =
  (fields: Fields, extensions?: number): Field =>
  (writer, number, object) =>
    nest(writer, number, () => writeFields(writer, object, fields, extensions));

const schema: Field = (writer, number, object) => nest(writer, number, () => writeFields(writer, object, SCHEMA, 31));

const schemaOrFlag: Field = (writer, number, value) =>
  nest(writer, number, () => (isPlainObject(value) ? schema(writer, 1, value) : flag(writer, 2, value)));

const SCHEMA: Fields = {
  $ref: [1, text],
  format: [2, text],
  title: [3, text],
  description: [4, text],
  multipleOf: [6, double],
  maximum: [7, double],
  exclusiveMaximum: [8, flag],
  minimum: [9, double],
  exclusiveMinimum: [10, flag],
  maxLength: [11, integer],
  minLength: [12, integer],
  pattern: [13, text],
  maxItems: [14, integer],
  minItems: [15, integer],
  uniqueItems: [16, flag],
  maxProperties: [17, integer],
  minProperties: [18, integer],
  required: [19, repeated(text)],
  enum: [20, repeated(yaml)],
  additionalProperties: [21, schemaOrFlag],
  type: [22, wrapped(1, text)],
  items: [23, wrapped(1, schema)],
  properties: [25, wrapped(1, named(schema))],
  example: [30, yaml],
};

const PARAMETERS_BY_PLACE: Readonly<Record<string, Field>> = {
  body: wrapped(1, message({ name: [2, text], in: [3, text], required: [4, flag], schema: [5, schema] })),
  query: wrapped(2, wrapped(3, message({ in: [2, text], name: [4, text], type: [6, text] }))),
  path: wrapped(2, wrapped(4, message({ required: [1, flag], in: [2, text], name: [4, text], type: [5, text] }))),
};

const parameters = repeated(
  wrapped(
    1,
    (writer, number, each) => isPlainObject(each) && PARAMETERS_BY_PLACE[String(each.in)]?.(writer, number, each),
  ),
);

const response = wrapped(1, message({ description: [1, text], schema: [2, wrapped(1, schema)] }));
const operation = message(
  {
    produces: [6, repeated(text)],
    consumes: [7, repeated(text)],
    parameters: [8, parameters],
    responses: [9, wrapped(1, named(response))],
  },
  13,
);
const path = message({
  get: [2, operation],
  put: [3, operation],
  post: [4, operation],
  delete: [5, operation],
  patch: [8, operation],
  parameters: [9, parameters],
});

const DOCUMENT: Fields = {
  swagger: [1, text],
  info: [2, message({ title: [1, text], version: [2, text] })],
  paths: [8, wrapped(2, named(path))],
  definitions: [9, wrapped(1, named(schema))],
};

/** Protobuf merges messages that follow each other, so the parts of a document can be encoded one by one. */
export function encodeDocument(document: JsonObject): Uint8Array {
  const writer = protobuf.Writer.create();
  writeFields(writer, document, DOCUMENT);
  return writer.finish();
}

export type { Writer } from './apply/entries.ts';
export {
  applyConfiguration,
  fieldManagerOf,
  keepTimesIfUnchanged,
  recordUpdate,
} from './apply/managed-fields.ts';
export { lendEntries, returnEntries } from './apply/scale-entries.ts';
export { type DecodeOptions, decodeBody } from './decode/body.ts';
export { type Parsed, parseJsonText } from './decode/json.ts';
export { parseInPieces } from './decode/json-pieces.ts';
export type { Decoded, DecodingJob } from './decode/parse.ts';
export { decodeProtobuf, PROTOBUF_TYPE } from './decode/protobuf.ts';
export { encodeProtobuf, type WireType, watchFrameHead, wireTypeOf } from './encode/protobuf.ts';
export { applyJsonPatch } from './patch/json-patch.ts';
export { type Patch, parsePatch, patchTypeOf, patchTypesFor } from './patch/patch.ts';
export { type JsonObject, typeName } from './shape/json-value.ts';
export { MAX_STORED_BYTES, MAX_TEXT } from './shape/limits.ts';
export { normalize, normalizeInSteps } from './shape/normalize.ts';
export { isBase64, isTime } from './shape/scalars.ts';
export {
  type CustomShape,
  type FieldShape,
  freeForm,
  OBJECT_META,
  type Shape,
  shapeNamed,
  shapeOf,
  typeNameOf,
} from './shape/shape.ts';
export { atOnce, isDue, type Pace, paced, type Steps } from './shape/steps.ts';

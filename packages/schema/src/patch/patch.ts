import { ApiError, badRequest, type KubeObject } from '@coracle/api';
import { type DecodeOptions, expectObject, mediaType, unknownFormat } from '../decode/body.ts';
import { type FieldValidation, reportFields, unknownField } from '../decode/field-validation.ts';
import { readJson } from '../decode/json.ts';
import { parseYamlOrJson } from '../decode/parse.ts';
import { Growth, OverLimit } from '../shape/growth.ts';
import type { JsonObject } from '../shape/json-value.ts';
import { normalizeInSteps } from '../shape/normalize.ts';
import type { Shape } from '../shape/shape.ts';
import { paced, type Steps } from '../shape/steps.ts';
import { jsonPatchSteps } from './json-patch.ts';
import { mergePatchSteps } from './merge-patch.ts';
import { strategicMergeSteps } from './strategic-merge.ts';
import { unprocessable } from './unprocessable.ts';

export type Patch =
  { type: 'classic'; applyTo<T extends object>(live: T): Promise<T> } | { type: 'apply'; configuration: KubeObject };

const JSON_PATCH = 'application/json-patch+json';
const MERGE_PATCH = 'application/merge-patch+json';
const STRATEGIC_MERGE_PATCH = 'application/strategic-merge-patch+json';
const APPLY_PATCH = 'application/apply-patch+yaml';

/** Custom resources have no merge markers, and so no strategic merge patch. */
export function patchTypesFor(shape: Shape): string[] {
  return [JSON_PATCH, MERGE_PATCH, ...(shape.type === 'struct' ? [STRATEGIC_MERGE_PATCH] : []), APPLY_PATCH];
}

/** Refuses a type that objects of this shape do not take. */
export function patchTypeOf(contentType: string | undefined, shape: Shape): string {
  const type = mediaType(contentType);
  if (!patchTypesFor(shape).includes(type)) throw unknownFormat(patchTypesFor(shape));
  return type;
}

/** Reads a patch once. `applyTo` may then be called for each attempt to write; it leaves `live` as it is. */
export async function parsePatch(
  body: Buffer,
  contentType: string | undefined,
  shape: Shape,
  options: DecodeOptions,
): Promise<Patch> {
  const type = patchTypeOf(contentType, shape);
  if (type === APPLY_PATCH) return { type: 'apply', configuration: await parseConfiguration(body, shape, options) };
  const { value: patch, duplicates } = await paced(readJson(body.toString()), options.pace);
  const patched = (live: JsonObject): Steps<unknown> => {
    if (type === JSON_PATCH) return jsonPatchSteps(live, patch);
    if (type === MERGE_PATCH) return mergePatchSteps(live, expectObject(patch));
    return strategicMergeSteps(live, expectObject(patch), shape);
  };
  return {
    type: 'classic',
    async applyTo<T extends object>(live: T) {
      const result = await paced(patched(expectObject(live)), options.pace);
      // The shape vouches that the result is again an object of the live one's type.
      return (await paced(checkResult(result, live, shape, duplicates, options), options.pace)) as T;
    },
  };
}

/** The request was well formed, so whatever is wrong with its result is a 422. */
function* checkResult(
  result: unknown,
  live: object,
  shape: Shape,
  duplicates: string[],
  options: FieldValidation,
): Steps<object> {
  try {
    const { object, unknownFields } = yield* normalizeChanged(expectObject(result), live, shape);
    reportFields([...duplicates, ...unknownFields.map(unknownField)], options);
    return object;
  } catch (error) {
    throw error instanceof ApiError && error.code === 400 ? unprocessable(error.message) : error;
  }
}

/** An object that is stored beyond a limit may stay there, or nobody could take its finalizers off. */
function* normalizeChanged(changed: JsonObject, live: object, shape: Shape) {
  function* attempt(growth?: Growth) {
    const unknownFields: string[] = [];
    return { object: yield* normalizeInSteps(changed, shape, { unknownFields, growth }), unknownFields };
  }
  try {
    return yield* attempt();
  } catch (error) {
    if (!(error instanceof OverLimit)) throw error;
  }
  const before = new Growth();
  yield* normalizeInSteps(live, shape, { growth: before });
  return yield* attempt(new Growth(before.limitsOfChange));
}

/** An unknown field is always refused here: its sender would believe that it owns the field. */
async function parseConfiguration(body: Buffer, shape: Shape, options: DecodeOptions): Promise<KubeObject> {
  const { value, duplicates } = await parseYamlOrJson(body, options);
  reportFields(duplicates, options);
  const unknownFields: string[] = [];
  const configuration = await paced(
    normalizeInSteps(expectObject(value), shape, { unknownFields, partial: true }),
    options.pace,
  );
  if (unknownFields.length > 0) {
    const problems = unknownFields.map((path) => `.${path}: field not declared in schema`);
    throw badRequest(`failed to create typed patch object: ${problems.join(', ')}`);
  }
  if (!configuration.apiVersion || !configuration.kind) {
    throw badRequest('an apply configuration must have an apiVersion and a kind');
  }
  // The shape has vouched for the types of the fields that are there.
  return { ...configuration, metadata: configuration.metadata ?? {} } as KubeObject;
}

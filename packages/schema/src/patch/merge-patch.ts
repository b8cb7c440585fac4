import { getOwn, isPlainObject } from '@coracle/api';
import { isDue, type Steps, shallowCopy } from '../shape/steps.ts';

/** RFC 7386, but as in Kubernetes a null also drops a field inside a list. The result shares what the patch did not touch with `target`. */
export function* mergePatchSteps(target: unknown, patch: unknown): Steps<unknown> {
  if (Array.isArray(patch) && !isPlainObject(target)) {
    const items: unknown[] = [];
    for (const item of patch) {
      items.push(yield* mergePatchSteps(undefined, item));
      if (isDue()) yield;
    }
    return items;
  }
  if (!isPlainObject(patch)) return patch;
  const result = isPlainObject(target) ? yield* shallowCopy(target) : {};
  for (const key of Object.keys(patch)) {
    const value = patch[key];
    if (value === null) delete result[key];
    else result[key] = yield* mergePatchSteps(getOwn(result, key), value);
    if (isDue()) yield;
  }
  return result;
}

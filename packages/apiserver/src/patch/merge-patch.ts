import { getOwn, isPlainObject } from '@coracle/api';

/** RFC 7386. The result shares what the patch did not touch with `target`. */
export function applyMergePatch(target: unknown, patch: unknown): unknown {
  if (!isPlainObject(patch)) return patch;
  const result = isPlainObject(target) ? { ...target } : {};
  for (const key in patch) {
    const value = patch[key];
    if (value === null) delete result[key];
    else result[key] = applyMergePatch(getOwn(result, key), value);
  }
  return result;
}

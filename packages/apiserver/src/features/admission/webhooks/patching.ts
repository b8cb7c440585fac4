import { equalJson, isPlainObject, type KubeObject } from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import type { Pace } from '@coracle/schema';
import { applyJsonPatch, normalizeInSteps, paced, shapeOf } from '@coracle/schema';

const MAX_REPORTED_PATHS = 20;

/** The patched object, pruned and defaulted as if a client had sent it. Undefined if nothing changed. */
export async function applyWebhookPatch(
  object: KubeObject | null,
  kind: Kind,
  patch: unknown[],
  pace?: Pace,
): Promise<KubeObject | undefined> {
  if (!object) throw new Error('it attempted to modify the object, which is not supported for this operation');
  const result = applyJsonPatch(object, patch);
  if (!isSameObject(result, object)) throw new Error("its patch changes the object's apiVersion, kind or namespace");
  const patched = await paced(
    normalizeInSteps(result, kind.shape ?? shapeOf(kind.resource.apiVersion, kind.resource.kind)),
    pace,
  );
  await kind.defaults?.(patched, pace);
  return equalJson(patched, object) ? undefined : patched;
}

function isSameObject(patched: unknown, { apiVersion, kind, metadata }: KubeObject): patched is KubeObject {
  if (!isPlainObject(patched) || patched.apiVersion !== apiVersion || patched.kind !== kind) return false;
  return !metadata || (isPlainObject(patched.metadata) && patched.metadata.namespace === metadata.namespace);
}

/** What a JSON Patch writes to, as field paths: `/spec/containers/0` becomes `spec.containers[0]`. */
export function patchedPaths(patch: unknown[]): string[] {
  const pointers = patch.flatMap((step) => (isPlainObject(step) && step.op !== 'test' ? String(step.path) : []));
  return [...new Set(pointers)].slice(0, MAX_REPORTED_PATHS).map((pointer) => {
    const keys = pointer
      .split('/')
      .slice(1)
      .filter((key) => key !== '-');
    const steps = keys.map((key) =>
      /^[a-z]\w*$/i.test(key) ? `.${key}` : `[${key.replaceAll('~1', '/').replaceAll('~0', '~')}]`,
    );
    return steps.join('').replace(/^\./, '');
  });
}

import {
  type CustomResourceSubresourceScale,
  type FieldError,
  fieldError,
  getOwn,
  isPlainObject,
  type KubeObject,
} from '@coracle/api';
import type { ViewSubresource } from '@coracle/kinds';
import { type ScaleView, scaleKind } from '@coracle/kinds';
import { simplePathKeys, valueUnder } from './schema/json-path.ts';

function valueAt(object: KubeObject, path: string | undefined): unknown {
  return path ? valueUnder(object, simplePathKeys(path) ?? []) : undefined;
}

function withValue(holder: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  const object = isPlainObject(holder) ? holder : {};
  object[key] = withValue(getOwn(object, key), rest, value);
  return object;
}

const isCount = (value: unknown): value is number => typeof value === 'number' && value >= 0 && (value | 0) === value;

export function customScale(paths: CustomResourceSubresourceScale): ViewSubresource<KubeObject, ScaleView> {
  return {
    type: 'view',
    // The count is checked in the object, at the path that the definition gives.
    kind: { ...scaleKind, validate: undefined },
    path: simplePathKeys(paths.specReplicasPath) ?? [],
    read(object) {
      const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
      const [wanted, current] = [valueAt(object, paths.specReplicasPath), valueAt(object, paths.statusReplicasPath)];
      const selector = valueAt(object, paths.labelSelectorPath);
      return {
        kind: 'Scale',
        apiVersion: 'autoscaling/v1',
        metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
        spec: isCount(wanted) && wanted > 0 ? { replicas: wanted } : {},
        status: {
          replicas: isCount(current) ? current : 0,
          selector: typeof selector === 'string' ? selector : undefined,
        },
      };
    },
    write(object, scale) {
      withValue(object, simplePathKeys(paths.specReplicasPath) ?? [], scale.spec.replicas ?? 0);
    },
  };
}

/** Whatever the schema allows, the replica counts must fit a Scale. */
export function scaleErrors(object: KubeObject, paths: CustomResourceSubresourceScale): FieldError[] {
  const inCounts = [paths.specReplicasPath, paths.statusReplicasPath].flatMap((path) => {
    const value = valueAt(object, path);
    if (value === undefined || isCount(value)) return [];
    const isLarge = Number(value) >= 2 ** 31;
    return fieldError.invalid(
      path,
      value,
      `should be ${isLarge ? `less than or equal to ${2 ** 31 - 1}` : 'a non-negative integer'}`,
    );
  });
  const { labelSelectorPath = '' } = paths;
  const selector = valueAt(object, labelSelectorPath);
  if (selector === undefined || typeof selector === 'string') return inCounts;
  return [...inCounts, fieldError.invalid(labelSelectorPath, selector, 'should be a string')];
}

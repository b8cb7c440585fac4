import { formatSelector, type KubeObject, type LabelSelector, type Scale } from '@coracle/api';
import { validating } from '../validation/field.ts';
import { nonNegative } from '../validation/formats.ts';
import { count, table } from './columns.ts';
import type { Kind, ViewSubresource } from './kind.ts';

export type ScaleView = Scale & KubeObject;

export const scaleKind: Kind<ScaleView> = {
  resource: { apiVersion: 'autoscaling/v1', kind: 'Scale', plural: 'scale', namespaced: true },
  validate: validating((scale) => scale.at('spec').at('replicas').is(nonNegative)),
  columns: table(
    count('Desired', ({ spec }) => spec.replicas),
    count('Available', ({ status }) => status.replicas),
  ),
};

interface Scalable extends KubeObject {
  spec: { replicas?: number };
  status: { replicas?: number };
}

export function scaleSubresource<T extends Scalable>(
  selectorOf: (object: T) => LabelSelector,
): ViewSubresource<T, ScaleView> {
  return {
    type: 'view',
    kind: scaleKind,
    path: ['spec', 'replicas'],
    read(object) {
      const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
      return {
        kind: 'Scale',
        apiVersion: 'autoscaling/v1',
        metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
        spec: object.spec.replicas ? { replicas: object.spec.replicas } : {},
        status: { replicas: object.status.replicas ?? 0, selector: formatSelector(selectorOf(object)) },
      };
    },
    write(object, scale) {
      object.spec.replicas = scale.spec.replicas ?? 0;
    },
  };
}

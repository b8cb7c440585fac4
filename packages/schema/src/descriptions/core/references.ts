import type { Descriptions } from '../format.ts';

const name = 'Its `metadata.name`.';
const namespace = 'The namespace that it is in.';
const kind = 'What sort of object it is.';
const apiGroup = 'The API group of its kind. Leave it out for the core group.';

export const references: Descriptions = {
  ObjectReference: {
    _: 'Points to an object of any kind.',
    apiVersion: 'Its group and version, such as apps/v1.',
    kind,
    namespace,
    name,
    uid: 'Its `metadata.uid`, which tells it from a later object of the same name.',
    resourceVersion: 'The version that it had when this was written.',
    fieldPath: 'The part of it that is meant, such as spec.containers{web}.',
  },
  LocalObjectReference: { _: 'Points to an object in the same namespace, whose kind is understood.', name },
  SecretReference: { _: 'Points to a Secret in any namespace.', name, namespace },
  TypedLocalObjectReference: { _: 'Points to an object of any kind in the same namespace.', apiGroup, kind, name },
  TypedObjectReference: {
    _: 'Points to an object of any kind, which may be in another namespace.',
    apiGroup,
    kind,
    name,
    namespace: 'Alpha. Another namespace, in which a ReferenceGrant must allow this.',
  },
};

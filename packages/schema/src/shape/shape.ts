import { type FieldSchema, SCALARS, type Scalar, schemaTable } from '@coracle/api/schema';

/**
 * What a value may hold and how it merges: the schema table, or a custom resource's schema, linked
 * into a graph. Decoding, patching and server-side apply all walk a value beside its shape.
 */
export type Shape = ScalarShape | StructShape | MapShape | ListShape | CustomShape;

export interface ScalarShape {
  type: Scalar;
}

/** A built-in type, which behaves as its Go struct does. */
export interface StructShape {
  type: 'struct';
  /** Its key in the schema table. */
  name: string;
  fields: Map<string, FieldShape>;
  /** The fields that are printed even when they were left out. */
  alwaysPresent: FieldShape[];
  /** The fields that Go prints as `null` when they were left out. Coracle does not, but they can be owned all the same. */
  nullWhenAbsent: string[];
  atomic: boolean;
}

export interface MapShape {
  type: 'map';
  values: Shape;
  atomic: boolean;
  keepsEmpty?: boolean;
}

export interface ListShape {
  type: 'list';
  items: Shape;
  listType: 'atomic' | 'set' | 'map';
  /** The fields that identify an item, where `listType` is `map`. */
  keys: readonly string[];
  /** An empty one is not dropped, because validation tells it from a missing one. */
  keepsEmpty?: boolean;
}

/** Any part of a custom resource but a list. Wrong types pass, because validation reports them. */
export interface CustomShape {
  type: 'custom';
  /** An apply is held to this JSON type at once, also in a part that the write discards and so never validates. */
  appliedAs?: 'string' | 'number' | 'boolean' | 'object';
  fields: Map<string, FieldShape>;
  /** The shape of the keys that `fields` does not name. Without it they are pruned. */
  values?: Shape;
  /** It lies within a value that preserves unknown fields. An apply may then name any, though they are pruned here. */
  isWithinPreserved?: boolean;
  /** Whether a null among those values counts as absent. */
  dropsNullValues?: boolean;
  atomic: boolean;
}

export interface FieldShape
  extends Pick<FieldSchema, 'proto' | 'required' | 'plain' | 'always' | 'patchStrategy' | 'patchMergeKey'> {
  name: string;
  shape: Shape;
  /** Its place in the canonical key order. */
  position: number;
  default?: unknown;
  nullable?: boolean;
}

/** Data with no schema: objects merge key by key, and lists are replaced whole. */
export const freeForm: CustomShape = { type: 'custom', fields: new Map(), atomic: false };
freeForm.values = freeForm;

/** The shape of what an object of this shape holds under `key`. */
export function shapeAt(shape: Shape, key: string): Shape {
  if (shape.type === 'map') return shape.values;
  if (shape.type === 'struct') return shape.fields.get(key)?.shape ?? freeForm;
  if (shape.type === 'custom') return shape.fields.get(key)?.shape ?? shape.values ?? freeForm;
  return freeForm;
}

export function fieldAt(shape: Shape, key: string): FieldShape | undefined {
  return 'fields' in shape ? shape.fields.get(key) : undefined;
}

const shapes = new Map<string, Shape>(SCALARS.map((type) => [type, { type }]));

/** The shape of a type in the schema table, such as `io.k8s.api.core.v1.Pod`. */
export function shapeNamed(name: string): Shape {
  const known = shapes.get(name);
  if (known) return known;
  const schema = schemaTable.types[name];
  if (!schema) throw new Error(`the schema table has no type ${name}`);
  const nullWhenAbsent = Object.keys(schema.fields).filter((key) => isNullWhenAbsent(name, key, schema.fields[key]));
  const shape: StructShape = {
    type: 'struct',
    name,
    fields: new Map(),
    alwaysPresent: [],
    nullWhenAbsent,
    atomic: !!schema.atomic,
  };
  // Known before its fields are linked, because a type may contain itself.
  shapes.set(name, shape);
  for (const [key, facts] of Object.entries(schema.fields)) {
    const { proto, required, plain, always, patchStrategy, patchMergeKey } = facts;
    // One literal, so that all fields share a layout: every walk of every object reads them.
    shape.fields.set(key, {
      name: key,
      shape: shapeOfField(facts, KEPT_WHEN_EMPTY.includes(shortName(name, key))),
      position: shape.fields.size,
      default: facts.default,
      proto,
      required,
      plain,
      always,
      patchStrategy,
      patchMergeKey,
    });
  }
  shape.alwaysPresent = [...shape.fields.values()].filter((field) => field.always);
  return shape;
}

/** Optional lists and pointers that lack Go's `omitempty`. The table cannot tell them from the others. */
const ALWAYS_PRINTED = [
  'AllocatedDeviceStatus.conditions',
  'AzureFilePersistentVolumeSource.secretNamespace',
  'CapacityRequestPolicy.default',
  'ClusterRole.rules',
  'ContainerImage.names',
  'CSINodeDriver.topologyKeys',
  'DeviceClaim.requests',
  'EndpointSlice.ports',
  'HorizontalPodAutoscalerStatus.currentMetrics',
  'ProjectedVolumeSource.sources',
  'ResourcePolicyRule.namespaces',
  'ResourceSliceSpec.devices',
  'Role.rules',
  'TypedLocalObjectReference.apiGroup',
  'TypedObjectReference.apiGroup',
];

/** Validation tells an empty one of these from a missing one. */
const KEPT_WHEN_EMPTY = ['HPAScalingRules.policies', 'VolumeResourceRequirements.requests'];

const shortName = (typeName: string, key: string) => `${typeName.slice(typeName.lastIndexOf('.') + 1)}.${key}`;

function isNullWhenAbsent(typeName: string, key: string, field: FieldSchema | undefined): boolean {
  if (ALWAYS_PRINTED.includes(shortName(typeName, key))) return true;
  if (field?.collection) return field.required ?? false;
  return Boolean(field?.plain && field.type.endsWith('Time')) && key !== 'creationTimestamp';
}

function shapeOfField(field: FieldSchema, keepsEmpty: boolean): Shape {
  const element = shapeNamed(field.type);
  if (field.collection === 'map')
    return { type: 'map', values: element, atomic: field.mapType === 'atomic', keepsEmpty };
  if (field.collection !== 'list') {
    // A field may overrule its type, as a volume's `claimRef` does.
    return field.mapType && element.type === 'struct' ? { ...element, atomic: field.mapType === 'atomic' } : element;
  }
  const keys = field.listMapKeys ?? (field.patchMergeKey ? [field.patchMergeKey] : []);
  const merged = keys.length > 0 ? 'map' : 'set';
  const listType = field.listType ?? (field.patchStrategy?.includes('merge') ? merged : 'atomic');
  return { type: 'list', items: element, listType, keys, keepsEmpty };
}

const META_PACKAGE = 'io.k8s.apimachinery.pkg.apis.meta.v1';
export const OBJECT_META = `${META_PACKAGE}.ObjectMeta`;

const typeNames = new Map(
  Object.entries(schemaTable.types).flatMap(([name, { kinds = [] }]) => kinds.map((kind) => [kind, name] as const)),
);

/** The key of a built-in kind in the schema table. */
export function typeNameOf(apiVersion: string, kind: string): string | undefined {
  return typeNames.get(`${apiVersion.includes('/') ? '' : '/'}${apiVersion}/${kind}`);
}

/** The shape of a built-in kind. A kind that the table lacks is free-form. */
export function shapeOf(apiVersion: string, kind: string): Shape {
  // The machinery's own kinds, such as DeleteOptions, are also spelled as the core group's.
  const isMachinery = apiVersion === 'v1' || apiVersion === 'meta.k8s.io/v1';
  const name = typeNameOf(apiVersion, kind) ?? (isMachinery ? `${META_PACKAGE}.${kind}` : '');
  return name in schemaTable.types ? shapeNamed(name) : freeForm;
}

/** The shape of the schema table: the facts about every built-in type, and none of upstream's prose. */

/** Types with a JSON or protobuf form of their own. */
export const SCALARS = [
  'string',
  'boolean',
  'int32',
  'int64',
  'double',
  /** Base64 in JSON. */
  'bytes',
  /** RFC 3339 in whole seconds; on the wire `{1: seconds, 2: nanos}`. */
  'Time',
  'MicroTime',
  /** On the wire `{1: text}`. */
  'Quantity',
  /** On the wire `{1: 0 for a number or 1 for a string, 2: number, 3: string}`. */
  'IntOrString',
  /** The next three are any JSON; on the wire `{1: the JSON's bytes}`. */
  'FieldsV1',
  'RawExtension',
  'JSON',
  /** A list of strings; on the wire `{1: repeated string}`. */
  'StringList',
  /** On the wire `{1: schema, 2: repeated schema}`. */
  'JSONSchemaPropsOrArray',
  /** On the wire `{1: allows, 2: schema}`. */
  'JSONSchemaPropsOrBool',
  /** On the wire `{1: schema, 2: repeated string}`. */
  'JSONSchemaPropsOrStringArray',
] as const;

export type Scalar = (typeof SCALARS)[number];

export interface FieldSchema {
  /** A `Scalar`, or a key of the table's types (which always has a dot). For a list or map, the type of its values. */
  type: string;
  collection?: 'list' | 'map';
  /**
   * Protobuf field numbers, outermost first. There are several where JSON inlines a message that
   * protobuf nests, and none where protobuf lacks the field (`apiVersion` and `kind`).
   */
  proto?: number[];
  required?: true;
  /** A plain Go value and not a pointer: its zero (`0`, `false`, `""`) means the same as leaving it out. */
  plain?: true;
  /** Go prints it even when it is zero: as `0`, `false`, `""`, or `{}` with its own such fields. */
  always?: true;
  /** A declared default that is not the zero value. Server-side apply needs it for list keys. */
  default?: string | number | boolean;
  enum?: string[];
  /** Strategic merge patch: `merge`, `retainKeys`, `merge,retainKeys` or `replace`. */
  patchStrategy?: string;
  patchMergeKey?: string;
  /** Server-side apply. A list without a `listType` is atomic, unless its `patchStrategy` merges. */
  listType?: 'atomic' | 'set' | 'map';
  listMapKeys?: string[];
  mapType?: 'atomic' | 'granular';
}

export interface TypeSchema {
  /** In the order of their protobuf numbers, after `kind` and `apiVersion`. */
  fields: Record<string, FieldSchema>;
  /** Server-side apply replaces it whole. */
  atomic?: true;
  /** Set on the types that are sent as whole bodies, as `GROUP/VERSION/KIND`; the core group is empty. */
  kinds?: string[];
}

/** A resource or subresource (`pods/status`), as upstream's discovery lists it. */
export interface ResourceSchema {
  group: string;
  version: string;
  name: string;
  singularName: string;
  kind: string;
  /** The group and version of `kind`, where a subresource takes another's, as `scale` does. */
  kindGroupVersion?: string;
  /** Its key in the table's types. Missing for the subresources that stream. */
  type?: string;
  namespaced: boolean;
  verbs: string[];
  shortNames?: string[];
  categories?: string[];
}

export interface SchemaTable {
  /** Keyed by OpenAPI name, such as `io.k8s.api.core.v1.Pod`. */
  types: Record<string, TypeSchema>;
  resources: ResourceSchema[];
}

// Joins upstream's OpenAPI schemas with its protobuf messages.
import {
  type FieldSchema,
  type ResourceSchema,
  SCALARS,
  type SchemaTable,
  type TypeSchema,
} from '../../packages/api/src/schema/table.ts';
import type { WireField } from './descriptors.ts';

export interface OpenApiSchema {
  type?: string;
  format?: string;
  $ref?: string;
  allOf?: OpenApiSchema[];
  items?: OpenApiSchema;
  additionalProperties?: OpenApiSchema;
  properties?: Record<string, OpenApiSchema>;
  required?: string[];
  default?: string | number | boolean | object;
  enum?: string[];
  'x-kubernetes-group-version-kind'?: { group: string; version: string; kind: string }[];
  'x-kubernetes-patch-strategy'?: string;
  'x-kubernetes-patch-merge-key'?: string;
  'x-kubernetes-list-type'?: FieldSchema['listType'];
  'x-kubernetes-list-map-keys'?: string[];
  'x-kubernetes-map-type'?: FieldSchema['mapType'];
}

export interface Discovery {
  groupVersion: string;
  resources: (Omit<ResourceSchema, 'group' | 'version'> & { group?: string; version?: string })[];
}

type Messages = Map<string, WireField[]>;

// OpenAPI shows "printed when zero" and "declares a default of zero" alike. These fields are the second.
const omittedWhenZero =
  /\.(LocalObjectReference|(ConfigMap|Secret)(EnvSource|KeySelector|Projection)|ConfigMapVolumeSource)\.name$|\.ScaleSpec\.replicas$|\.ReplicationControllerSpec\.minReadySeconds$/;

export function buildTable(
  schemas: Record<string, OpenApiSchema>,
  discovery: Discovery[],
  messages: Messages,
): SchemaTable {
  const structs = Object.entries(schemas).filter(([name]) => !isScalar(shortName(name)) && shortName(name) !== 'Patch');
  structs.sort(([a], [b]) => (a < b ? -1 : 1));
  const types = Object.fromEntries(structs.map(([name, schema]) => [name, buildType(name, schema, messages)]));
  return { types, resources: discovery.flatMap((each) => buildResources(each, types)) };
}

function buildType(name: string, schema: OpenApiSchema, messages: Messages): TypeSchema {
  const properties = schema.properties ?? {};
  const kinds = schema['x-kubernetes-group-version-kind']?.map((each) => `${each.group}/${each.version}/${each.kind}`);
  const wire = flatten(name, new Set(Object.keys(properties).map(comparable)), messages);

  const fields = Object.entries(properties).map(([key, property]): [string, FieldSchema] => {
    const onWire = wire.get(comparable(key));
    const isTypeMeta = key === 'kind' || key === 'apiVersion';
    if (!onWire && !isTypeMeta) throw new Error(`${name}.${key} has no protobuf field`);
    const plain = onWire?.plain ?? true;
    return [key, buildField(`${name}.${key}`, property, onWire?.numbers, plain, schema.required?.includes(key))];
  });
  const place = ([key, { proto }]: [string, FieldSchema]) =>
    proto?.map((number) => String(number).padStart(3, '0')).join() ?? (key === 'kind' ? '' : ' ');
  fields.sort((a, b) => (place(a) < place(b) ? -1 : 1));

  return {
    fields: Object.fromEntries(fields),
    atomic: schema['x-kubernetes-map-type'] === 'atomic' || undefined,
    // DeleteOptions and WatchEvent claim a kind in every group.
    kinds: kinds && kinds.length > 1 ? kinds.slice(0, 1) : kinds,
  };
}

/** A message's fields by comparable name. One that JSON does not name is inlined: its own fields stand in for it. */
function flatten(name: string, named: Set<string>, messages: Messages, outer: number[] = []) {
  const fields = messages.get(name);
  if (!fields) throw new Error(`${name} has no protobuf message`);
  const flat = new Map<string, { numbers: number[]; plain: boolean }>();
  for (const field of fields) {
    const numbers = [...outer, field.number];
    if (named.has(comparable(field.name))) flat.set(comparable(field.name), { numbers, plain: field.plain });
    else if (field.message) for (const inner of flatten(field.message, named, messages, numbers)) flat.set(...inner);
    else throw new Error(`${name}.${field.name} has no JSON field`);
  }
  return flat;
}

function buildField(
  path: string,
  property: OpenApiSchema,
  proto: number[] | undefined,
  nonPointer: boolean,
  required: boolean | undefined,
): FieldSchema {
  const element = property.items ?? property.additionalProperties;
  const type = typeName(element ?? property);
  const plain = nonPointer && !element;
  const declared = typeof property.default === 'object' ? undefined : property.default;
  const printsZero = isScalar(type) ? declared !== undefined && !declared && !omittedWhenZero.test(path) : true;
  return {
    type,
    collection: element && (property.items ? 'list' : 'map'),
    proto,
    required: required || undefined,
    plain: plain || undefined,
    always: (plain && printsZero) || undefined,
    default: declared || !plain ? declared : undefined,
    enum: (element ?? property).enum,
    patchStrategy: property['x-kubernetes-patch-strategy'],
    patchMergeKey: property['x-kubernetes-patch-merge-key'],
    listType: property['x-kubernetes-list-type'],
    listMapKeys: property['x-kubernetes-list-map-keys'],
    mapType: property['x-kubernetes-map-type'],
  };
}

function typeName(schema: OpenApiSchema): string {
  const reference = (schema.allOf?.[0] ?? schema).$ref?.split('/').at(-1);
  if (reference) return isScalar(shortName(reference)) ? shortName(reference) : reference;
  if (schema.type === 'array') return 'StringList';
  const name = schema.format === 'byte' ? 'bytes' : (schema.format ?? schema.type ?? '');
  if (!isScalar(name)) throw new Error(`no scalar stands for ${JSON.stringify(schema)}`);
  return name;
}

function buildResources({ groupVersion, resources }: Discovery, types: SchemaTable['types']): ResourceSchema[] {
  const [version = '', group = ''] = groupVersion.split('/').reverse();
  return resources.map(({ name, singularName, kind, namespaced, verbs, shortNames, categories, ...other }) => {
    const kindGroupVersion = other.version && `${other.group ?? ''}/${other.version}`;
    const key = `${kindGroupVersion ?? `${group}/${version}`}/${kind}`;
    const type = Object.keys(types).find((each) => types[each]?.kinds?.includes(key));
    return {
      group,
      version,
      name,
      singularName,
      kind,
      kindGroupVersion,
      type,
      namespaced,
      verbs,
      shortNames,
      categories,
    };
  });
}

export const shortName = (name: string): string => name.slice(name.lastIndexOf('.') + 1);

const isScalar = (name: string) => SCALARS.some((scalar) => scalar === name);

/** The two sources spell some names differently: `$ref` and `ref`, `uid` and `uID`. */
const comparable = (name: string) => name.replace(/[^a-z0-9]/gi, '').toLowerCase();

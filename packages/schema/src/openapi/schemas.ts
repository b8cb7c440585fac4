import { type FieldSchema, type Scalar, schemaTable, type TypeSchema } from '@coracle/api/schema';
import { descriptionsOf, scalarDescriptions } from '../descriptions/index.ts';
import type { JsonObject } from '../shape/json-value.ts';

export type OpenApiVersion = 2 | 3;

const SCALAR_SCHEMAS: Record<Scalar, JsonObject> = {
  string: { type: 'string' },
  boolean: { type: 'boolean' },
  int32: { type: 'integer', format: 'int32' },
  int64: { type: 'integer', format: 'int64' },
  double: { type: 'number', format: 'double' },
  bytes: { type: 'string', format: 'byte' },
  Time: { type: 'string', format: 'date-time' },
  MicroTime: { type: 'string', format: 'date-time' },
  Quantity: { oneOf: [{ type: 'string' }, { type: 'number' }] },
  IntOrString: { format: 'int-or-string', oneOf: [{ type: 'integer' }, { type: 'string' }] },
  FieldsV1: { type: 'object' },
  RawExtension: { type: 'object' },
  JSON: {},
  StringList: { type: 'array', items: { type: 'string' } },
  JSONSchemaPropsOrArray: {},
  JSONSchemaPropsOrBool: {},
  JSONSchemaPropsOrStringArray: {},
};

/** Version 2 has no `oneOf`. Its readers let a number pass for a string. */
const V2_SCALAR_SCHEMAS: Record<Scalar, JsonObject> = {
  ...SCALAR_SCHEMAS,
  Quantity: { type: 'string' },
  IntOrString: { type: 'string', format: 'int-or-string' },
};

/** `kubectl explain` shows a field's type by its name, so these two are referred to and not written in place. */
const NAMED_SCALARS: Record<string, string> = {
  Quantity: 'io.k8s.apimachinery.pkg.api.resource.Quantity',
  IntOrString: 'io.k8s.apimachinery.pkg.util.intstr.IntOrString',
};

function isScalar(type: string): type is Scalar {
  return type in SCALAR_SCHEMAS;
}

export function referenceTo(name: string, version: OpenApiVersion): JsonObject {
  return { $ref: `#/${version === 2 ? 'definitions' : 'components/schemas'}/${name}` };
}

/** A form to which more can be added: version 3 ignores whatever stands beside a reference. */
export function extensible(schema: JsonObject, version: OpenApiVersion): JsonObject {
  return schema.$ref && version === 3 ? { allOf: [schema] } : schema;
}

/** The named schemas of one document. It gathers the built-in types that are used, and those that they use. */
export class Components {
  readonly schemas: Record<string, JsonObject> = {};
  readonly version: OpenApiVersion;

  constructor(version: OpenApiVersion) {
    this.version = version;
  }

  /** The schema to write where a value of this type belongs. */
  use(type: string): JsonObject {
    const name = NAMED_SCALARS[type] ?? type;
    const scalars = this.version === 2 ? V2_SCALAR_SCHEMAS : SCALAR_SCHEMAS;
    if (isScalar(name)) return scalars[name];
    if (!(name in this.schemas)) {
      // Claimed first, because a type may contain itself.
      this.schemas[name] = {};
      this.schemas[name] = isScalar(type)
        ? { description: scalarDescriptions[type], ...scalars[type] }
        : this.describeType(type);
    }
    return referenceTo(name, this.version);
  }

  private describeType(type: string): JsonObject {
    const schema: TypeSchema = schemaTable.types[type] ?? { fields: {} };
    const { fields, atomic, kinds } = schema;
    const descriptions = descriptionsOf(type, schema);
    const entries = Object.entries(fields);
    const required = entries.filter(([, field]) => field.required).map(([name]) => name);
    const properties = entries.map(([name, field]) => [
      name,
      { description: descriptions[name], ...this.describeField(field) },
    ]);
    return {
      description: descriptions._,
      type: 'object',
      required: required.length > 0 ? required : undefined,
      properties: properties.length > 0 ? Object.fromEntries(properties) : undefined,
      'x-kubernetes-map-type': atomic && 'atomic',
      'x-kubernetes-group-version-kind': kinds?.map((path) => {
        const [group, version, kind] = path.split('/');
        return { group, version, kind };
      }),
    };
  }

  private describeField(field: FieldSchema): JsonObject {
    const element = {
      ...extensible(this.use(field.type), this.version),
      enum: this.version === 3 ? field.enum : undefined,
    };
    const collections = {
      list: { type: 'array', items: element },
      map: { type: 'object', additionalProperties: element },
    };
    return {
      ...(field.collection ? collections[field.collection] : element),
      default: this.version === 3 ? field.default : undefined,
      'x-kubernetes-patch-strategy': field.patchStrategy,
      'x-kubernetes-patch-merge-key': field.patchMergeKey,
      'x-kubernetes-list-type': field.listType,
      'x-kubernetes-list-map-keys': field.listMapKeys,
      'x-kubernetes-map-type': field.mapType,
    };
  }
}

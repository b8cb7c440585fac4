import { type FieldSchema, type Scalar, schemaTable, type TypeSchema } from '@coracle/api/schema';
import type { JsonObject } from '../shape/json-value.ts';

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

/** `kubectl explain` shows a field's type by its name, so these two are referred to and not written in place. */
const NAMED_SCALARS: Record<string, string> = {
  Quantity: 'io.k8s.apimachinery.pkg.api.resource.Quantity',
  IntOrString: 'io.k8s.apimachinery.pkg.util.intstr.IntOrString',
};

function isScalar(type: string): type is Scalar {
  return type in SCALAR_SCHEMAS;
}

export function referenceTo(name: string): JsonObject {
  return { $ref: `#/components/schemas/${name}` };
}

/** The `components.schemas` of one document. It gathers the types that are used, and those that they use. */
export class Components {
  readonly schemas: Record<string, JsonObject> = {};

  /** The schema to write where a value of this type belongs. */
  use(type: string): JsonObject {
    const name = NAMED_SCALARS[type] ?? type;
    if (isScalar(name)) return SCALAR_SCHEMAS[name];
    if (!(name in this.schemas)) {
      // Claimed first, because a type may contain itself.
      this.schemas[name] = {};
      this.schemas[name] = isScalar(type) ? SCALAR_SCHEMAS[type] : this.describeType(schemaTable.types[type]);
    }
    return referenceTo(name);
  }

  private describeType({ fields, atomic, kinds }: TypeSchema = { fields: {} }): JsonObject {
    const entries = Object.entries(fields);
    const required = entries.filter(([, field]) => field.required).map(([name]) => name);
    return {
      type: 'object',
      required: required.length > 0 ? required : undefined,
      properties: Object.fromEntries(entries.map(([name, field]) => [name, this.describeField(field)])),
      'x-kubernetes-map-type': atomic && 'atomic',
      'x-kubernetes-group-version-kind': kinds?.map((path) => {
        const [group, version, kind] = path.split('/');
        return { group, version, kind };
      }),
    };
  }

  private describeField(field: FieldSchema): JsonObject {
    const used = this.use(field.type);
    // OpenAPI ignores whatever stands beside a reference, and the markers must.
    const element = used.$ref ? { allOf: [used] } : { ...used, enum: field.enum };
    const collections = {
      list: { type: 'array', items: element },
      map: { type: 'object', additionalProperties: element },
    };
    return {
      ...(field.collection ? collections[field.collection] : element),
      default: field.default,
      'x-kubernetes-patch-strategy': field.patchStrategy,
      'x-kubernetes-patch-merge-key': field.patchMergeKey,
      'x-kubernetes-list-type': field.listType,
      'x-kubernetes-list-map-keys': field.listMapKeys,
      'x-kubernetes-map-type': field.mapType,
    };
  }
}

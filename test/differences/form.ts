// What may stand at a place in an object, whether the schema table or a definition says so.
import type { JSONSchemaProps } from '@coracle/api';
import { type FieldSchema, schemaTable } from '@coracle/api/schema';

export interface Form {
  /** `object`, `map`, `list`, `any`, or one of the schema table's scalars. */
  type: string;
  /** The field that holds it. */
  name: string;
  required?: boolean;
  choices?: readonly unknown[];
  /** An object's fields. A function, since a type may contain itself. */
  fields?(): Form[];
  /** A list's items, or a map's values. */
  element?: Form;
  /** The fields by which an apply tells a list's items apart. */
  keys?: readonly string[];
  /** The one by which a strategic merge patch does. It is empty for a merged list of scalars. */
  mergeKey?: string;
}

export function formOfType(type: string, name = ''): Form {
  const schema = schemaTable.types[type];
  if (!schema) return { type: /^(RawExtension|JSON|FieldsV1)/.test(type) ? 'any' : type, name };
  let fields: Form[] | undefined;
  return {
    type: 'object',
    name,
    fields: () => {
      fields ??= Object.entries(schema.fields).map(formOfField);
      return fields;
    },
  };
}

function formOfField([name, field]: [string, FieldSchema]): Form {
  const { collection, required, listMapKeys, patchMergeKey, patchStrategy } = field;
  const element = { ...formOfType(field.type, name), choices: field.enum };
  if (!collection) return { ...element, required };
  const mergeKey = patchStrategy?.includes('merge') ? (patchMergeKey ?? '') : undefined;
  return { type: collection, name, required, element, keys: listMapKeys, mergeKey };
}

const SCALARS: Record<string, string> = { string: 'string', integer: 'int32', number: 'double', boolean: 'boolean' };

export function formOfSchema(schema: JSONSchemaProps, name = ''): Form {
  const { properties, items, additionalProperties: values, required } = schema;
  if (properties) {
    const fields = Object.entries(properties).map(([key, each]) => ({
      ...formOfSchema(each, key),
      required: required?.includes(key),
    }));
    return { type: 'object', name, fields: () => fields };
  }
  if (items && !Array.isArray(items)) {
    return { type: 'list', name, element: formOfSchema(items, name), keys: schema['x-kubernetes-list-map-keys'] };
  }
  if (typeof values === 'object') return { type: 'map', name, element: formOfSchema(values, name) };
  const type = schema['x-kubernetes-int-or-string'] ? 'IntOrString' : (SCALARS[schema.type ?? ''] ?? 'any');
  return { type, name, choices: schema.enum };
}

export function formAt(form: Form, step: string | number): Form {
  return form.element ?? form.fields?.().find(({ name }) => name === step) ?? { type: 'any', name: String(step) };
}

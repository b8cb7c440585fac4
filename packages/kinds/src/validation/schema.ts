import { isPlainObject } from '@coracle/api';
import { type FieldSchema, schemaTable } from '@coracle/api/schema';
import type { Field } from './field.ts';

/**
 * The rules that the schema table itself knows: required fields and enumerations. They are all that is checked of
 * what Coracle stores but does not act on. Types were checked when the body was decoded.
 */
export function checkAgainstSchema(field: Field<unknown>, typeName: string): void {
  const { value } = field;
  if (!isPlainObject(value)) return;
  for (const [name, schema] of Object.entries(schemaTable.types[typeName]?.fields ?? {})) {
    if (name === 'metadata' || name === 'status') continue;
    const child = field.child(name).holding(value[name]);
    // For a number, a boolean or a collection, empty and missing cannot be told apart.
    if (schema.required && !schema.collection && (schema.type === 'string' || schema.type.includes('.')))
      child.required();
    for (const element of elementsOf(child, schema)) {
      if (schema.enum && element.isSet) element.oneOf(schema.enum);
      checkAgainstSchema(element, schema.type);
    }
  }
}

function elementsOf(field: Field<unknown>, { collection }: FieldSchema): Field<unknown>[] {
  const { value } = field;
  if (Array.isArray(value)) return field.holding(value).items();
  if (collection !== 'map' || !isPlainObject(value)) return [field];
  return Array.from(field.holding(value).entries(), ([, entry]) => entry);
}

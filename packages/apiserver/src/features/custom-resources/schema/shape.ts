import { memoize } from '@coracle/api';
import { itemsOf, valuesOf } from '@coracle/cel';
import { type CustomShape, type FieldShape, freeForm, OBJECT_META, type Shape, shapeNamed } from '@coracle/schema';
import { perSchema, type Schema } from './walk.ts';

/** What pruning keeps of a value with this schema, and how server-side apply merges it. */
export function shapeOfSchema(schema: Schema, isWithinPreserved = false): Shape {
  if (isScalar(schema)) return scalarShape(appliedAs(schema) ?? '');
  return isWithinPreserved ? shapeWithinPreserved(schema) : derivedShape(schema);
}

const isScalar = (schema: Schema) =>
  /^(string|integer|number|boolean)$/.test(schema.type ?? '') && !schema['x-kubernetes-preserve-unknown-fields'];

const derivedShape = perSchema((schema) => deriveShape(schema, false));
const shapeWithinPreserved = perSchema((schema) => deriveShape(schema, true));
const scalarShape = memoize((type) => deriveShape({ type }, false));

/** To an apply, any number is as good as an integer, and anything as good as a text with a format. */
function appliedAs({ type, format = 'byte' }: Schema): CustomShape['appliedAs'] {
  if (type === 'integer' || type === 'number') return 'number';
  if (type === 'string') return format === 'byte' ? type : undefined;
  return type === 'boolean' || type === 'object' ? type : undefined;
}

function deriveShape(schema: Schema, isWithinPreserved: boolean): Shape {
  const items = itemsOf(schema);
  const preserves = schema['x-kubernetes-preserve-unknown-fields'];
  const shapeOfPart = (part: Schema) => shapeOfSchema(part, preserves || isWithinPreserved);
  if (items) {
    const listType = schema['x-kubernetes-list-type'];
    return {
      type: 'list',
      items: shapeOfPart(preserves ? { ...items, 'x-kubernetes-preserve-unknown-fields': true } : items),
      listType: listType === 'map' || listType === 'set' ? listType : 'atomic',
      keys: schema['x-kubernetes-list-map-keys'] ?? [],
    };
  }
  const fields = new Map<string, FieldShape>();
  const add = (name: string, shape: Shape, { nullable, default: fallback }: Schema = {}) =>
    fields.set(name, { name, shape, position: 0, nullable, default: fallback });
  for (const [name, property] of Object.entries(schema.properties ?? {})) add(name, shapeOfPart(property), property);
  if (schema['x-kubernetes-embedded-resource']) {
    add('apiVersion', shapeNamed('string'));
    add('kind', shapeNamed('string'));
    add('metadata', shapeNamed(OBJECT_META));
  }
  const values = valuesOf(schema);
  const keepsAnything = preserves || schema.additionalProperties === true;
  return {
    type: 'custom',
    appliedAs: appliedAs(schema),
    fields,
    values: values ? shapeOfPart(values) : keepsAnything ? freeForm : undefined,
    isWithinPreserved,
    dropsNullValues: values && !values.nullable && values.default == null,
    atomic: schema['x-kubernetes-map-type'] === 'atomic',
  };
}

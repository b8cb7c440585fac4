import { JSON_SCHEMA_PROPS } from '../shape/normalize.ts';
import { type Shape, shapeNamed } from '../shape/shape.ts';

const freeForm = [{}, { a: [1, null, '"}', 2n ** 62n], b: { c: -0.5 } }];

/** The first of each is the zero value, or the nearest to it. */
const samples: Partial<Record<Shape['type'], unknown[]>> = {
  string: ['', 'a', 'é "\\\n\u0000😀', 'long '.repeat(40)],
  boolean: [false, true],
  int32: [0, -1, 2 ** 31 - 1, -(2 ** 31), 128],
  int64: [0, -1, 2n ** 63n - 1n, -(2n ** 63n), 2 ** 32, 2 ** 53 - 1, -(2 ** 40) - 1],
  double: [0, -1.5, 1e300],
  bytes: ['', '/+8A'],
  Time: ['1970-01-01T00:00:00Z', '1969-12-31T23:59:59Z', '9999-12-31T23:59:59Z'],
  MicroTime: ['1970-01-01T00:00:00.000000Z', '1969-12-31T23:59:59.999999Z', '2026-01-02T03:04:05.000060Z'],
  Quantity: ['0', '-100m', '2Gi', '1e3'],
  IntOrString: [0, '', -7, '25%'],
  FieldsV1: [{}, { 'f:a': { 'k:{"b":1}': {} } }],
  RawExtension: freeForm,
  JSON: [false, 0, '', [], ...freeForm],
  StringList: [[], ['', 'a']],
};

/** A value with every field set. Each `round` takes other samples, and round 0 the zero values. */
export function filled(shape: Shape, round: number, isInSchema = false): unknown {
  const schema = (step = 0) => filled(shapeNamed(JSON_SCHEMA_PROPS), round + step, true);
  const two = (each: Shape) => [round, round + 1].map((next) => filled(each, next, isInSchema));
  switch (shape.type) {
    case 'struct': {
      const isSchema = shape.name === JSON_SCHEMA_PROPS;
      if (isSchema && isInSchema) return round % 2 ? { type: 'string' } : {};
      const fields = [...shape.fields.values()].filter(({ proto }) => proto);
      return Object.fromEntries(
        fields.map((field) => [field.name, filled(field.shape, round && round + field.position, isSchema)]),
      );
    }
    case 'list':
      return shape.items.type === 'struct' ? [filled(shape.items, round, isInSchema)] : two(shape.items);
    case 'map':
      return Object.fromEntries(two(shape.values).map((value, index) => [index ? 'k"é' : '', value]));
    case 'JSONSchemaPropsOrBool':
      return [false, true, schema()][round % 3];
    case 'JSONSchemaPropsOrArray':
      return round % 2 ? [schema(), schema(1)] : schema();
    case 'JSONSchemaPropsOrStringArray':
      return round % 2 ? ['a', ''] : schema();
    default: {
      const choices = samples[shape.type] ?? [];
      return choices[round % choices.length];
    }
  }
}

import { ApiError } from '@coracle/api';
import fc from 'fast-check';
import protobuf from 'protobufjs/minimal.js';
import { expect, test } from 'vitest';
import { seeded, unhurried, valuesOf } from '../shape/arbitrary.fixture.ts';
import { JSON_SCHEMA_PROPS, normalize } from '../shape/normalize.ts';
import { type Shape, shapeNamed, shapeOf } from '../shape/shape.ts';
import { decodeBody } from './body.ts';

const writer = () => protobuf.Writer.create();
const varint = (number: number, value: unknown) =>
  Buffer.from(
    writer()
      .uint32(number << 3)
      .int64(String(Number.isInteger(value) || typeof value === 'bigint' ? value : Number(value)))
      .finish(),
  );
const delimited = (number: number, ...parts: (Buffer | string)[]) =>
  Buffer.from(
    writer()
      .uint32((number << 3) | 2)
      .bytes(Buffer.concat(parts.map((part) => Buffer.from(part))))
      .finish(),
  );

function encodeFields(object: Record<string, unknown>, shape: Shape): Buffer {
  const top: Buffer[] = [];
  const inlined = new Map<number, Buffer[]>();
  for (const { name, proto = [], shape: fieldShape } of 'fields' in shape ? shape.fields.values() : []) {
    const [outer, inner] = proto;
    if (outer === undefined || object[name] === undefined) continue;
    if (inner === undefined) top.push(encode(outer, object[name], fieldShape));
    else inlined.set(outer, [...(inlined.get(outer) ?? []), encode(inner, object[name], fieldShape)]);
  }
  return Buffer.concat([...top, ...[...inlined].map(([number, parts]) => delimited(number, ...parts))]);
}

function encode(number: number, value, shape: Shape): Buffer {
  switch (shape.type) {
    case 'list':
      return Buffer.concat(value.map((item) => encode(number, item, shape.items)));
    case 'map':
      return Buffer.concat(
        Object.entries(value).map(([key, each]) => delimited(number, delimited(1, key), encode(2, each, shape.values))),
      );
    case 'struct':
      return delimited(number, encodeFields(value, shape));
    case 'string':
      return delimited(number, value);
    case 'bytes':
      return delimited(number, Buffer.from(value, 'base64'));
    case 'Quantity':
      return delimited(number, delimited(1, value));
    case 'Time':
      return delimited(number, varint(1, Math.floor(Date.parse(value) / 1000)));
    case 'IntOrString':
      return typeof value === 'string'
        ? delimited(number, varint(1, 1), delimited(3, value))
        : delimited(number, varint(2, value));
    default:
      return varint(number, value);
  }
}

const envelope = (kind: string, raw: Buffer) =>
  Buffer.concat([Buffer.from('k8s\0'), delimited(1, delimited(1, 'v1'), delimited(2, kind)), delimited(2, raw)]);
const decode = (body: Buffer, shape: Shape) =>
  decodeBody(body, 'application/vnd.kubernetes.protobuf', shape, { warn() {}, pace: unhurried });

test.each(['Pod', 'Service', 'Secret'])(
  'any %s decodes to the same object from protobuf as from JSON',
  async (kind) => {
    const shape = shapeOf('v1', kind);
    const property = fc.asyncProperty(valuesOf(shape), async (object) => {
      const decoded = await decode(envelope(kind, encodeFields(object, shape)), shape);
      expect(decoded).toEqual(normalize({ ...object, apiVersion: 'v1', kind }, shape));
      expect(normalize(decoded, shape)).toEqual(decoded);
    });
    await fc.assert(property, { ...seeded, numRuns: 60 });
  },
);

test('a damaged body is either decoded or a 400', async () => {
  const shape = shapeOf('v1', 'Service');
  const property = fc.asyncProperty(
    valuesOf(shape),
    fc.nat(),
    fc.nat(255),
    fc.boolean(),
    async (object, place, byte, cut) => {
      const body = envelope('Service', encodeFields(object, shape));
      body[place % body.length] = byte;
      const outcome = await decode(cut ? body.subarray(0, place % body.length) : body, shape).catch((error) => error);
      if (outcome instanceof Error)
        expect(outcome).toSatisfy((error) => error instanceof ApiError && error.code === 400);
      else expect(outcome).toHaveProperty('spec');
    },
  );
  await fc.assert(property, seeded);
});

test('a message nested without end is a 400', async () => {
  const shape = shapeNamed(JSON_SCHEMA_PROPS);
  let raw = Buffer.alloc(0);
  for (let depth = 0; depth < 5000; depth++) raw = delimited(shape.fields.get('not').proto[0], raw);
  await expect(decode(envelope('Schema', raw), shape)).rejects.toThrow('levels deep');
});

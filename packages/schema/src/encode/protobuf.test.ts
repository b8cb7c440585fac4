import { stringifyJson } from '@coracle/api';
import { schemaTable } from '@coracle/api/schema';
import { expect, test } from 'vitest';
import { decodeProtobuf } from '../decode/protobuf.ts';
import { normalize } from '../shape/normalize.ts';
import { shapeNamed, shapeOf } from '../shape/shape.ts';
import { filled } from './filled.fixture.ts';
import { encodeProtobuf, watchFrameHead, wireTypeOf } from './protobuf.ts';

const jsonOf = (value: unknown) => Buffer.from(stringifyJson(value));
const served = new Set(schemaTable.resources.flatMap(({ type }) => type ?? []));

test('every served kind, with every field set, reads back from protobuf as it was', () => {
  expect(served.size).toBeGreaterThan(60);
  for (const name of served) {
    const shape = shapeNamed(name);
    const [, apiVersion, kind] = /^\/?(.+)\/(\w+)$/.exec(schemaTable.types[name].kinds[0]);
    for (let round = 0; round < 4; round++) {
      const json = jsonOf(normalize({ apiVersion, kind, ...filled(shape, round) }, shape));
      const back = normalize(decodeProtobuf(encodeProtobuf(json), shape), shape);
      expect(stringifyJson(back), `${kind}, round ${round}`).toBe(json.toString());
    }
  }
});

test('a null or unknown field is left out, and a zero is not', () => {
  const encode = (spec: object) => encodeProtobuf(jsonOf({ apiVersion: 'apps/v1', kind: 'Deployment', spec }));
  expect(encode({ replicas: null, 'un"known': { a: ['}'] } })).toEqual(encode({}));
  expect(encode({ replicas: 0 }).toString('hex')).toMatch(/12020800$/);
});

test('an object that outgrows the first buffer is whole', () => {
  const object = { apiVersion: 'v1', kind: 'ConfigMap', data: { a: 'x'.repeat(70_000), b: '\n'.repeat(2 ** 20) } };
  expect(decodeProtobuf(encodeProtobuf(jsonOf(object)), shapeOf('v1', 'ConfigMap'))).toEqual(object);
});

test.for([
  ['v1', 'PodList'],
  ['meta.k8s.io/v1', 'PartialObjectMetadataList'],
])('a %s %s is the same in pieces as whole', ([apiVersion, kind]) => {
  const type = wireTypeOf(apiVersion, kind);
  const [metadata, items] = [{ continue: 'next' }, ['a', 'b'.repeat(200)].map((name) => ({ metadata: { name } }))];
  const bytes = items.reduce((sum, item) => sum + type.listItemLength(jsonOf(item)), 0);
  const pieces = [type.listHead(jsonOf(metadata), bytes), ...items.map((item) => type.listItem(jsonOf(item)))];
  expect(Buffer.concat(pieces)).toEqual(encodeProtobuf(jsonOf({ kind, apiVersion, metadata, items })));
});

test("a watch's frame begins with its length", () => {
  expect(watchFrameHead('ADDED', 200).toString('hex')).toBe('000000d5' + '0a054144444544' + '12cb01' + '0ac801');
});

test('a Table and a custom resource have no protobuf form', () => {
  expect(encodeProtobuf(jsonOf({ kind: 'Table', apiVersion: 'meta.k8s.io/v1' }))).toBeUndefined();
  expect(encodeProtobuf(jsonOf({ kind: 'Pod', apiVersion: 'example.com/v1' }))).toBeUndefined();
});

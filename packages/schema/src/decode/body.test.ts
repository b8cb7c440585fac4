import { stringifyJson } from '@coracle/api';
import { describe, expect, test } from 'vitest';
import { unhurried } from '../shape/arbitrary.fixture.ts';
import { normalize } from '../shape/normalize.ts';
import { freeForm, shapeOf } from '../shape/shape.ts';
import { decodeBody } from './body.ts';

const shapes = {
  pod: shapeOf('v1', 'Pod'),
  secret: shapeOf('v1', 'Secret'),
  deployment: shapeOf('apps/v1', 'Deployment'),
};

async function decode(
  body: object | string,
  { shape = shapes.pod, type = 'application/json', fieldValidation = '' } = {},
) {
  const warnings: string[] = [];
  const text = typeof body === 'string' ? body : stringifyJson(body);
  const object = await decodeBody(Buffer.from(text), type, shape, {
    fieldValidation,
    pace: unhurried,
    warn: (each) => warnings.push(each),
  });
  return { object, warnings };
}

const refusal = (text: string, code = 400) => ({ code, message: expect.stringContaining(text) });

describe('the canonical form', () => {
  test('drops plain zeros and empty collections, keeps pointers to zero, and fills in plain structs', async () => {
    const body = { metadata: { labels: {}, creationTimestamp: null }, spec: { replicas: 0, paused: false } };
    const { object } = await decode(body, { shape: shapes.deployment });
    expect(object).toEqual({
      metadata: {},
      spec: { replicas: 0, template: { metadata: {}, spec: {} }, strategy: {} },
      status: {},
    });
  });

  test('gives equal objects equal bytes', async () => {
    const pod = (labels: object, cpu: unknown, startTime: string) => ({
      metadata: { labels },
      spec: { containers: [{ name: 'a', resources: { limits: { cpu } } }] },
      status: { startTime },
    });
    const { status, spec, metadata } = pod({ b: '', a: '' }, 0.5, '2030-01-01T02:00:00.9+02:00');
    const first = await decode({ status, spec, metadata });
    const second = await decode(pod({ a: '', b: null }, '500m', '2030-01-01T00:00:00Z'));
    expect(stringifyJson(first.object)).toBe(stringifyJson(second.object));
  });

  test.each(['application/json', 'application/yaml'])('keeps a 64-bit integer exact in %s', async (type) => {
    const body = type.endsWith('json')
      ? '{"spec":{"activeDeadlineSeconds":9223372036854775807}}'
      : 'spec: {activeDeadlineSeconds: 9223372036854775807}';
    expect(stringifyJson((await decode(body, { type })).object)).toContain(':9223372036854775807');
  });

  test.each([
    [
      { spec: { containers: [{ ports: [{ containerPort: '80' }] }] } },
      'spec.containers[0].ports[0].containerPort: cannot unmarshal string',
    ],
    [{ spec: { priority: 2 ** 31 } }, 'int32'],
    [{ spec: { overhead: { memory: '64MB' } } }, 'spec.overhead.memory'],
    [{ spec: { containers: {} } }, 'cannot unmarshal object'],
    [{ metadata: { labels: { a: true } } }, 'metadata.labels.a'],
    [{ status: { startTime: '2030-02-31T00:00:00Z' } }, 'RFC 3339'],
    [[], 'must be an object'],
  ])('refuses %j', async (body, text) => {
    await expect(decode(body)).rejects.toMatchObject(refusal(text));
  });

  test('refuses secret data that is not base64', async () => {
    await expect(decode({ data: { a: 'hello' } }, { shape: shapes.secret })).rejects.toMatchObject(refusal('base64'));
  });
});

describe('field validation', () => {
  const json = '{"spec":{"containers":[{},{"name":"a:\\"","Image":"x","name":"b"}]}}';
  const yaml = 'spec:\n  containers:\n  - {}\n  - name: a\n    Image: x\n    name: b\n';
  const unknown = 'unknown field "spec.containers[1].Image"';

  describe.each([
    ['application/json', json, [unknown, 'duplicate field "spec.containers[1].name"']],
    ['application/yaml', yaml, ['line 6: key "name" already set in map', unknown]],
  ])('of %s', (type, body, problems) => {
    test('warns by default, and the last duplicate counts', async () => {
      const { object, warnings } = await decode(body, { type });
      expect(warnings).toEqual(problems);
      expect(object).toHaveProperty('spec.containers.1', { name: 'b', resources: {} });
    });

    test('refuses when Strict and is silent when told to Ignore', async () => {
      await expect(decode(body, { type, fieldValidation: 'Strict' })).rejects.toMatchObject(
        refusal(problems.join(', ')),
      );
      expect((await decode(body, { type, fieldValidation: 'Ignore' })).warnings).toEqual([]);
    });
  });
});

test('YAML has the booleans, octals and merge keys of version 1.1, and leaves dates as text', async () => {
  const body = `\ufeffmetadata:\r
  labels: &shared {day: 2030-01-01, time: 12:30}\r
  annotations: {<<: *shared, dot: ., commit: 1234e567}\r
spec: {hostNetwork: yes, volumes: [{name: v, secret: {defaultMode: 0644}}]}`;
  expect((await decode(body, { type: 'application/yaml' })).object).toMatchObject({
    metadata: { annotations: { day: '2030-01-01', time: '12:30', dot: '.', commit: '1234e567' } },
    spec: { hostNetwork: true, volumes: [{ secret: { defaultMode: 420 } }] },
  });
});

test('YAML may use an anchor a thousand times, and only its first document is read', async () => {
  const body = `spec:\n  tolerations: [&t {key: a}, {<<: [{value: c}, *t], key: b}, ${'*t,'.repeat(1000)}]\n---\n[`;
  const { object } = await decode(body, { type: 'application/yaml' });
  expect(object.spec.tolerations).toEqual([{ key: 'a' }, { key: 'b', value: 'c' }, ...Array(1000).fill({ key: 'a' })]);
});

test('thousands of maps may have a port number as their key', async () => {
  const body = { spec: { services: Array(5000).fill({ 3306: 'database', 4000: 'http' }) } };
  expect((await decode(body, { shape: freeForm })).object).toEqual(body);
});

test('an object that is normalized in steps comes out the same, and a late fault is named', async () => {
  const many = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));
  const env = many(900, (index) => ({ value: '', name: `E${index}` }));
  const labels = Object.fromEntries(many(3000, (index) => [`k${3000 - index}`, 'v']));
  const pod = { metadata: { labels }, spec: { containers: many(9, () => ({ env, args: ['a'] })), overhead: { a: 1 } } };
  expect(stringifyJson((await decode(pod)).object)).toBe(stringifyJson(normalize(pod, shapes.pod)));
  pod.spec.containers[7] = { env: env.with(899, { name: 1 }) };
  await expect(decode(pod)).rejects.toMatchObject(refusal('spec.containers[7].env[899].name'));
});

test('a line of YAML may end in a lone carriage return', async () => {
  const { object } = await decode('metadata:\r  name: a\r  namespace: b\r', { type: 'application/yaml' });
  expect(object.metadata).toEqual({ name: 'a', namespace: 'b' });
});

test('a map may have many keys that are numbers', async () => {
  const labels = Object.fromEntries(Array.from({ length: 50_000 }, (_, index) => [index, '']));
  expect((await decode({ metadata: { labels } })).object.metadata.labels).toEqual(labels);
});

describe('hostile input', () => {
  const bomb = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`).join('\n');

  test.each([
    ['broken JSON', 'json', '{"spec":', 'not valid JSON'],
    ['broken YAML', 'yaml', 'a: b\nc: [', 'line 2'],
    ['deep JSON', 'json', `{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}`, 'levels deep'],
    ['deep YAML', 'yaml', `a: ${'['.repeat(8000)}`, 'levels deep'],
    ['an alias bomb', 'yaml', `a0: &a0 x\n${bomb}`, 'alias'],
    ['aliases of a long string', 'yaml', `a: &a ${'x'.repeat(4000)}\nb: [${'*a,'.repeat(1200)}]`, 'expands'],
    ['an alias of itself', 'yaml', 'a: &a [*a]', 'inside its own anchor'],
    ['a merge of what is no map', 'yaml', 'a: {<<: [1]}', 'takes a map'],
    ['a problem in every character', 'yaml', `a: b\nc: [${','.repeat(8000)}]`, 'line 2: expected the node content'],
    ['countless keys', 'json', `{${Array.from({ length: 100_001 }, (_, n) => `"k${n}":0`)}}`, '100000 keys'],
    [
      'countless quantities',
      'json',
      `{"spec":{"containers":[${'{"resources":{"limits":{"a":1,"b":1}}},'.repeat(10_001)}{}]}}`,
      'quantities',
    ],
    ['maps that the engine keeps as arrays', 'json', `{"a":[${'{"1023":0},'.repeat(3000)}0]}`, 'gaps between keys'],
    ['countless values', 'json', `{"spec":{"containers":[${'{},'.repeat(400_000)}{}]}}`, 'values'],
    ['__proto__ in JSON', 'json', '{"metadata":{"labels":{"__proto__":"x"}}}', '__proto__'],
    ['__proto__ in YAML', 'yaml', '__proto__: {polluted: true}', '__proto__'],
  ])('%s is a 400', async (_, format, body, text) => {
    await expect(decode(body, { type: `application/${format}` })).rejects.toMatchObject(refusal(text));
  });

  test('what would grow too large to store is a 413 before it has', async () => {
    const body = { spec: { containers: Array.from({ length: 200_000 }, () => ({})) } };
    await expect(decode(body)).rejects.toMatchObject(refusal('in storage', 413));
  });

  test('an unknown content type is a 415', async () => {
    await expect(decode('{}', { type: 'text/plain' })).rejects.toMatchObject(refusal('application/json', 415));
  });
});

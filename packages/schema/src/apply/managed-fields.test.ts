import { cloneJson, type KubeObject } from '@coracle/api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergePatchSteps } from '../patch/merge-patch.ts';
import { keys, seeded, unhurried } from '../shape/arbitrary.fixture.ts';
import { normalize } from '../shape/normalize.ts';
import { shapeOf } from '../shape/shape.ts';
import { atOnce } from '../shape/steps.ts';
import { difference, intersection, pathsOf, union } from './field-set.ts';
import { applyConfiguration, fieldManagerOf, keepTimesIfUnchanged, recordUpdate } from './managed-fields.ts';

const shape = shapeOf('v1', 'Pod');
const writer = (manager: string, subresource = '') => ({
  shape,
  apiVersion: 'v1',
  manager,
  subresource,
  ignored: [subresource ? 'spec' : 'status'],
});
const pod = (spec: object, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'a', ...metadata },
  spec,
});

function apply(manager: string, configuration: object, live?: KubeObject, force = false) {
  return applyConfiguration(
    normalize(configuration, shape, { partial: true }),
    live,
    { ...writer(manager), force },
    unhurried,
  );
}

async function update(manager: string, patch: object, live?: KubeObject, subresource = '') {
  const object = normalize(atOnce(mergePatchSteps(live, patch)), shape);
  await recordUpdate(object, live, writer(manager, subresource), unhurried);
  return object;
}

const owners = ({ metadata }: KubeObject) =>
  Object.fromEntries(metadata.managedFields?.map(({ manager, fieldsV1 }) => [manager, [...pathsOf(fieldsV1)]]) ?? []);

test('a create owns what it set, but not the identity or the status', async () => {
  const created = await update('maker', {
    ...pod({ containers: [{ name: 'c' }] }, { labels: { a: '1' } }),
    status: { phase: 'x' },
  });
  expect(created.metadata.managedFields?.[0]?.fieldsV1).toEqual({
    'f:metadata': { 'f:labels': { '.': {}, 'f:a': {} } },
    'f:spec': { 'f:containers': { 'k:{"name":"c"}': { '.': {}, 'f:name': {}, 'f:resources': {} } } },
  });
});

test('an update takes the fields that it changes, and a status write only the status', async () => {
  const edited = await update(
    'editor',
    { spec: { hostname: 'new' } },
    await apply('one', pod({ hostname: 'old', subdomain: 's' })),
  );
  expect(
    owners(await update('node', { spec: { subdomain: 'x' }, status: { phase: 'Running' } }, edited, 'status')),
  ).toEqual({
    one: ['.spec.subdomain'],
    editor: ['.spec.hostname'],
    node: ['.status.phase'],
  });
});

test("changing another manager's field is a conflict, unless forced", async () => {
  const withImage = (image: string) => pod({ containers: [{ name: 'c', image }] });
  const live = await apply('one', withImage('a'));
  await expect(apply('two', withImage('b'), live)).rejects.toThrow(
    'Apply failed with 1 conflict: conflict with "one": .spec.containers[name="c"].image',
  );
  expect(owners(await apply('two', withImage('b'), live, true)).one).not.toContain('.spec.containers[name="c"].image');
});

test("an empty map is owned too, so another manager's first key conflicts with it", async () => {
  const live = await apply('one', pod({}, { labels: {} }));
  await expect(apply('two', pod({}, { labels: { a: '1' } }), live)).rejects.toThrow(
    'conflict with "one": .metadata.labels',
  );
});

test('a field goes once its last owner stops mentioning it', async () => {
  const shared = await apply('two', pod({ hostname: 'h' }), await apply('one', pod({ hostname: 'h' })));
  const left = await apply('one', pod({}), shared);
  expect(left).toHaveProperty('spec.hostname', 'h');
  expect(await apply('two', pod({}), left)).not.toHaveProperty('spec.hostname');
});

test('a port is known by its number and its default protocol, and may not appear twice', async () => {
  const withPorts = (...ports: object[]) => pod({ containers: [{ name: 'c', ports }] });
  const live = await apply('one', withPorts({ containerPort: 53, protocol: 'TCP' }));
  const both = await apply(
    'two',
    withPorts({ containerPort: 53, name: 'tcp' }, { containerPort: 53, protocol: 'UDP' }),
    live,
  );
  expect(both).toHaveProperty('spec.containers.0.ports', [
    { name: 'tcp', containerPort: 53, protocol: 'TCP' },
    { containerPort: 53, protocol: 'UDP' },
  ]);
  await expect(apply('one', withPorts({ containerPort: 53 }, { containerPort: 53 }))).rejects.toThrow(
    'duplicate entries',
  );
});

test('cleared entries stay cleared until an apply, which may not silently overwrite', async () => {
  const cleared = await update(
    'editor',
    { metadata: { managedFields: [{}] } },
    await apply('one', pod({ hostname: 'a' })),
  );
  expect(owners(await update('editor', { spec: { hostname: 'b' } }, cleared))).toEqual({});
  await expect(apply('one', pod({ hostname: 'c' }), cleared)).rejects.toThrow('before-first-apply');
});

test('kubectl takes over from its own client-side apply without a conflict', async () => {
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(pod({ hostname: 'a' })) };
  const live = await update('kubectl-client-side-apply', pod({ hostname: 'a', subdomain: 's' }, { annotations }));
  expect(Object.values((await apply('kubectl', pod({ hostname: 'b' }), live)).metadata.annotations)[0]).toContain(
    '"b"',
  );
  await expect(apply('kubectl', pod({ subdomain: 't' }), live)).rejects.toThrow('.spec.subdomain');
});

test('many updaters are folded into ten entries', async () => {
  let live = await update('maker', pod({ hostname: 'a' }));
  for (let n = 0; n < 15; n++) live = await update(`writer-${n}`, { metadata: { labels: { [`l${n}`]: '' } } }, live);
  expect(Object.keys(owners(live))).toHaveLength(10);
  expect(Object.values(owners(live)).flat()).toHaveLength(17);
});

test('a write that ends up changing nothing keeps its old time', async () => {
  const live = await apply('one', pod({ hostname: 'a' }));
  const later = cloneJson(live);
  later.metadata.managedFields[0].time = '2999-01-01T00:00:00Z';
  keepTimesIfUnchanged(later, live);
  expect(later).toEqual(live);
});

test('the manager defaults to the program in the User-Agent', () => {
  expect(fieldManagerOf(undefined, 'kubectl/v1.34.3 (linux/amd64)')).toBe('kubectl');
  expect(() => fieldManagerOf('a\nb')).toThrow('printable');
});

test('after any forced applies, the object holds exactly what is owned, and repeating the last changes nothing', async () => {
  const step = fc.record({
    manager: fc.constantFrom('x', 'y', 'z'),
    labels: fc.dictionary(keys, fc.constantFrom('1', '2'), { minKeys: 1 }),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 6 }), async (steps) => {
    let live: KubeObject | undefined;
    for (const { manager, labels } of steps) {
      live = await apply(manager, pod({ hostname: 'h' }, { labels }), live, true);
      expect(live.metadata.labels).toMatchObject({ ...labels });
      expect(await apply(manager, pod({ hostname: 'h' }, { labels }), live)).toEqual(live);
    }
    const held = Object.keys(live.metadata.labels).map((key) => `.metadata.labels.${key}`);
    expect(new Set(Object.values(owners(live)).flat())).toEqual(new Set([...held, '.spec.hostname']));
  });
  await fc.assert(property, seeded);
});

test('a conflict lists at most a thousand fields', async () => {
  const labels = (value: string) => Object.fromEntries(Array.from({ length: 1500 }, (_, n) => [`k${n}`, value]));
  const live = await apply('one', pod({}, { labels: labels('a') }));
  const error = await apply('two', pod({}, { labels: labels('b') }), live).catch((error) => error);
  expect(error.message).toContain('at least 1000 conflicts');
  expect(error.details.causes).toHaveLength(1000);
});

test('field sets join, meet and differ as the sets of their paths do', () => {
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 3 },
      fc.constant({}),
      fc
        .tuple(tie('children'), fc.boolean())
        .map(([children, itself]) => (itself ? { '.': {}, ...children } : children)),
    ),
    children: fc.dictionary(fc.constantFrom('f:a', 'f:b'), tie('node'), { minKeys: 1, noNullPrototype: true }),
  }));
  const set = node.map((child) => ({ 'f:root': child }));
  const paths = (fields = {}) => new Set(pathsOf(fields));
  const property = fc.property(set, set, set, (a, b, c) => {
    expect(paths(union([a, b, c]))).toEqual(new Set([...paths(a), ...paths(b), ...paths(c)]));
    expect([...paths(intersection(a, b))]).toEqual([...paths(a)].filter((path) => paths(b).has(path)));
    expect([...paths(difference(a, b))]).toEqual([...paths(a)].filter((path) => !paths(b).has(path)));
  });
  fc.assert(property, seeded);
});

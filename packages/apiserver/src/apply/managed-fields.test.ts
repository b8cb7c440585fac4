import { cloneJson, type KubeObject } from '@coracle/api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keys, seeded } from '../decode/arbitrary.fixture.ts';
import { normalize } from '../decode/normalize.ts';
import { shapeOf } from '../decode/shape.ts';
import { applyMergePatch } from '../patch/merge-patch.ts';
import { pathsOf } from './field-set.ts';
import { applyConfiguration, fieldManagerOf, keepTimesIfUnchanged, recordUpdate } from './managed-fields.ts';

const shape = shapeOf('v1', 'Pod');
const writer = (manager: string, subresource = '') => ({
  shape,
  apiVersion: 'v1',
  manager,
  subresource,
  hasStatus: true,
});
const pod = (spec: object, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'a', ...metadata },
  spec,
});

function apply(manager: string, configuration: object, live?: KubeObject, force = false) {
  return applyConfiguration(normalize(configuration, shape, { partial: true }), live, { ...writer(manager), force });
}

function update(manager: string, patch: object, live?: KubeObject, subresource = '') {
  const object = normalize(applyMergePatch(live, patch), shape);
  recordUpdate(object, live, writer(manager, subresource));
  return object;
}

const owners = ({ metadata }: KubeObject) =>
  Object.fromEntries(metadata.managedFields?.map(({ manager, fieldsV1 }) => [manager, pathsOf(fieldsV1)]) ?? []);

test('a create owns what it set, but not the identity or the status', () => {
  const created = update('maker', {
    ...pod({ containers: [{ name: 'c' }] }, { labels: { a: '1' } }),
    status: { phase: 'x' },
  });
  expect(created.metadata.managedFields?.[0]?.fieldsV1).toEqual({
    'f:metadata': { 'f:labels': { '.': {}, 'f:a': {} } },
    'f:spec': { 'f:containers': { 'k:{"name":"c"}': { '.': {}, 'f:name': {}, 'f:resources': {} } } },
  });
});

test('an update takes the fields that it changes, and a status write only the status', () => {
  const edited = update(
    'editor',
    { spec: { hostname: 'new' } },
    apply('one', pod({ hostname: 'old', subdomain: 's' })),
  );
  expect(owners(update('node', { spec: { subdomain: 'x' }, status: { phase: 'Running' } }, edited, 'status'))).toEqual({
    one: ['.spec.subdomain'],
    editor: ['.spec.hostname'],
    node: ['.status.phase'],
  });
});

test("changing another manager's field is a conflict, unless forced", () => {
  const withImage = (image: string) => pod({ containers: [{ name: 'c', image }] });
  const live = apply('one', withImage('a'));
  expect(() => apply('two', withImage('b'), live)).toThrow(
    'Apply failed with 1 conflict: conflict with "one": .spec.containers[name="c"].image',
  );
  expect(owners(apply('two', withImage('b'), live, true)).one).not.toContain('.spec.containers[name="c"].image');
});

test("one manager's empty map does not conflict with another's first key", () => {
  const live = apply('one', pod({}, { labels: {} }));
  expect(apply('two', pod({}, { labels: { a: '1' } }), live).metadata.labels).toEqual({ a: '1' });
});

test('a field goes once its last owner stops mentioning it', () => {
  const shared = apply('two', pod({ hostname: 'h' }), apply('one', pod({ hostname: 'h' })));
  const left = apply('one', pod({}), shared);
  expect(left).toHaveProperty('spec.hostname', 'h');
  expect(apply('two', pod({}), left)).not.toHaveProperty('spec.hostname');
});

test('a port is known by its number and its default protocol, and may not appear twice', () => {
  const withPorts = (...ports: object[]) => pod({ containers: [{ name: 'c', ports }] });
  const live = apply('one', withPorts({ containerPort: 53, protocol: 'TCP' }));
  const both = apply(
    'two',
    withPorts({ containerPort: 53, name: 'tcp' }, { containerPort: 53, protocol: 'UDP' }),
    live,
  );
  expect(both).toHaveProperty('spec.containers.0.ports', [
    { name: 'tcp', containerPort: 53, protocol: 'TCP' },
    { containerPort: 53, protocol: 'UDP' },
  ]);
  expect(() => apply('one', withPorts({ containerPort: 53 }, { containerPort: 53 }))).toThrow('duplicate entries');
});

test('cleared entries stay cleared until an apply, which may not silently overwrite', () => {
  const cleared = update('editor', { metadata: { managedFields: [{}] } }, apply('one', pod({ hostname: 'a' })));
  expect(owners(update('editor', { spec: { hostname: 'b' } }, cleared))).toEqual({});
  expect(() => apply('one', pod({ hostname: 'c' }), cleared)).toThrow('before-first-apply');
});

test('kubectl takes over from its own client-side apply without a conflict', () => {
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(pod({ hostname: 'a' })) };
  const live = update('kubectl-client-side-apply', pod({ hostname: 'a', subdomain: 's' }, { annotations }));
  expect(Object.values(apply('kubectl', pod({ hostname: 'b' }), live).metadata.annotations)[0]).toContain('"b"');
  expect(() => apply('kubectl', pod({ subdomain: 't' }), live)).toThrow('.spec.subdomain');
});

test('many updaters are folded into ten entries', () => {
  let live = update('maker', pod({ hostname: 'a' }));
  for (let n = 0; n < 15; n++) live = update(`writer-${n}`, { metadata: { labels: { [`l${n}`]: '' } } }, live);
  expect(Object.keys(owners(live))).toHaveLength(10);
  expect(Object.values(owners(live)).flat()).toHaveLength(17);
});

test('a write that ends up changing nothing keeps its old time', () => {
  const live = apply('one', pod({ hostname: 'a' }));
  const later = cloneJson(live);
  later.metadata.managedFields[0].time = '2999-01-01T00:00:00Z';
  keepTimesIfUnchanged(later, live);
  expect(later).toEqual(live);
});

test('the manager defaults to the program in the User-Agent', () => {
  expect(fieldManagerOf(undefined, 'kubectl/v1.34.3 (linux/amd64)')).toBe('kubectl');
  expect(() => fieldManagerOf('a\nb')).toThrow('printable');
});

test('after any forced applies, the object holds exactly what is owned, and repeating the last changes nothing', () => {
  const step = fc.record({
    manager: fc.constantFrom('x', 'y', 'z'),
    labels: fc.dictionary(keys, fc.constantFrom('1', '2'), { minKeys: 1 }),
  });
  const property = fc.property(fc.array(step, { minLength: 1, maxLength: 6 }), (steps) => {
    let live: KubeObject | undefined;
    for (const { manager, labels } of steps) {
      live = apply(manager, pod({ hostname: 'h' }, { labels }), live, true);
      expect(live.metadata.labels).toMatchObject({ ...labels });
      expect(apply(manager, pod({ hostname: 'h' }, { labels }), live)).toEqual(live);
    }
    const held = Object.keys(live.metadata.labels).map((key) => `.metadata.labels.${key}`);
    expect(new Set(Object.values(owners(live)).flat())).toEqual(new Set([...held, '.spec.hostname']));
  });
  fc.assert(property, seeded);
});

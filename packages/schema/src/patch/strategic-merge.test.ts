import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../shape/arbitrary.fixture.ts';
import { shapeNamed } from '../shape/shape.ts';
import { atOnce } from '../shape/steps.ts';
import { strategicMergeSteps } from './strategic-merge.ts';

const applyStrategicMerge = (live, patch, shape) => atOnce(strategicMergeSteps(live, patch, shape));

const container = shapeNamed('io.k8s.api.core.v1.Container');
const podSpec = shapeNamed('io.k8s.api.core.v1.PodSpec');
const env = (names: Iterable<string>, more = {}) => [...names].map((name) => ({ name, ...more }));

test.each([
  ['a new item goes first', { env: env('D') }, 'DABC'],
  ['an item is deleted by its key', { env: env('B', { $patch: 'delete' }) }, 'AC'],
  ['a list is replaced on request', { env: [{ $patch: 'replace' }, { name: 'D' }] }, 'D'],
  ['an order is followed', { '$setElementOrder/env': env('CAB') }, 'CAB'],
  ['an order keeps the items it does not know', { '$setElementOrder/env': env('CDB'), env: env('D') }, 'ACDB'],
])('%s', (_, patch, names) => {
  expect(applyStrategicMerge({ env: env('ABC') }, patch, container)).toEqual({ env: env(names) });
});

test('a list without a merge key is replaced, and a list of strings merges as a set', () => {
  expect(applyStrategicMerge({ args: ['a'] }, { args: ['b'] }, container)).toEqual({ args: ['b'] });
  const patch = { finalizers: ['c', 'b'], '$deleteFromPrimitiveList/finalizers': ['a'] };
  const metadata = shapeNamed('io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta');
  expect(applyStrategicMerge({ finalizers: ['a', 'b'] }, patch, metadata)).toEqual({ finalizers: ['c', 'b'] });
});

test('$retainKeys clears the fields that it does not list', () => {
  const patch = { volumes: [{ $retainKeys: ['name', 'secret'], name: 'v', secret: {} }] };
  expect(applyStrategicMerge({ volumes: [{ name: 'v', emptyDir: {} }] }, patch, podSpec)).toEqual({
    volumes: [{ name: 'v', secret: {} }],
  });
});

test('no directive reaches the object where there was nothing to merge into', () => {
  const added = {
    name: 'new',
    image: null,
    '$setElementOrder/env': env('A'),
    env: [...env('A'), ...env('B', { $patch: 'delete' })],
  };
  expect(applyStrategicMerge({}, { containers: [added] }, podSpec)).toEqual({
    containers: [{ name: 'new', env: env('A') }],
  });
});

test.each([
  [{ env: [{ value: 'x' }] }, 'merge key: name'],
  [{ $patch: 'explode' }, 'unknown patch type'],
  [{ $retainKeys: ['name'], image: 'x' }, '$retainKeys'],
  [{ '$setElementOrder/env': env('A'), env: env('B') }, 'does not list'],
])('%j is refused', (patch, text) => {
  expect(() => applyStrategicMerge({ env: env('A') }, patch, container)).toThrow(text);
});

test("a patch as kubectl apply makes it yields the file's items in order, and keeps everyone else's", () => {
  const names = fc.shuffledSubarray([...'ABCDEF']);
  const property = fc.property(names, names, names, (live, lastApplied, wanted) => {
    const dropped = lastApplied.filter((name) => !wanted.includes(name));
    const added = wanted.filter((name) => !live.includes(name));
    const patch = { '$setElementOrder/env': env(wanted), env: [...env(added), ...env(dropped, { $patch: 'delete' })] };
    const result = applyStrategicMerge({ env: env(live) }, patch, container).env.map(({ name }) => name);
    const isOthers = (name: string) => !wanted.includes(name) && !dropped.includes(name);
    expect(result.filter((name) => !isOthers(name))).toEqual(wanted);
    expect(result.filter(isOthers)).toEqual(live.filter(isOthers));
  });
  fc.assert(property, seeded);
});

test('an item that a patch names again is merged again, until that has cost too much', () => {
  const live = { containers: [{ name: 'c', env: env(Array.from({ length: 10_000 }, (_, n) => `E${n}`)) }] };
  const repeated = (count: number, item: object) => ({ containers: Array(count).fill({ name: 'c', ...item }) });
  expect(applyStrategicMerge(live, repeated(5000, { env: [] }), podSpec)).toEqual(live);
  expect(applyStrategicMerge(live, repeated(5, { env: env('A') }), podSpec).containers[0].env).toHaveLength(10_001);
  expect(() => applyStrategicMerge(live, repeated(5000, { env: env('A') }), podSpec)).toThrow('repeats list items');
});

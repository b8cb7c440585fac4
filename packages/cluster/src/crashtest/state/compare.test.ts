import { parseCidr } from '@coracle/api';
import { expect, test } from 'vitest';
import { compare, straysIn } from './compare.ts';

const RESOURCE = 'sites.example.com';
const rules = { written: new Set([RESOURCE]), addresses: parseCidr('10.16.0.0/12'), ignore: [] };

const site = (name: string, fields = {}, metadata = {}) => ({
  kind: 'Site',
  metadata: { name, ...metadata },
  ...fields,
});
const stateOf = (objects) => new Map([[RESOURCE, objects]]);

/** The differences of the last list of objects from the others. */
function differences(lists, overrides = {}) {
  const found = compare(lists.slice(0, -1).map(stateOf), stateOf(lists.at(-1)), { ...rules, ...overrides });
  return found.map(({ type, object, fields }) => [type, object, ...fields.map(({ path }) => path)].join(' '));
}

const statuses = (...all) => all.map((status) => [site('a', { status })]);

test('a value that differs between undisturbed runs may be anything, but must be there', () => {
  expect(differences(statuses({ key: 'x', n: 1 }, { key: 'y', n: 1 }, { key: 'z', n: 1 }))).toEqual([]);
  expect(differences(statuses({ key: 'x', n: 1 }, { key: 'y', n: 1 }, { n: 2 }))).toEqual([
    'different Site a status.key status.n',
  ]);
});

test("times, uids and the cluster's addresses may differ even if two runs agreed on them by chance", () => {
  const usual = { text: 'at 2026-01-01T10:00:00Z on http://10.16.0.7/', uid: '11111111-2222-3333-4444-555555555555' };
  const other = { text: 'at 2026-01-01T10:00:09Z on http://10.16.0.8/', uid: '99999999-2222-3333-4444-555555555555' };
  expect(differences(statuses(usual, usual, other))).toEqual([]);
  expect(differences(statuses({ dns: '192.0.2.1' }, { dns: '192.0.2.1' }, { dns: '192.0.2.2' }))).toHaveLength(1);
});

test('a generation may differ, as long as the status has caught up with it', () => {
  const at = (generation, observedGeneration) => [site('a', { status: { observedGeneration } }, { generation })];
  expect(differences([at(1, 1), at(1, 1), at(3, 3)])).toEqual([]);
  expect(differences([at(2, 2), at(2, 2), at(2, 1)])).toEqual(['different Site a status.observedGeneration']);
});

test('the order of a list does not count, and its items are named', () => {
  const [ready, busy] = ['Ready', 'Busy'].map((type) => ({ type, status: 'True' }));
  const usual = { conditions: [ready, busy] };
  expect(differences(statuses(usual, usual, { conditions: [busy, ready] }))).toEqual([]);
  expect(differences(statuses(usual, usual, { conditions: [busy, { ...ready, status: 'False' }] }))).toEqual([
    'different Site a status.conditions[Ready].status',
  ]);
});

test('keys that differ between undisturbed runs leave the others compared', () => {
  const samples = [
    { x1: 1, n: 1 },
    { x2: 1, n: 1 },
  ];
  expect(differences(statuses(...samples, { x3: 1, n: 1 }))).toEqual([]);
  expect(differences(statuses(...samples, { x3: 1, n: 2 }))).toEqual(['different Site a status.n']);
});

test('objects with generated names are matched by what they hold, and counted', () => {
  const [leader, follower] = ['leader', 'follower'].map((role) => (name) => site(name, { spec: { role } }));
  const samples = [
    [leader('a'), follower('b')],
    [follower('c'), leader('d')],
  ];
  expect(differences([...samples, [follower('e'), leader('f')]])).toEqual([]);
  expect(differences([...samples, [leader('e'), follower('f'), follower('g')]])).toEqual(['doubled Site g']);
  expect(differences([...samples, [follower('e')]])).toEqual(['missing Site a']);
});

test('an object with a lasting name is not replaced by another', () => {
  const other = site('b', { spec: { size: 1 } });
  expect(differences([[site('a')], [site('a')], [other]])).toEqual(['leaked Site b', 'missing Site a']);
});

test('an object that is still being deleted is stuck', () => {
  const dying = site('a', {}, { deletionTimestamp: '2026-01-01T10:00:00Z', finalizers: ['example.com/x'] });
  expect(differences([[], [], [dying]])).toEqual(['stuck Site a metadata.finalizers']);
});

test('an ignored path covers what is below it, and not its namesakes', () => {
  const runs = statuses({}, {}, { tries: { last: 2 }, triesLeft: 1 });
  expect(differences(runs, { ignore: ['Site:status.tries'] })).toEqual(['different Site a status.triesLeft']);
  expect(differences(runs, { ignore: ['status'] })).toEqual([]);
});

test("a Secret's values are not shown", () => {
  const secret = (password) => stateOf([{ kind: 'Secret', metadata: { name: 'a' }, data: { password } }]);
  const found = compare([secret('first'), secret('first')], secret('second'), rules);
  expect(found).toHaveLength(1);
  expect(JSON.stringify(found)).not.toMatch(/first|second/);
});

test('undisturbed runs that made different numbers of objects have strays', () => {
  expect(straysIn([[site('a')], [site('a'), site('b')]].map(stateOf), rules)).toEqual(['Site b']);
});

test('a password may be anything, but its copies must agree with it', () => {
  const run = (password, copy = password) => [
    { kind: 'Secret', metadata: { name: 'db' }, data: { password: btoa(password) } },
    site('a', { spec: { url: `postgres://app:${copy}@db/` } }),
  ];
  const samples = [run('swordfish'), run('marlinspike')];
  expect(differences([...samples, run('halyard')])).toEqual([]);
  expect(differences([...samples, run('halyard', 'bowsprit')])).toEqual(['different Site a spec.url']);
  expect(differences([...samples, run('halyard', 'bowsprit')], { ignore: ['Site:spec.url'] })).toEqual([]);
  expect(differences([run('1800000001'), run('1800000004'), run('1800000007', '1800000008')])).toEqual([]);
});

test('what refers to a generated name must refer to the object that is there', () => {
  const run = (name, child = name) => [site(name, {}, { generateName: 'a-' }), site('a', { status: { child } })];
  const samples = [run('a-bcdfg'), run('a-hjklm')];
  expect(differences([...samples, run('a-npqrs')])).toEqual([]);
  expect(differences([...samples, run('a-npqrs', 'a-tvwxz')])).toEqual(['different Site a status.child']);
});

test.for([
  ['foos.samplecontroller.k8s.io', 1],
  ['ingresses.networking.k8s.io', 0],
  ['deployments.apps', 0],
  ['pods', 0],
] as const)("the status of %s counts only if it is not the cluster's work", ([resource, count]) => {
  const at = (phase) => new Map([[resource, [site('a', { status: { phase } })]]]);
  expect(compare([at('Up'), at('Up')], at('Down'), { ...rules, written: new Set([resource]) })).toHaveLength(count);
});

import type { Driver } from '../driver.ts';
import { type HostileCase, mapOf, nameOf, store, times } from '../hostile-case.ts';

const configMaps = '/api/v1/namespaces/default/configmaps';
const templates = '/api/v1/namespaces/default/podtemplates';
const revisions = '/apis/apps/v1/namespaces/default/controllerrevisions';

const metadata = { name: 'a' };
const typed = { apiVersion: 'v1', kind: 'ConfigMap', metadata };

const patch = (type: string, collection: string, body: object, query = '') => ({
  method: 'PATCH',
  path: `${collection}/a?fieldManager=bench${query}`,
  body,
  headers: { 'content-type': `application/${type}` },
});
const strategic = (body: object) => patch('strategic-merge-patch+json', templates, body);
const apply = (collection: string, body: object, query = '') => patch('apply-patch+yaml', collection, body, query);
const creating = (path: string, body: () => object) => (user: Driver) =>
  store(user, { method: 'POST', path, body: body() });

const variables = (count: number, more = {}) => times(count, (index) => ({ name: nameOf(index), ...more }));
const template = (...containers: object[]) => ({ template: { spec: { containers } } });
const withVariables = (count: number) => ({
  apiVersion: 'v1',
  kind: 'PodTemplate',
  metadata,
  ...template({ name: 'c', image: 'i', env: variables(count) }),
});
/** With their owners, no more variables or keys fit in an object. */
const [mostVariables, mostKeys] = [24_000, 68_000];
const fullTemplate = creating(templates, () => withVariables(mostVariables));
const fullMap = creating(configMaps, () => ({ metadata, data: mapOf(mostKeys, () => '') }));
const otherKeys = (count: number) =>
  mapOf(
    count,
    () => '',
    (index) => `x${index.toString(36)}`,
  );

const managers = (count: number, fields: (index: number) => object) =>
  times(count, (index) => ({
    manager: nameOf(index),
    operation: 'Apply',
    apiVersion: 'v1',
    fieldsType: 'FieldsV1',
    fieldsV1: fields(index),
  }));
const manyManagers = (fields: (index: number) => object) =>
  creating(configMaps, () => ({ metadata: { ...metadata, managedFields: managers(11_000, fields) } }));

const ok = { status: 200 };
const tooLargeToStore = { status: 413, message: /in storage/ };

export const cases: HostileCase[] = [
  {
    name: 'Strategic: one container named 90,000 times',
    setUp: fullTemplate,
    request: () => strategic(template(...times(90_000, () => ({ name: 'c', env: [] })))),
    expected: { status: 413, message: /repeats list items/ },
  },
  {
    name: 'Strategic: the same, each time with a variable',
    setUp: fullTemplate,
    request: () => strategic(template(...times(50_000, () => ({ name: 'c', env: variables(1) })))),
    expected: { status: 413, message: /repeats list items/ },
  },
  {
    name: 'Strategic: 74,000 variables, in reverse order',
    setUp: fullTemplate,
    request: () =>
      strategic(template({ name: 'c', env: variables(74_000), '$setElementOrder/env': variables(74_000).reverse() })),
    expected: tooLargeToStore,
  },
  {
    name: 'Merge: 68,000 keys, all changed',
    setUp: fullMap,
    request: () => patch('merge-patch+json', configMaps, { data: mapOf(mostKeys, () => 'a') }),
    expected: tooLargeToStore,
  },
  {
    name: 'Merge: 100,000 more keys',
    setUp: fullMap,
    request: () => patch('merge-patch+json', configMaps, { data: otherKeys(100_000) }),
    expected: tooLargeToStore,
  },
  {
    name: 'Merge: 20 small patches at once to a full object',
    setUp: fullMap,
    request: () => times(20, () => patch('merge-patch+json', configMaps, { data: { a: '' } }, '&dryRun=All')),
    expected: ok,
  },
  {
    name: 'JSON Patch: 10,000 moves at the head of a long list',
    setUp: creating(revisions, () => ({ metadata, revision: 1, data: { a: times(290_000, () => ({})) } })),
    request: () => {
      const moves = times(10_000, () => ({ op: 'move', from: '/data/a/0', path: '/data/a/1' }));
      return patch('json-patch+json', revisions, moves);
    },
    expected: { status: 413, message: /shifts more than/ },
  },
  {
    name: 'JSON Patch: 10,000 copies of a full map',
    setUp: fullMap,
    request: () => {
      const copies = times(10_000, () => ({ op: 'copy', from: '/data', path: '/binaryData' }));
      return patch('json-patch+json', configMaps, copies);
    },
    expected: { status: 400, message: /more than \d+ values/ },
  },
  {
    name: 'Apply: 68,000 keys in place of 68,000 others',
    setUp: (user) => store(user, apply(configMaps, { ...typed, data: mapOf(mostKeys, () => '') })),
    request: () => apply(configMaps, { ...typed, data: otherKeys(mostKeys) }),
    expected: ok,
  },
  {
    name: 'Apply: 68,000 conflicts',
    setUp: fullMap,
    request: () => apply(configMaps, { ...typed, data: mapOf(mostKeys, () => 'a') }),
    expected: { status: 409, message: /at least 1000 conflicts/ },
  },
  {
    name: 'Apply: 85,000 variables over 24,000',
    setUp: fullTemplate,
    request: () => apply(templates, withVariables(85_000), '&force=true'),
    expected: tooLargeToStore,
  },
  {
    name: 'Managed fields: 11,000 owners of one map, and 100,000 new keys',
    setUp: manyManagers(() => ({ 'f:data': {} })),
    request: () => apply(configMaps, { ...typed, data: otherKeys(100_000) }, '&force=true'),
    expected: tooLargeToStore,
  },
  {
    name: 'Managed fields: 11,000 owners of a key each, and a second apply',
    async setUp(user) {
      await manyManagers((index) => ({ 'f:data': { [`f:${nameOf(index)}`]: {} } }))(user);
      await store(user, apply(configMaps, { ...typed, data: { a: '' } }));
    },
    request: () => apply(configMaps, { ...typed, data: { a: '' } }),
    expected: ok,
  },
  {
    name: 'Managed fields: 14,000 updaters to fold into one',
    request: () => {
      const entries = managers(14_000, (index) => ({ [`f:${nameOf(index)}`]: {} }));
      const managedFields = entries.map((entry) => ({ ...entry, operation: 'Update' }));
      return { method: 'POST', path: configMaps, body: { metadata: { ...metadata, managedFields } } };
    },
    expected: { status: 201 },
  },
];

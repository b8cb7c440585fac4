// Defaults, validation and admission of the built-in kinds, and selectors.
import { type HostileCase, mapOf, nameOf, store, times } from '../hostile-case.ts';

const inDefault = (plural: string, group = 'api/v1') => `/${group}/namespaces/default/${plural}`;
const metadata = { name: 'a' };

const post = (path: string, body: object) => ({ method: 'POST', path, body: { metadata, ...body } });
const pod = (spec: object, more = {}) =>
  post(inDefault('pods'), { spec: { schedulerName: 'nobody', ...spec }, ...more });
const containers = (count: number, more = {}) =>
  times(count, (index) => ({ name: nameOf(index), image: 'i', ...more }));
const resources = (count: number, amount: (index: number) => string) =>
  mapOf(count, amount, (index) => `a/${index.toString(36)}`);

const invalid = (message: RegExp) => ({ status: 422, message });
const tooLargeToStore = { status: 413, message: /in storage/ };

export const cases: HostileCase[] = [
  {
    name: 'Defaults: 299,000 empty claim templates',
    request: () => {
      const volumeClaimTemplates = times(299_000, () => ({}));
      return post(inDefault('statefulsets', 'apis/apps/v1'), { spec: { volumeClaimTemplates } });
    },
    expected: tooLargeToStore,
  },
  {
    name: 'Defaults: 36,000 containers',
    request: () => pod({ containers: containers(36_000) }),
    expected: tooLargeToStore,
  },
  {
    name: 'Defaults: 10,000 containers with three probes',
    request: () => {
      const probe = { grpc: {} };
      return pod({
        containers: containers(10_000, { livenessProbe: probe, readinessProbe: probe, startupProbe: probe }),
      });
    },
    expected: tooLargeToStore,
  },
  {
    name: 'Defaults: 19,000 resources of a sidecar, and 8,000 init containers',
    request: () => {
      const sidecar = {
        name: 's',
        image: 'i',
        restartPolicy: 'Always',
        resources: { limits: resources(19_000, () => '1') },
      };
      const initContainers = [sidecar, ...containers(8000)];
      return pod({ resources: { limits: { cpu: '1' } }, initContainers, containers: [{ name: 'c', image: 'i' }] });
    },
    expected: tooLargeToStore,
  },
  {
    name: 'Quantities: 20,000 with 300 digits',
    request: () => post(inDefault('resourcequotas'), { spec: { hard: resources(20_000, (index) => `${index}1e297`) } }),
    expected: { status: 201 },
  },
  {
    name: 'Quantities: 20,000 to round and compare',
    request: () =>
      pod({ containers: containers(1, { resources: { limits: resources(20_000, (index) => `${index}1n`) } }) }),
    expected: invalid(/must be an integer/),
  },
  {
    name: 'Validation: 290,000 faults',
    request: () => post(inDefault('configmaps'), { metadata: { ...metadata, finalizers: times(290_000, () => '/') } }),
    expected: invalid(/must be non-empty/),
  },
  {
    name: 'Validation: 10,000 faults that quote 1 MB',
    request: () => {
      const spread = { labelSelector: {}, matchLabelKeys: times(10_000, () => 'a') };
      const labels = { a: 'x'.repeat(2 ** 20) };
      return pod(
        { containers: containers(1), topologySpreadConstraints: [spread] },
        { metadata: { ...metadata, labels } },
      );
    },
    expected: invalid(/no more than 63 characters/),
  },
  {
    name: 'Validation: a path of three million slashes',
    request: () =>
      pod({ containers: containers(1), volumes: [{ name: 'v', hostPath: { path: '/'.repeat(3_000_000) } }] }),
    expected: tooLargeToStore,
  },
  {
    name: 'Validation: a Service of 22,000 ports',
    request: () => {
      const ports = times(22_000, (index) => ({ name: nameOf(index), port: index + 1 }));
      return post(inDefault('services'), { spec: { ports } });
    },
    expected: tooLargeToStore,
  },
  {
    name: 'Admission: 20,000 default limits for 5,000 containers',
    setUp: (user) => {
      const limits = [{ type: 'Container', default: resources(20_000, () => '1') }];
      return store(user, post(inDefault('limitranges'), { spec: { limits } }));
    },
    request: () => pod({ containers: containers(5000) }),
    expected: { status: 403, message: /more than \d+ amounts/ },
  },
  {
    name: 'Admission: 30,000 tolerations of a RuntimeClass, and as many of the pod',
    setUp: (user) => {
      const tolerations = times(30_000, (index) => ({ key: nameOf(index) }));
      return store(user, post('/apis/node.k8s.io/v1/runtimeclasses', { handler: 'runc', scheduling: { tolerations } }));
    },
    request: () => {
      const tolerations = times(30_000, (index) => ({ key: `x${index}` }));
      return pod({ containers: containers(1), runtimeClassName: 'a', tolerations });
    },
    expected: { status: 201 },
  },
  {
    name: 'Selectors: 15,000 requirements on 2,000 objects',
    async setUp(user) {
      const labelled = (index: number) =>
        post(inDefault('configmaps'), { metadata: { name: nameOf(index), labels: { a: 'b' } } });
      for (let index = 0; index < 2000; index++) await store(user, labelled(index));
    },
    request: () => {
      const selector = times(15_000, (index) => `!${nameOf(index)}`).join();
      return times(20, () => ({ method: 'GET', path: `${inDefault('configmaps')}?labelSelector=${selector}` }));
    },
    expected: { status: 200 },
  },
  {
    name: 'Selectors: 20 objects of 68,000 labels, as a table',
    async setUp(user) {
      const labels = mapOf(68_000, () => '');
      for (const name of times(20, nameOf))
        await store(user, post(inDefault('configmaps'), { metadata: { name, labels } }));
    },
    request: () => ({
      method: 'GET',
      path: `${inDefault('configmaps')}?labelSelector=k0&includeObject=None`,
      headers: { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' },
    }),
    expected: { status: 200 },
  },
];

// What the benchmarks create.
import type { Deployment, Draft, Node, Pod, PodSpec } from '@coracle/api';
import { until } from '../test/support/waiting.ts';
import { Driver } from './driver.ts';

const podSpec: Draft<PodSpec> = {
  containers: [
    {
      name: 'nginx',
      image: 'nginx:1.27',
      ports: [{ containerPort: 80 }],
      readinessProbe: { httpGet: { path: '/', port: 80 } },
      resources: { requests: { cpu: '10m', memory: '16Mi' }, limits: { memory: '128Mi' } },
    },
  ],
};

/** No scheduler takes it. */
export function pod(name: string, spec: Draft<PodSpec> = {}): Draft<Pod> {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, labels: { app: 'bench' } },
    spec: { ...podSpec, schedulerName: 'nobody', ...spec },
  };
}

export function deployment(name: string, replicas: number): Draft<Deployment> {
  const labels = { app: name };
  const spec = { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec } };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name }, spec };
}

export const podsPerNode = 110;

export function node(name: string): Draft<Node> {
  const capacity = { cpu: '32', memory: '128Gi', pods: String(podsPerNode) };
  const status = { capacity, allocatable: capacity, conditions: [{ type: 'Ready', status: 'True' }] };
  return { apiVersion: 'v1', kind: 'Node', metadata: { name, labels: { 'kubernetes.io/hostname': name } }, status };
}

/** Resolves to the namespace's path under /api/v1, once it can take pods. */
export async function createNamespace(driver: Driver, name: string): Promise<string> {
  await driver.create('/api/v1/namespaces', { apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  await until(() => driver.get(`/api/v1/namespaces/${name}/serviceaccounts/default`));
  return `/api/v1/namespaces/${name}`;
}

/** An administrator's certificate would skip RBAC and fairness, so the work is done by a service account. */
export async function connectAsUser(kubeconfig: string): Promise<Driver> {
  const admin = await Driver.connect(kubeconfig);
  const [apiGroup, metadata] = ['rbac.authorization.k8s.io', { namespace: 'default', name: 'bench' }];
  const accounts = '/api/v1/namespaces/default/serviceaccounts';
  await admin.create(accounts, { metadata });
  await admin.create(`/apis/${apiGroup}/v1/clusterrolebindings`, {
    metadata: { name: metadata.name },
    roleRef: { apiGroup, kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', ...metadata }],
  });
  const request = { spec: { expirationSeconds: 86_400 } };
  const { status } = await admin.create<{ status: { token: string } }>(`${accounts}/${metadata.name}/token`, request);
  await admin.close();
  const user = await Driver.connect(kubeconfig, status.token);
  await until(() => user.get(accounts));
  return user;
}

export function untilUntainted(driver: Driver, count: number): Promise<unknown> {
  return until(
    async () =>
      (await driver.get<{ items: Node[] }>('/api/v1/nodes')).items.filter((each) => !each.spec.taints?.length)
        .length === count,
  );
}

/** About 1 MB, in 6,000 described fields. */
export function largeDefinition(): object {
  const fields = (count: number, field: object) =>
    Object.fromEntries(Array.from({ length: count }, (_, index) => [`field${index}`, field]));
  const text = { type: 'string', description: 'x'.repeat(120) };
  const properties = {
    spec: { type: 'object', properties: fields(100, { type: 'object', properties: fields(60, text) }) },
  };
  const version = {
    name: 'v1',
    served: true,
    storage: true,
    schema: { openAPIV3Schema: { type: 'object', properties } },
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'giants.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { plural: 'giants', kind: 'Giant' },
      versions: [version],
    },
  };
}

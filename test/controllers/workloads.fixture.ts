import { type Container, type Draft, Events, isDeleting, isPodReady, type Pod, type PodSpec, Pods } from '@coracle/api';
import type { Client } from '@coracle/client';
import { until } from '../support/index.ts';

export const nginx: Draft<Container> = {
  name: 'main',
  image: 'nginx:1.27',
  readinessProbe: { httpGet: { path: '/', port: 80 }, periodSeconds: 1, timeoutSeconds: 10 },
  resources: { requests: { cpu: '10m' }, limits: { memory: '64Mi' } },
};

/** Such pods stay unstarted, so that a test can play their node's part. */
export const unscheduled = { schedulerName: 'nobody' };

export function podTemplate(app: string, spec: Draft<PodSpec> = {}) {
  return { metadata: { labels: { app } }, spec: { terminationGracePeriodSeconds: 1, containers: [nginx], ...spec } };
}

/** What Deployments, ReplicaSets, StatefulSets and DaemonSets have in common. */
export function workload(namespace: string, name: string, spec: object = {}, podSpec?: Draft<PodSpec>) {
  return {
    metadata: { namespace, name },
    spec: { selector: { matchLabels: { app: name } }, template: podTemplate(name, podSpec), ...spec },
  };
}

export function service(namespace: string, name: string, spec: object = {}) {
  return { metadata: { namespace, name }, spec: { selector: { app: name }, ports: [{ port: 80 }], ...spec } };
}

export const claimTemplate = {
  metadata: { name: 'data' },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } },
};

export async function podsOf(client: Client, namespace: string, app: string): Promise<Pod[]> {
  return (await client.list(Pods, { namespace, labelSelector: `app=${app}` })).items;
}

/** Waits until exactly this many of the app's pods are left that are not terminating, and all are ready. */
export function readyPods(client: Client, namespace: string, app: string, count: number): Promise<Pod[]> {
  return until(async () => {
    const pods = (await podsOf(client, namespace, app)).filter((pod) => !isDeleting(pod));
    return pods.length === count && pods.every(isPodReady) && pods;
  });
}

export function eventAbout(client: Client, namespace: string, reason: string) {
  return until(async () => (await client.list(Events, { namespace })).items.find((event) => event.reason === reason));
}

export const names = (objects: readonly { metadata: { name: string } }[]) =>
  objects.map(({ metadata }) => metadata.name).sort();

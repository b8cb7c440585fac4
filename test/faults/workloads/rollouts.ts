import { Deployments, Pods, Services, StatefulSets } from '@coracle/api';
import { type Client, pause } from '@coracle/client';
import { namespaces } from '../history.ts';
import type { Random } from '../random.ts';
import { POD_PROGRAM } from '../record/pod-processes.ts';
import { type Actor, tolerate } from './actor.ts';

const namespace = namespaces.rollouts;
export const nodeNames = ['node-1', 'node-2'];

/** As the first process of its container the program ignores SIGTERM, so a pod outlives its deletion by a second. */
export const podSpec = {
  terminationGracePeriodSeconds: 1,
  automountServiceAccountToken: false,
  containers: [
    { name: 'main', image: 'busybox:1.36', command: [POD_PROGRAM, '3600'], resources: { limits: { memory: '32Mi' } } },
  ],
};

function workload(name: string, replicas: number, random: Random, nodeSelector?: Record<string, string>) {
  const labels = { name, app: name.replace(/-\d+$/, ''), release: `r${random.between(1, 3)}` };
  const template = { metadata: { labels }, spec: { ...podSpec, nodeSelector } };
  return { metadata: { namespace, name }, spec: { replicas, selector: { matchLabels: { name } }, template } };
}

const deploymentName = (random: Random) => `web-${random.between(1, 2)}`;

function release(client: Client, random: Random): Promise<unknown> {
  return client.apply(Deployments, workload(deploymentName(random), random.between(1, 2), random));
}

function withdraw(client: Client, random: Random): Promise<unknown> {
  const propagationPolicy = random.pick(['Background', 'Background', 'Foreground'] as const);
  return client.delete(Deployments, { namespace, name: deploymentName(random) }, { propagationPolicy });
}

/** The same pod names then have to stop on one node and start on the other. */
function moveStatefulSet(client: Client, random: Random): Promise<unknown> {
  const node = { 'kubernetes.io/hostname': random.pick(nodeNames) };
  return client.apply(StatefulSets, workload('db', random.between(1, 2), random, node));
}

function deleteStatefulPod(client: Client): Promise<unknown> {
  return client.delete(Pods, { namespace, name: 'db-0' });
}

export async function prepareRollouts(client: Client, random: Random): Promise<void> {
  const spec = { selector: { app: 'web' }, ports: [{ port: 80 }] };
  await client.apply(Services, { metadata: { namespace, name: 'web' }, spec });
  await Promise.all([release(client, random), moveStatefulSet(client, random)]);
}

export async function rollOut({ client, random, signal }: Actor): Promise<void> {
  while (!signal.aborted) {
    const step = random.pick([release, release, release, withdraw, withdraw, moveStatefulSet, deleteStatefulPod]);
    await step(client, random).catch(tolerate);
    await pause(random.between(100, 1500), signal);
  }
}

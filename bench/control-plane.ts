import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ConfigMap, Pod } from '@coracle/api';
import { until } from '../test/support/waiting.ts';
import { Driver, inParallel } from './driver.ts';
import { connectAsUser, createNamespace, deployment, node, pod, podsPerNode, untilUntainted } from './objects.ts';
import { cpuSeconds, megabytes, secondsFor } from './processes.ts';
import type { Figures } from './report.ts';
import type { System } from './systems.ts';

const settleSeconds = 15;
const idleSeconds = 20;

export async function measureControlPlane(start: () => Promise<System>): Promise<Figures> {
  const began = performance.now();
  const system = await start();
  try {
    const admin = await Driver.connect(system.kubeconfig);
    await until(() => admin.get('/api/v1/namespaces/default/serviceaccounts/default'));
    const startSeconds = (performance.now() - began) / 1000;
    await admin.close();
    const driver = await connectAsUser(system.kubeconfig);

    const processes = await system.processes();
    const all = processes.map(({ pid }) => pid);
    const allButEtcd = processes.filter(({ name }) => name !== 'etcd').map(({ pid }) => pid);
    await sleep(settleSeconds * 1000);
    const cpuBefore = cpuSeconds(all);
    await sleep(idleSeconds * 1000);

    const figures = {
      'Empty folder to the default service account (s)': startSeconds,
      'Idle memory, without etcd (MB)': megabytes(allButEtcd),
      'Idle CPU, with etcd (% of a core)': ((cpuSeconds(all) - cpuBefore) / idleSeconds) * 100,
      '20 Deployments of 100 pods, bound on 200 nodes (pods/s)': await bindPods(driver),
      ...(await createAndReadPods(driver)),
      '1,000 ConfigMaps of 1 KB to 100 watchers (events/s)': await fanOut(driver),
      'Memory after all of that, without etcd (MB)': megabytes(allButEtcd),
    };
    await driver.close();
    return figures;
  } finally {
    await system.stop();
  }
}

async function bindPods(driver: Driver): Promise<number> {
  const [nodes, deployments, replicas] = [200, 20, 100];
  await inParallel(nodes, (i) => driver.create('/api/v1/nodes', node(`node-${i}`)));
  await untilUntainted(driver, nodes);
  const path = await createNamespace(driver, 'binding');
  const bound = new Set<string>();
  const { done } = await driver.watch<Pod>(
    `${path}/pods`,
    ({ metadata, spec }) => !!spec.nodeName && bound.add(metadata.uid).size === deployments * replicas,
  );
  const apply = (i: number) =>
    driver.create('/apis/apps/v1/namespaces/binding/deployments', deployment(`web-${i}`, replicas));
  const seconds = await secondsFor(() => Promise.all([inParallel(deployments, apply), done]));
  const { items } = await driver.get<{ items: Pod[] }>(`${path}/pods`);
  const loads = Array.from({ length: nodes }, (_, i) => items.filter(({ spec }) => spec.nodeName === `node-${i}`));
  assert.deepEqual([items.length, loads.flat().length], [bound.size, bound.size]);
  assert(loads.every(({ length }) => length <= podsPerNode));
  await untilEventsStop(driver, path);
  return bound.size / seconds;
}

/** Both systems write Events in the background, which must not be charged to the next row. */
async function untilEventsStop(driver: Driver, namespace: string): Promise<void> {
  const count = async () => {
    const { metadata } = await driver.get<{ metadata: { remainingItemCount?: number } }>(`${namespace}/events?limit=1`);
    return 1 + (metadata.remainingItemCount ?? 0);
  };
  const atOnce = await count();
  let [before, now] = [0, atOnce];
  while (now > before) [before, now] = [now, await sleep(500).then(count)];
  console.error(`${atOnce} of ${now} Events were written by the time that every pod was bound`);
}

async function createAndReadPods(driver: Driver): Promise<Figures> {
  const count = 5000;
  const pods = `${await createNamespace(driver, 'pods')}/pods`;
  const uids: string[] = [];
  const create = async (i: number) => {
    uids[i] = (await driver.create<Pod>(pods, pod(`pod-${i}`))).metadata.uid;
  };
  const get = async (i: number) => assert.equal((await driver.get<Pod>(`${pods}/pod-${i}`)).metadata.uid, uids[i]);
  const list = async () => {
    const listed = new Set((await driver.get<{ items: Pod[] }>(pods)).items.map(({ metadata }) => metadata.uid));
    assert(listed.size === count && uids.every((uid) => listed.has(uid)));
  };
  const lists = 5;
  return {
    'Create 5,000 pods from 64 connections (pods/s)': count / (await secondsFor(() => inParallel(count, create))),
    'Get each from 64 connections (pods/s)': count / (await secondsFor(() => inParallel(count, get))),
    'List them (pods/s)': (lists * count) / (await secondsFor(() => inParallel(lists, list, 1))),
  };
}

async function fanOut(driver: Driver): Promise<number> {
  const [count, watchers] = [1000, 100];
  const maps = `${await createNamespace(driver, 'watching')}/configmaps`;
  await until(() => driver.get(`${maps}/kube-root-ca.crt`));
  const data = { text: 'x'.repeat(1024) };
  const watches = await Promise.all(
    Array.from({ length: watchers }, () => {
      const seen = new Set<string>();
      return driver.watch<ConfigMap>(maps, (map) => {
        assert(map.data?.text === data.text && !seen.has(map.metadata.name));
        return seen.add(map.metadata.name).size === count;
      });
    }),
  );
  const create = (i: number) =>
    driver.create(maps, { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: `map-${i}` }, data });
  return (
    (count * watchers) /
    (await secondsFor(() => Promise.all([inParallel(count, create), ...watches.map(({ done }) => done)])))
  );
}

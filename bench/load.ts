// The work whose rate is compared: binding, creating, reading and watching.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ConfigMap, Event, Pod } from '@coracle/api';
import { until } from '../test/support/waiting.ts';
import { connections, Driver, inParallel } from './driver.ts';
import { connectAsUser, createNamespace, deployment, node, pod, podsPerNode, untilUntainted } from './objects.ts';
import { cpuSeconds, secondsFor } from './processes.ts';
import type { Figures } from './report.ts';
import type { System } from './systems.ts';

type Processes = Awaited<ReturnType<System['processes']>>;

/** The load alone, without the wait for the idle figures. */
export async function measureLoad(start: () => Promise<System>, asAdmin = false): Promise<Figures> {
  const system = await start();
  try {
    const admin = await Driver.connect(system.kubeconfig);
    await until(() => admin.get('/api/v1/namespaces/default/serviceaccounts/default'));
    const driver = asAdmin ? admin : await connectAsUser(system.kubeconfig);
    const figures = await applyLoad(driver, await system.processes());
    await Promise.all([admin.close(), driver.close()]);
    return figures;
  } finally {
    await system.stop();
  }
}

export async function applyLoad(driver: Driver, processes: Processes): Promise<Figures> {
  return {
    ...(await bindPods(driver, processes)),
    ...(await createAndReadPods(driver, processes)),
    ...(await fanOut(driver, processes, connections)),
    ...(await fanOut(driver, processes, 16)),
  };
}

/** The seconds that `work` takes: on the clock, of the API server's CPU, and of all the processes'. */
async function costOf(processes: Processes, work: () => Promise<unknown>) {
  const used = () => [...processes.map(({ pid }) => cpuSeconds([pid])), cpuSeconds([process.pid])];
  const before = used();
  const clock = await secondsFor(work);
  const spent = used().map((seconds, index) => seconds - (before[index] ?? 0));
  const names = [...processes.map(({ name }) => name), 'this client'];
  const shares = names.map((name, index) => `${name} ${spent[index]?.toFixed(2)}`);
  console.error(`${clock.toFixed(2)} s, and CPU seconds: ${shares.join(', ')}`);
  const server = spent[names.findIndex((name) => /^(kube-)?apiserver$/.test(name))];
  assert(server, 'the API server has used no CPU');
  return { clock, server, all: spent.slice(0, -1).reduce((sum, each) => sum + each) };
}

/** Both systems write Events in the background. The clock runs until every pod has the one that says it is scheduled. */
async function bindPods(driver: Driver, processes: Processes): Promise<Figures> {
  const [nodes, deployments, replicas] = [200, 20, 100];
  const count = deployments * replicas;
  await inParallel(nodes, (i) => driver.create('/api/v1/nodes', node(`node-${i}`)));
  await untilUntainted(driver, nodes);
  const path = await createNamespace(driver, 'binding');
  const bound = await driver.countEvents(`${path}/pods?fieldSelector=spec.nodeName%21%3D`, count);
  const told = await driver.countEvents(`${path}/events?fieldSelector=reason%3DScheduled`, count);
  const apply = (i: number) =>
    driver.create('/apis/apps/v1/namespaces/binding/deployments', deployment(`web-${i}`, replicas));
  let eventsAtEnd = 0;
  const cost = await costOf(processes, async () => {
    await Promise.all([inParallel(deployments, apply), bound.done, told.done]);
    eventsAtEnd = await countOf(driver, `${path}/events`);
  });

  const { items } = await driver.get<{ items: Pod[] }>(`${path}/pods`);
  const loads = Array.from({ length: nodes }, (_, i) => items.filter(({ spec }) => spec.nodeName === `node-${i}`));
  assert.deepEqual([items.length, loads.flat().length], [count, count]);
  assert(loads.every(({ length }) => length <= podsPerNode));
  await sleep(500);
  const { items: events } = await driver.get<{ items: Event[] }>(`${path}/events`);
  const scheduled = events.filter(({ reason }) => reason === 'Scheduled');
  assert.equal(new Set(scheduled.map(({ involvedObject }) => involvedObject.uid)).size, count);
  console.error(`${eventsAtEnd} of ${events.length} Events were written when the clock stopped`);
  return {
    '20 Deployments of 100 pods, bound on 200 nodes, with their Events (pods/s)': count / cost.clock,
    'The same, per CPU second of the whole control plane': count / cost.all,
  };
}

async function countOf(driver: Driver, collection: string): Promise<number> {
  const { metadata } = await driver.get<{ metadata: { remainingItemCount?: number } }>(`${collection}?limit=1`);
  return 1 + (metadata.remainingItemCount ?? 0);
}

async function createAndReadPods(driver: Driver, processes: Processes): Promise<Figures> {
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
  const creating = await costOf(processes, () => inParallel(count, create));
  return {
    [`Create 5,000 pods from ${connections} connections (pods/s)`]: count / creating.clock,
    'The same creates, per CPU second of the API server': count / creating.server,
    [`Get each from ${connections} connections (pods/s)`]: count / (await secondsFor(() => inParallel(count, get))),
    'List them (pods/s)': (lists * count) / (await secondsFor(() => inParallel(lists, list, 1))),
  };
}

/** One watcher checks every event, and the others count theirs. Few writers leave Coracle less to batch. */
async function fanOut(driver: Driver, processes: Processes, writers: number): Promise<Figures> {
  const [count, watchers] = [1000, 100];
  const maps = `${await createNamespace(driver, `watching-${writers}`)}/configmaps`;
  await until(() => driver.get(`${maps}/kube-root-ca.crt`));
  const data = { text: 'x'.repeat(1024) };
  const seen = new Set<string>();
  const watches = await Promise.all([
    driver.watch<ConfigMap>(maps, (map) => {
      assert(map.data?.text === data.text && !seen.has(map.metadata.name));
      return seen.add(map.metadata.name).size === count;
    }),
    ...Array.from({ length: watchers - 1 }, () => driver.countEvents(maps, count)),
  ]);
  const create = (i: number) =>
    driver.create(maps, { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: `map-${i}` }, data });
  const cost = await costOf(processes, () =>
    Promise.all([inParallel(count, create, writers), ...watches.map(({ done }) => done)]),
  );
  return {
    [`1,000 ConfigMaps of 1 KB from ${writers} writers to 100 watchers (events/s)`]: (count * watchers) / cost.clock,
    [`The same from ${writers} writers, per CPU second of the API server`]: (count * watchers) / cost.server,
  };
}

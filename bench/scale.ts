// A large cluster: simulated nodes with 100 running pods each.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Pod } from '@coracle/api';
import { type Tool, tool } from '../test/support/commands.ts';
import { until } from '../test/support/waiting.ts';
import { Driver, inParallel } from './driver.ts';
import { createNamespace, deployment, pod } from './objects.ts';
import { megabytes, secondsFor } from './processes.ts';
import type { Figures } from './report.ts';
import { type System, startCoracle } from './systems.ts';

const podsPerNode = 100;
const patienceMs = 1_800_000;
const probes = 200;

export async function measureScale(nodes = 1000): Promise<Figures> {
  assert(Number.isInteger(nodes) && nodes > 0, `the number of nodes must be a whole number above 0, not ${nodes}`);
  const system = await startCoracle('--nodes=0', `--simulated-nodes=${nodes}`);
  try {
    const driver = await Driver.connect(system.kubeconfig);
    const kubectl = tool('kubectl', [`--kubeconfig=${system.kubeconfig}`]);
    const pods = `${await createNamespace(driver, 'crowd')}/pods`;
    const count = nodes * podsPerNode;
    const figures = {
      Pods: count,
      'Create them, until all run (s)': await secondsFor(() => populate(driver, pods, nodes)),
      'List them (s)': await secondsFor(() => listAll(kubectl, pods, count)),
      ...(await probeWhile(driver, pods, () => listAll(kubectl, pods, count))),
      'A 3-replica Deployment, until bound (s)': await bindThree(driver),
      ...(await memoryOf(system)),
      'A killed API server, until ready (s)': await restart(system, kubectl),
    };
    await driver.close();
    return figures;
  } finally {
    await system.stop();
  }
}

async function populate(driver: Driver, pods: string, nodes: number): Promise<void> {
  await inParallel(nodes * podsPerNode, (i) =>
    driver.create(pods, pod(`pod-${i}`, { nodeName: `simulated-${(i % nodes) + 1}` })),
  );
  const waiting = `${pods}?limit=1&fieldSelector=status.phase!=Running`;
  await until(async () => (await driver.get<{ items: Pod[] }>(waiting)).items.length === 0, patienceMs);
}

/** Counts the pods as they stream by. Parsing them here would hold up the probes, and be charged to the server. */
async function listAll(kubectl: Tool, pods: string, expected: number): Promise<void> {
  const mark = '"kind":"Pod",';
  let count = 0;
  let carried = '';
  for await (const chunk of kubectl.start(['get', '--raw', pods]).stdout.setEncoding('latin1')) {
    const text = carried + chunk;
    count += text.split(mark).length - 1;
    carried = text.slice(1 - mark.length);
  }
  assert.equal(count, expected);
}

/** Gets and writes, one at a time, while `load` runs again and again. */
async function probeWhile(driver: Driver, pods: string, load: () => Promise<void>): Promise<Figures> {
  const maps = `${await createNamespace(driver, 'probes')}/configmaps`;
  const gets: number[] = [];
  const writes: number[] = [];
  async function probe(): Promise<void> {
    for (let i = 0; i < probes; i++) {
      const map = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: `probe-${i}` } };
      gets.push(await secondsFor(() => driver.get(`${pods}/pod-${i % podsPerNode}`)));
      writes.push(await secondsFor(() => driver.create(maps, map)));
      await sleep(10);
    }
  }
  let isProbing = true;
  async function keepLoading(): Promise<void> {
    while (isProbing) await load();
  }
  const stopLoading = () => {
    isProbing = false;
  };
  await Promise.all([probe().finally(stopLoading), keepLoading()]);
  return { 'p99 of a get during lists (ms)': p99(gets) * 1000, 'p99 of a write during lists (ms)': p99(writes) * 1000 };
}

function p99(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * 0.99) - 1] ?? Number.NaN;
}

/** This also shows that the informers of the controllers and the scheduler have kept up. */
async function bindThree(driver: Driver): Promise<number> {
  const bound = new Set<string>();
  const { done } = await driver.watch<Pod>(
    '/api/v1/namespaces/default/pods',
    ({ metadata, spec }) => !!spec.nodeName && bound.add(metadata.uid).size === 3,
  );
  const deployments = '/apis/apps/v1/namespaces/default/deployments';
  return secondsFor(() => Promise.all([driver.create(deployments, deployment('web', 3)), done]));
}

async function memoryOf(system: System): Promise<Figures> {
  const shown = ['apiserver', 'controller-manager', 'scheduler'];
  const processes = (await system.processes()).filter(({ name }) => shown.includes(name));
  return Object.fromEntries(processes.map(({ name, pid }) => [`Memory of the ${name} (MB)`, megabytes([pid])]));
}

async function restart(system: System, kubectl: Tool): Promise<number> {
  const server = (await system.processes()).find(({ name }) => name === 'apiserver');
  assert(server, 'the cluster has no API server');
  process.kill(server.pid, 'SIGKILL');
  return secondsFor(() => until(() => kubectl('get --raw /readyz'), patienceMs));
}

// A large cluster: simulated nodes with 100 running pods each.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Pod } from '@coracle/api';
import { DataFolder } from '@coracle/cluster';
import { controlPlane } from '../packages/cluster/src/parts/control-plane.ts';
import { requireConfig } from '../packages/cluster/src/parts/folder/config.ts';
import { LocalCluster } from '../packages/cluster/src/parts/local-cluster.ts';
import { findProcess } from '../packages/cluster/src/parts/supervisor/supervisor.ts';
import { type Tool, tool } from '../test/support/commands.ts';
import { Driver, inParallel } from './driver.ts';
import { createNamespace, deployment, largeDefinition, pod } from './objects.ts';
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
    const figures: Figures = {};
    const steps: Record<string, () => Promise<number | Figures>> = {
      Pods: async () => count,
      'Create them, until all run (s)': () => secondsFor(() => populate(driver, pods, nodes)),
      'List them (s)': () => secondsFor(() => listAll(kubectl, pods, count)),
      'during lists': () => probeWhile(driver, pods, () => listAll(kubectl, pods, count)),
      'Slowest get while a 1 MB CRD is applied (ms)': () =>
        slowestGetDuring(driver, pods, applyLargeDefinition(kubectl)),
      'A 3-replica Deployment, until bound (s)': () => bindThree(driver),
      memory: () => memoryOf(system),
      'A killed scheduler, until synced (s)': () => restart(system, 'scheduler'),
      'A killed controller manager, until synced (s)': () => restart(system, 'controller-manager'),
      'A killed API server, until ready (s)': () => restart(system, 'apiserver'),
    };
    for (const [name, step] of Object.entries(steps)) {
      const result = await step();
      const found = typeof result === 'number' ? { [name]: result } : result;
      // A run is long enough to want each figure as it comes.
      console.error(found);
      Object.assign(figures, found);
    }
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
  const deadline = Date.now() + patienceMs;
  for (;;) {
    const [late] = (await driver.get<{ items: Pod[] }>(waiting)).items;
    if (!late) return;
    assert(late.status.phase === 'Pending', `${late.metadata.name} was evicted or failed`);
    assert(Date.now() < deadline, 'some pods never ran');
    await sleep(1000);
  }
}

/** Counts the pods as they stream by. Parsing them here would hold up the probes, and be charged to the server. */
async function listAll(kubectl: Tool, pods: string, expected: number): Promise<void> {
  const mark = '"creationTimestamp":';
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

function applyLargeDefinition(kubectl: Tool): Promise<unknown> {
  return kubectl('apply --server-side --validate=false -f -', { input: JSON.stringify(largeDefinition()) });
}

async function slowestGetDuring(driver: Driver, pods: string, work: Promise<unknown>): Promise<number> {
  let isDone = false;
  let slowest = 0;
  const finished = work
    .then(() => sleep(1000))
    .finally(() => {
      isDone = true;
    });
  while (!isDone) slowest = Math.max(slowest, await secondsFor(() => driver.get(`${pods}/pod-0`)));
  await finished;
  return slowest * 1000;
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

async function restart(system: System & { dir: string }, name: string): Promise<number> {
  const cluster = new LocalCluster(new DataFolder(system.dir), requireConfig(new DataFolder(system.dir)));
  const component = controlPlane(cluster).find((each) => each.name === name);
  const pid = findProcess(cluster.folder, name)?.pid;
  assert(component && pid, `the cluster has no ${name}`);
  process.kill(pid, 'SIGKILL');
  return secondsFor(async () => {
    while (findProcess(cluster.folder, name)?.pid === pid || !(await component.isReady())) await sleep(100);
  });
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { Deployment, Pod, Service } from '@coracle/api';
import { DataFolder } from '@coracle/cluster';
import { CONTAINERD_SOCKET } from '../packages/cluster/src/parts/nodes/containerd-config.ts';
import { initPid } from '../packages/cluster/src/parts/nodes/namespaces.ts';
import { nodePaths } from '../packages/cluster/src/parts/nodes/power.ts';
import { tool } from '../test/support/commands.ts';
import { imageArchive } from '../test/support/images.ts';
import { fetchPage, until } from '../test/support/waiting.ts';
import { secondsOnBareContainerd } from './bare-containerd.ts';
import { Driver } from './driver.ts';
import { deployment, pod } from './objects.ts';
import { cpuSeconds, megabytes, secondsFor } from './processes.ts';
import type { Figures } from './report.ts';
import { startCoracle } from './systems.ts';

const deployments = '/apis/apps/v1/namespaces/default/deployments';
const core = '/api/v1/namespaces/default';
/** The nodes go on tidying up after pods have gone, which must not be charged to the next measurement. */
const TIDYING_MS = 2000;

export async function measureNodes(): Promise<{ coracle: Figures; containerd: Figures }> {
  const began = performance.now();
  const system = await startCoracle('--nodes=2');
  const upSeconds = (performance.now() - began) / 1000;
  try {
    const driver = await Driver.connect(system.kubeconfig);
    await system.coracle(['image', 'load', await imageArchive('nginx:1.27')]);
    await sleep(30_000);
    const agents = (await system.processes()).filter(({ name }) => name.startsWith('nodeagent/'));
    const coracle: Figures = {
      'Empty folder to two Ready nodes (s)': upSeconds,
      'Idle memory of one agent (MB)': megabytes(agents.map(({ pid }) => pid)) / agents.length,
      '`kubectl apply -f examples/web.yaml` to a page through its Service (s)': await applyAndFetch(
        driver,
        system.kubeconfig,
      ),
    };

    const folder = new DataFolder(system.dir);
    const nodes = ['node-1', 'node-2'].map((name) => ({
      ...nodePaths(folder, name),
      socket: `/proc/${initPid(folder, name)}/root${CONTAINERD_SOCKET}`,
    }));
    const containerd: Figures = {};
    const defaulted = await driver.create<Pod>(`${core}/pods?dryRun=All`, pod('bare'));
    const processes = await system.processes();
    for (const replicas of [3, 30]) {
      const row = `${replicas} replicas of nginx, until Ready (s)`;
      containerd[row] = await secondsOnBareContainerd(nodes, defaulted, replicas);
      await sleep(TIDYING_MS);
      const before = cpuByPart(processes);
      coracle[row] = await rollOut(driver, replicas);
      for (const [part, seconds] of replicas === 30 ? cpuByPart(processes) : [])
        coracle[`CPU for each of the 30: ${part} (ms)`] = ((seconds - (before.get(part) ?? 0)) * 1000) / replicas;
      await remove(driver, `web-${replicas}`);
    }
    coracle['Memory of one agent after that (MB)'] = megabytes(agents.map(({ pid }) => pid)) / agents.length;
    await driver.close();
    return { coracle, containerd };
  } finally {
    await system.stop();
  }
}

async function applyAndFetch(driver: Driver, kubeconfig: string): Promise<number> {
  const seconds = await secondsFor(async () => {
    await tool('kubectl', [`--kubeconfig=${kubeconfig}`, `--cache-dir=${kubeconfig}.cache`])(
      'apply -f examples/web.yaml',
    );
    const { spec } = await driver.get<Service>(`${core}/services/web`);
    await until(() => fetchPage(`http://${spec.clusterIP}/`));
  });
  await remove(driver, 'web');
  return seconds;
}

async function rollOut(driver: Driver, replicas: number): Promise<number> {
  const name = `web-${replicas}`;
  const { done } = await driver.watch<Deployment>(deployments, ({ status }) => status.readyReplicas === replicas);
  return secondsFor(() => Promise.all([driver.create(deployments, deployment(name, replicas)), done]));
}

function cpuByPart(processes: { name: string; pid: number }[]): Map<string, number> {
  const of = (pattern: RegExp) => cpuSeconds(processes.filter(({ name }) => pattern.test(name)).map(({ pid }) => pid));
  return new Map([
    ['the agents', of(/^nodeagent/)],
    ['the API server', of(/^apiserver/)],
    ['etcd, the controllers and the scheduler', of(/^(etcd|controller-manager|scheduler)/)],
  ]);
}

async function remove(driver: Driver, name: string): Promise<void> {
  await driver.send('DELETE', `${deployments}/${name}`, 200);
  await until(async () => (await driver.get<{ items: Pod[] }>(`${core}/pods`)).items.length === 0);
  await sleep(TIDYING_MS);
}

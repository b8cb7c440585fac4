// How long a change of one pod's label takes to reach the kernel of another node. All nodes are simulated, and the
// agent's own enforcer runs here for the first of them.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { NetworkPolicies, Pods } from '@coracle/api';
import { Client, createEnvironment } from '@coracle/client';
import { PolicyEnforcer } from '../packages/nodeagent/src/network/index.ts';
import { inParallel } from './driver.ts';
import { pod } from './objects.ts';
import { secondsFor } from './processes.ts';
import { type Figures, median } from './report.ts';
import { startCoracle } from './systems.ts';

const namespace = 'default';
const podsPerPolicy = 5;
const podsPerNode = 100;
const changes = 20;
const firstLoadMs = 5000;

export async function measureNetworkPolicies(): Promise<Figures> {
  const figures: Figures = {};
  for (const policies of [100, 1000]) {
    const count = policies * podsPerPolicy;
    const system = await startCoracle('--nodes=0', `--simulated-nodes=${count / podsPerNode}`);
    try {
      const client = await Client.fromKubeconfig({ kubeconfig: system.kubeconfig });
      await populate(client, policies);
      const seconds = await relabel(client);
      figures[`${policies} policies, ${count} pods: median (ms)`] = (median(seconds) ?? Number.NaN) * 1000;
      figures[`${policies} policies, ${count} pods: slowest (ms)`] = Math.max(...seconds) * 1000;
    } finally {
      await system.stop();
    }
  }
  return figures;
}

/** Each application admits the next one. */
async function populate(client: Client, policies: number): Promise<void> {
  const count = policies * podsPerPolicy;
  const labelsOf = (application: number) => ({ app: `a${application}` });
  await inParallel(count, (n) => {
    const metadata = { namespace, name: `p${n}`, labels: labelsOf(Math.floor(n / podsPerPolicy)) };
    const nodeName = `simulated-${(n % (count / podsPerNode)) + 1}`;
    return client.create(Pods, { ...pod(metadata.name, { nodeName }), metadata });
  });
  await inParallel(policies, (n) => {
    const ingress = [{ from: [{ podSelector: { matchLabels: labelsOf(n + 1) } }] }];
    const spec = { podSelector: { matchLabels: labelsOf(n) }, ingress };
    return client.create(NetworkPolicies, { metadata: { namespace, name: `a${n}` }, spec });
  });
  const waiting = { namespace, fieldSelector: 'status.phase!=Running' };
  while ((await client.list(Pods, waiting)).items.length > 0) await sleep(1000);
}

/** Takes a pod out of the application that the node's first pod admits, and puts it back. */
async function relabel(client: Client): Promise<number[]> {
  const { metadata, status } = await client.get(Pods, { namespace, name: `p${podsPerPolicy + 1}` });
  const stop = new AbortController();
  const environment = createEnvironment(client, { signal: stop.signal });
  const runtime = { observe: () => Promise.reject(new Error('a simulated node has no runtime')) };
  const running = new PolicyEnforcer(environment, { name: 'simulated-1', dnsAddress: '10.96.0.10', runtime }).run();
  // The first load and the controller's first lists are not what is measured.
  await sleep(firstLoadMs);
  const monitor = spawn('nft', ['monitor', 'elements'], { stdio: ['ignore', 'pipe', 'inherit'], timeout: 60_000 });
  const lines = createInterface(monitor.stdout)[Symbol.asyncIterator]();
  async function kernelSays(verb: string): Promise<void> {
    for (let line = await lines.next(); !line.done; line = await lines.next())
      if (line.value.startsWith(`${verb} element`) && line.value.includes(`{ ${status.podIP} . `)) return;
    throw new Error('the change did not reach the kernel');
  }
  try {
    const seconds: number[] = [];
    for (let change = 0; change < changes; change++) {
      await sleep(500);
      const [app, verb] = change % 2 ? ['a1', 'add'] : ['none', 'delete'];
      const patch = () => client.patch(Pods, metadata, { metadata: { labels: { app } } });
      seconds.push(await secondsFor(() => Promise.all([patch(), kernelSays(verb)])));
    }
    return seconds;
  } finally {
    stop.abort();
    monitor.kill();
    await running;
  }
}

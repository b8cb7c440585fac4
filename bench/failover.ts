// What losing one process costs a client of a cluster with three replicas.
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, ConfigMaps } from '@coracle/api';
import { Client, ConnectionError } from '@coracle/client';
import { until } from '../test/support/waiting.ts';
import type { Figures } from './report.ts';
import { startCoracle } from './systems.ts';

/** Longer than the longest outage that is promised. */
const lossMs = 6000;

export async function measureFailover(): Promise<Figures> {
  const system = await startCoracle('--nodes=0', '--replicas=3');
  try {
    const figures: Figures = {};
    for (const kind of ['etcd', 'apiserver']) {
      for (const [verb, signal] of [
        ['Kill', 'SIGKILL'],
        ['Freeze', 'SIGSTOP'],
      ] as const) {
        const outages: number[] = [];
        for (const replica of [1, 2, 3]) {
          const processes = await until(async () => {
            const all = await system.processes();
            return all.every(({ ready }) => ready) && all;
          });
          const victim = processes.find(({ name }) => name === `${kind}/${replica}`);
          if (!victim) throw new Error(`the cluster has no ${kind}/${replica}`);
          outages.push(await longestOutage(system.kubeconfig, () => process.kill(victim.pid, signal)));
          if (signal === 'SIGSTOP') process.kill(victim.pid, 'SIGCONT');
        }
        figures[`${verb} each ${kind} in turn: longest wait for a write (s)`] = Math.max(...outages);
      }
    }
    return figures;
  } finally {
    await system.stop();
  }
}

/** One client begins at each API server, and writes one object after another. */
async function longestOutage(kubeconfig: string, strike: () => void): Promise<number> {
  const { connection } = await Client.fromKubeconfig({ kubeconfig });
  const { servers } = connection;
  const end = performance.now() + lossMs;
  const writers = servers.map(async (_, first) => {
    const client = Client.fromConnection({
      ...connection,
      servers: [...servers.slice(first), ...servers.slice(0, first)],
    });
    let [servedAt, longest] = [performance.now(), 0];
    while (servedAt < end) {
      const map = { metadata: { namespace: 'default', name: `writer-${first}` }, data: { at: `${performance.now()}` } };
      const isServed = await client.apply(ConfigMaps, map).catch((error) => {
        if (!(error instanceof ConnectionError || (error instanceof ApiError && error.code > 500))) throw error;
      });
      if (isServed) [servedAt, longest] = [performance.now(), Math.max(longest, performance.now() - servedAt)];
      else if (performance.now() > end + lossMs) throw new Error(`no write was served for ${2 * lossMs} ms`);
      await sleep(20);
    }
    await client.close();
    return longest / 1000;
  });
  await sleep(300);
  strike();
  return Math.max(...(await Promise.all(writers)));
}

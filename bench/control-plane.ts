import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../test/support/waiting.ts';
import { Driver } from './driver.ts';
import { applyLoad } from './load.ts';
import { connectAsUser } from './objects.ts';
import { cpuSecondsWithDescendants, megabytes } from './processes.ts';
import type { Figures } from './report.ts';
import type { System } from './systems.ts';

const settleSeconds = 15;
/** Long enough to take in what happens only twice a minute. */
const idleSeconds = 60;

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
    const cpuBefore = cpuSecondsWithDescendants(all);
    await sleep(idleSeconds * 1000);

    const figures = {
      'Empty folder to the default service account (s)': startSeconds,
      'Idle memory, without etcd (MB)': megabytes(allButEtcd),
      'Idle CPU, with etcd (% of a core)': ((cpuSecondsWithDescendants(all) - cpuBefore) / idleSeconds) * 100,
      ...(await applyLoad(driver, processes)),
      'Memory after all of that, without etcd (MB)': megabytes(allButEtcd),
    };
    await driver.close();
    return figures;
  } finally {
    await system.stop();
  }
}

// Runs the load in client-go/main.go, which whoever measures has built.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { until } from '../test/support/waiting.ts';
import { Driver } from './driver.ts';
import { createNamespace } from './objects.ts';
import type { Figures } from './report.ts';
import type { System } from './systems.ts';

const rows = {
  create: 'Create 5,000 pods, 64 at a time (pods/s)',
  get: 'Get each, 64 at a time (pods/s)',
  list: 'List them (pods/s)',
  watch: '1,000 ConfigMaps of 1 KB to 100 watchers (events/s)',
};

export async function measureClientGo(start: () => Promise<System>, program: string | undefined): Promise<Figures> {
  if (!program) throw new Error('build bench/client-go/main.go, and name the result with --program');
  const { kubeconfig, stop } = await start();
  try {
    const admin = await Driver.connect(kubeconfig);
    const namespace = await createNamespace(admin, 'go');
    await until(() => admin.get(`${namespace}/configmaps/kube-root-ca.crt`));
    await admin.close();
    const figures: Figures = {};
    for (const [work, row] of Object.entries(rows)) {
      const { stdout } = await promisify(execFile)(program, [kubeconfig, 'go', work]);
      const [count, seconds] = stdout.split(' ');
      figures[row] = Number(count) / Number(seconds);
    }
    return figures;
  } finally {
    await stop();
  }
}

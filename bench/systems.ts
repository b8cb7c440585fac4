// The two systems under test, each started from an empty folder as its users would.
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { coracleTool, type Tool } from '../test/support/commands.ts';
import { startUpstream } from '../test/support/upstream.ts';

export interface System {
  kubeconfig: string;
  /** Every long-lived process. */
  processes(): Promise<{ name: string; pid: number; ready?: boolean }[]>;
  stop(): Promise<unknown>;
}

export async function startCoracle(...flags: string[]): Promise<System & { dir: string; coracle: Tool }> {
  const dir = mkdtempSync(join(tmpdir(), 'coracle-bench-'));
  const coracle = coracleTool(dir);
  await coracle(['up', ...flags]);
  return {
    dir,
    coracle,
    kubeconfig: join(dir, 'kubeconfig'),
    processes: async () => JSON.parse(await coracle('status --json')).components,
    stop: () => coracle('down --purge'),
  };
}

/** Node records renew no lease, so both are told to wait an hour for one. */
export const controlPlanes: Record<string, () => Promise<System>> = {
  Coracle: () => startCoracle('--nodes=0', '--flag=controller-manager:node-monitor-grace-period=1h'),
  async Upstream() {
    const { kubeconfig, pids, stop } = await startUpstream();
    return { kubeconfig, stop, processes: async () => Object.entries(pids).map(([name, pid = 0]) => ({ name, pid })) };
  },
};

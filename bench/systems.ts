// The two systems under test, each started from an empty folder as its users would.
import { temporaryFolder } from '../packages/cluster/src/testing/temporary.ts';
import { coracleTool, type Tool } from '../test/support/commands.ts';
import { startUpstream } from '../test/support/upstream.ts';

export interface System {
  kubeconfig: string;
  /** Every long-lived process. */
  processes(): Promise<{ name: string; pid: number; ready?: boolean }[]>;
  stop(): Promise<unknown>;
}

export async function startCoracle(...flags: string[]): Promise<System & { dir: string; coracle: Tool }> {
  const { folder, remove } = temporaryFolder();
  const coracle = coracleTool(folder.root);
  await coracle(['up', ...flags]);
  return {
    dir: folder.root,
    coracle,
    kubeconfig: folder.kubeconfig,
    processes: async () => JSON.parse(await coracle('status --json')).components,
    stop: remove,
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

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { listIfPresent } from '../../system/files.ts';
import { componentCommand } from '../../system/installation.ts';
import { identities } from '../credentials/identities.ts';
import type { LocalCluster } from '../local-cluster.ts';
import { type Component, toFlags } from '../supervisor/component.ts';
import { answersOk } from '../supervisor/probe.ts';

export function simulatedNodeNames(count: number): string[] {
  return Array.from({ length: count }, (_, index) => `simulated-${index + 1}`);
}

export const SIMULATOR_NAME = 'nodeagent/simulated';

/** One process that plays every simulated node, each under its own identity. */
export function simulatorComponent(cluster: LocalCluster): Component {
  const { folder, config } = cluster;
  // The count is part of the path so that a change of count is a change of command, which restarts the process.
  const kubeconfigs = folder.path('simulated', String(config.simulatedNodes));
  const health = `127.0.0.1:${cluster.port(SIMULATOR_NAME)}`;
  const flags = toFlags({ simulated: kubeconfigs, 'health-address': health });
  return {
    name: SIMULATOR_NAME,
    command: componentCommand('nodeagent', ...flags, ...(config.flags.nodeagent ?? [])),
    hasStartLine: true,
    async prepare() {
      for (const count of listIfPresent(folder.path('simulated'))) {
        if (Number(count) !== config.simulatedNodes) rmSync(folder.path('simulated', count), { recursive: true });
      }
      for (const name of simulatedNodeNames(config.simulatedNodes)) {
        await cluster.writeKubeconfig(
          join(kubeconfigs, `${name}.kubeconfig`),
          `nodes/${name}/client`,
          identities.node(name),
        );
      }
    },
    isReady: () => answersOk(`http://${health}/readyz`),
  };
}

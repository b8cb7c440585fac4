import { machineComponents } from './converge.ts';
import { requireConfig } from './folder/config.ts';
import type { DataFolder } from './folder/data-folder.ts';
import { LocalCluster } from './local-cluster.ts';
import { agentComponent, containerdComponent } from './nodes/components.ts';
import { initPid } from './nodes/namespaces.ts';
import { findProcess, listProcesses } from './supervisor/supervisor.ts';

export interface ComponentStatus {
  name: string;
  /** Null while the component has no process. */
  pid: number | null;
  ready: boolean;
}

const existing = (name: string, pid: number | undefined) => (pid ? [{ name, pid, ready: true }] : []);

/** Every process of the cluster: the components, then each node's init, then the supervisors. Empty when it is down. */
export async function status(folder: DataFolder): Promise<ComponentStatus[]> {
  const cluster = new LocalCluster(folder, requireConfig(folder));
  const nodes = cluster.config.nodes
    .filter((node) => !node.stopped)
    .map((node) => ({ node, pid: initPid(folder, node.name) }));
  const inits = nodes.flatMap(({ node, pid }) => existing(`init/${node.name}`, pid));
  const processes = listProcesses(folder);
  if (processes.length === 0) return inits;

  const components = [
    ...machineComponents(cluster),
    ...nodes.flatMap(({ node, pid = 0 }) => [
      containerdComponent(cluster, node, pid),
      agentComponent(cluster, node, pid),
    ]),
  ];
  const probed = components.map(async ({ name, isReady }) => {
    const pid = findProcess(folder, name)?.pid ?? null;
    return { name, pid, ready: pid !== null && (await isReady()) };
  });
  const supervisors = processes.flatMap(({ name, supervisorPid }) => existing(`supervisor/${name}`, supervisorPid));
  return [...(await Promise.all(probed)), ...inits, ...supervisors];
}

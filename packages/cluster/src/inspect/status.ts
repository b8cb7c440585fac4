import { joinedComponents } from '../join/components.ts';
import { requireConfig } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { readJoinedNode } from '../parts/folder/joined-node.ts';
import { requireVisibleProcesses } from '../parts/folder/owner.ts';
import { LocalCluster } from '../parts/local-cluster.ts';
import { nodeComponents } from '../parts/nodes/components.ts';
import { initPid, recordedNodes } from '../parts/nodes/namespaces.ts';
import type { Component } from '../parts/supervisor/component.ts';
import { findProcess, listProcesses } from '../parts/supervisor/supervisor.ts';
import { machineComponents } from '../up/converge.ts';

export interface ComponentStatus {
  name: string;
  /** Null while the component has no process. */
  pid: number | null;
  ready: boolean;
}

function expectedComponents(folder: DataFolder): Component[] {
  const joined = readJoinedNode(folder);
  if (joined) return Object.values(joinedComponents(folder, joined, initPid(folder, joined.name) ?? 0));
  const cluster = new LocalCluster(folder, requireConfig(folder));
  const nodes = cluster.config.nodes.filter((node) => !node.stopped);
  return [
    ...machineComponents(cluster),
    ...nodes.flatMap((node) => Object.values(nodeComponents(cluster, node, initPid(folder, node.name) ?? 0))),
  ];
}

const existing = (name: string, pid: number | undefined) => (pid ? [{ name, pid, ready: true }] : []);

/** Every process of the cluster: the components, then each node's init, then the supervisors. Empty when it is down. */
export async function status(folder: DataFolder): Promise<ComponentStatus[]> {
  requireVisibleProcesses(folder.path('run'));
  const components = expectedComponents(folder);
  const inits = recordedNodes(folder).flatMap((name) => existing(`init/${name}`, initPid(folder, name)));
  const processes = listProcesses(folder);
  if (processes.length === 0) return inits;

  const probed = components.map(async ({ name, isReady }) => {
    const pid = findProcess(folder, name)?.pid ?? null;
    return { name, pid, ready: pid !== null && (await isReady()) };
  });
  const supervisors = processes.flatMap(({ name, supervisorPid }) => existing(`supervisor/${name}`, supervisorPid));
  return [...(await Promise.all(probed)), ...inits, ...supervisors];
}

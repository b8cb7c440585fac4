import { type ClusterConfig, type NodeConfig, requireConfig } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { withLock } from '../parts/folder/lock.ts';
import type { LocalCluster } from '../parts/local-cluster.ts';
import { isReservedLabel } from '../parts/nodes/components.ts';
import { listProcesses } from '../parts/supervisor/supervisor.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { forgetNode } from '../up/converge.ts';
import { type NodeOptions, withNode } from '../up/options.ts';
import { recover } from '../up/recovery.ts';
import { reconfigure } from '../up/up.ts';

export function requireRunning(folder: DataFolder): ClusterConfig {
  const config = requireConfig(folder);
  if (listProcesses(folder).length > 0) return config;
  throw new ClusterError(`The cluster in ${folder.root} is not running. Start it with: ${folder.command('up')}`);
}

/** Runs `work` with a function that moves the running cluster to a new list of nodes. */
function changeNodes<T>(
  folder: DataFolder,
  work: (nodes: NodeConfig[], moveTo: (nodes: NodeConfig[]) => Promise<LocalCluster>) => Promise<T>,
): Promise<T> {
  requireRunning(folder);
  return withLock(folder, async () => {
    await recover(folder);
    const config = requireRunning(folder);
    return work(config.nodes, (nodes) => reconfigure(folder, config, { ...config, nodes }));
  });
}

function requireNode(nodes: readonly NodeConfig[], name: string): void {
  if (nodes.some((node) => node.name === name)) return;
  const known = nodes.map((node) => node.name).join(', ') || 'none';
  throw new ClusterError(`There is no local node "${name}". This cluster's real nodes: ${known}.`);
}

async function setLabels(cluster: LocalCluster, name: string, pairs: readonly string[]): Promise<void> {
  if (pairs.length === 0) return;
  const labels = Object.fromEntries(pairs.map((pair) => pair.split('=')));
  const { status, body } = await cluster.askApi(`/api/v1/nodes/${name}`, 'PATCH', { metadata: { labels } });
  if (status !== 200) throw new ClusterError(`Node ${name} is ready, but its labels were refused: ${body}`);
}

/** Returns the new node's name once it is Ready. */
export function addNode(folder: DataFolder, options: NodeOptions = {}): Promise<string> {
  return changeNodes(folder, async (nodes, moveTo) => {
    const next = withNode(nodes, options);
    const name = next.at(-1)?.name ?? '';
    await setLabels(await moveTo(next), name, options.labels?.filter(isReservedLabel) ?? []);
    return name;
  });
}

/** Cuts a node's power, or gives it back. The API server is told nothing. */
export function setNodePower(folder: DataFolder, name: string, power: 'on' | 'off'): Promise<void> {
  return changeNodes(folder, async (nodes, moveTo) => {
    requireNode(nodes, name);
    await moveTo(nodes.map((node) => (node.name === name ? { ...node, stopped: power === 'off' } : node)));
  });
}

export function removeNode(folder: DataFolder, name: string): Promise<void> {
  return changeNodes(folder, async (nodes, moveTo) => {
    requireNode(nodes, name);
    await forgetNode(await moveTo(nodes.filter((node) => node.name !== name)), name);
  });
}

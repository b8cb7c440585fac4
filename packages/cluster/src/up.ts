import { chmodSync, rmSync } from 'node:fs';
import { ClusterError } from './cluster-error.ts';
import { converge, forgetNode, networkMarker } from './converge.ts';
import { stopEverything } from './down.ts';
import { type ClusterConfig, damaged, folderFormat, readConfig, writeConfig } from './folder/config.ts';
import type { DataFolder } from './folder/data-folder.ts';
import { withLock } from './folder/lock.ts';
import { LocalCluster } from './local-cluster.ts';
import { claimBlock } from './network/bridge.ts';
import { freeBlocks } from './network/ranges.ts';
import { machineResolvConf, nameServers } from './network/resolver.ts';
import { machineRoutes } from './network/routes.ts';
import { simulatedNodeNames } from './nodes/simulated.ts';
import { planConfig, type UpOptions } from './options.ts';
import { assignPorts, checkData, checkMachine } from './preflight.ts';
import { hasUnfinishedSwap, undoSwap } from './snapshot/swap.ts';
import { ComponentFailure } from './supervisor/component.ts';
import { listProcesses } from './supervisor/supervisor.ts';
import { writePrivate } from './system/files.ts';
import { makeUserFolder } from './system/sudo.ts';

const blankConfig: ClusterConfig = {
  format: folderFormat,
  initialized: false,
  addressBlock: '',
  replicas: 1,
  ports: {},
  nodes: [],
  simulatedNodes: 0,
  mounts: [],
  flags: {},
  without: [],
};

export function availableBlocks(folder: DataFolder): string[] {
  const used = [...machineRoutes().map(({ range }) => range), ...nameServers(machineResolvConf())];
  return freeBlocks(used, Number.parseInt(folder.id.slice(-4), 16));
}

async function chooseBlock(folder: DataFolder, config: ClusterConfig): Promise<string> {
  for (const block of availableBlocks(folder)) {
    if (config.nodes.length === 0) return block;
    writePrivate(folder.path('run', networkMarker), '');
    if ((await claimBlock(folder.id, block)) === undefined) return block;
  }
  throw new ClusterError(
    'No private address range is free on this machine. Stop another cluster or a VPN; `ip route` lists them.',
  );
}

function explain(folder: DataFolder, present: ClusterConfig, next: ClusterConfig, error: unknown): unknown {
  const etcdFailed = error instanceof ComponentFailure && error.component.startsWith('etcd');
  return etcdFailed && present.initialized && !next.flags.etcd?.length ? damaged(folder, error.message) : error;
}

/** Moves a cluster to a new configuration. If that fails, it is left as it was: running as before, or stopped. */
export async function reconfigure(
  folder: DataFolder,
  present: ClusterConfig,
  wanted: ClusterConfig,
  signal?: AbortSignal,
) {
  checkMachine(folder, wanted);
  checkData(folder, present);
  const next = { ...wanted, ports: await assignPorts(folder, wanted) };
  const wasRunning = present.initialized && listProcesses(folder).length > 0;
  try {
    next.addressBlock ||= await chooseBlock(folder, next);
    writeConfig(folder, next);
    const cluster = new LocalCluster(folder, next);
    await converge(cluster, signal);
    writeConfig(folder, { ...next, initialized: true });
    return cluster;
  } catch (error) {
    const explained = explain(folder, present, next, error);
    if (present.initialized) writeConfig(folder, present);
    if (wasRunning) await converge(new LocalCluster(folder, present)).catch(() => stopEverything(folder));
    else await stopEverything(folder);
    if (!next.addressBlock) rmSync(folder.path('run'), { recursive: true, force: true });
    throw explained;
  }
}

/** The configuration to start from, after clearing away what an interrupted command left. Hold the lock. */
export async function presentConfig(folder: DataFolder): Promise<ClusterConfig> {
  if (hasUnfinishedSwap(folder)) {
    await stopEverything(folder);
    undoSwap(folder);
  }
  const config = readConfig(folder);
  if (config?.initialized) return config;
  if (config) {
    // A first start that did not finish has stored nothing of the user's.
    await stopEverything(folder);
    folder.erase();
  }
  const [entry] = folder.presentEntries();
  if (entry) {
    throw new ClusterError(
      `${folder.root} holds no cluster, but has a "${entry}" that one would overwrite. Choose another --dir.`,
    );
  }
  return blankConfig;
}

/** Starts a new cluster in the folder or resumes the one that is there, and returns when it is ready. */
export async function up(folder: DataFolder, options: UpOptions = {}, signal?: AbortSignal): Promise<LocalCluster> {
  // Checked before the folder is made, so that a refusal leaves no trace.
  const known = readConfig(folder);
  const planned = planConfig(known?.initialized ? known : blankConfig, options);
  checkMachine(folder, planned);
  const merging = planned.mergedKubeconfig && {
    path: planned.mergedKubeconfig,
    ...(await import('./credentials/user-kubeconfig.ts')),
  };
  if (merging) merging.readUserKubeconfig(merging.path);

  makeUserFolder(folder.root);
  return withLock(folder, async () => {
    const present = await presentConfig(folder);
    chmodSync(folder.root, 0o700);
    const cluster = await reconfigure(folder, present, planConfig(present, options), signal);
    const surplus = simulatedNodeNames(present.simulatedNodes).slice(cluster.config.simulatedNodes);
    for (const name of surplus) await forgetNode(cluster, name);
    if (merging) merging.mergeKubeconfig(folder, merging.path);
    return cluster;
  });
}

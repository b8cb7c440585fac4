import { chmodSync } from 'node:fs';
import { messageOf } from '@coracle/api';
import { NETWORK_MARKER, stopEverything } from '../down/stop.ts';
import { findStrays, stopStrays } from '../down/strays.ts';
import { repairCredentials } from '../parts/credentials/repair.ts';
import { type ClusterConfig, writeConfig } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { erase } from '../parts/folder/erase.ts';
import { withLock } from '../parts/folder/lock.ts';
import { giveName } from '../parts/folder/names.ts';
import { refuseStrangersFolder } from '../parts/folder/owner.ts';
import { freeBlocks } from '../parts/folder/ranges.ts';
import { LocalCluster } from '../parts/local-cluster.ts';
import { claimBlock } from '../parts/network/bridge.ts';
import { machineResolvConf, nameServers } from '../parts/network/resolver.ts';
import { machineRoutes } from '../parts/network/routes.ts';
import { recordedNodes } from '../parts/nodes/namespaces.ts';
import { stopPods } from '../parts/nodes/shutdown.ts';
import { simulatedNodeNames } from '../parts/nodes/simulated.ts';
import { listProcesses } from '../parts/supervisor/supervisor.ts';
import type { Caller } from '../system/caller.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { listIfPresent, syncPath, writePrivate } from '../system/files.ts';
import { makeUserFolder } from '../system/sudo.ts';
import { converge, deleteNodeObject, forgetNode } from './converge.ts';
import { findEtcdChange, tryEtcdChange } from './etcd-change.ts';
import { checkSpace, explainFailedStart, hasEtcdData } from './etcd-data/data.ts';
import { discardPrevious } from './etcd-data/swap.ts';
import { claimMachinePorts } from './machine-ports.ts';
import { markNodes } from './node-marks.ts';
import { planConfig, type UpOptions } from './options.ts';
import { assignPorts, checkData, checkMachine } from './preflight.ts';
import { expectedConfig, recover } from './recovery.ts';

export function availableBlocks(folder: DataFolder): string[] {
  const used = [...machineRoutes().map(({ range }) => range), ...nameServers(machineResolvConf())];
  return freeBlocks(used, Number.parseInt(folder.id.slice(-4), 16));
}

/** Records the block before it makes the bridge, so that the folder is known as a cluster's by then. */
async function chooseBlock(folder: DataFolder, config: ClusterConfig): Promise<string> {
  for (const block of availableBlocks(folder)) {
    if (config.nodes.length === 0) return block;
    writeConfig(folder, { ...config, addressBlock: block });
    writePrivate(folder.path('run', NETWORK_MARKER), '');
    if ((await claimBlock(folder.id, block)) === undefined) return block;
  }
  throw new ClusterError(
    'No private address range is free on this machine. Stop another cluster or a VPN; `ip route` lists them.',
  );
}

/** A first start that fails keeps its data and what that depends on, but not the options, which may be the cause. */
function afterFailure(present: ClusterConfig, next: ClusterConfig): ClusterConfig {
  if (present.initialized) return present;
  const { addressBlock, ports, replicas, nodes, simulatedNodes } = next;
  return { ...present, addressBlock, ports, replicas, nodes, simulatedNodes };
}

/** A cluster that was running is never stopped, even if a part of it does not come back: the rest still serves. */
async function returnTo(folder: DataFolder, config: ClusterConfig, wasRunning: boolean, { notify }: Caller) {
  if (!wasRunning) {
    await stopPods(folder, recordedNodes(folder), { notify });
    await stopEverything(folder);
  }
  if (!config.addressBlock) return erase(folder);
  writeConfig(folder, config);
  if (!wasRunning) return;
  await stopStrays(findStrays(folder));
  await converge(new LocalCluster(folder, config), { notify });
}

/** Moves a cluster to a new configuration. If that fails, it is left as it was: running as before, or stopped. */
export async function reconfigure(
  folder: DataFolder,
  present: ClusterConfig,
  wanted: ClusterConfig,
  caller: Caller = {},
) {
  checkMachine(folder, wanted);
  checkData(folder, present);
  checkSpace(folder, wanted);
  await claimMachinePorts(folder, present, wanted);
  const next = { ...wanted, ports: await assignPorts(folder, wanted) };
  const etcdChange = findEtcdChange(folder, present);
  // The earlier state cannot run again, since that would set the new etcd to work on the old one's folder.
  const wasRunning = present.initialized && listProcesses(folder).length > 0 && !etcdChange;
  let earlier = present;
  try {
    if (present.initialized) for (const repair of await repairCredentials(folder)) caller.notify?.(repair);
    next.addressBlock ||= await chooseBlock(folder, next);
    if (etcdChange) {
      next.restoreId = await tryEtcdChange(folder, next, etcdChange, caller);
      earlier = { ...present, restoreId: next.restoreId };
    }
    writeConfig(folder, next);
    if (etcdChange) discardPrevious(folder);
    const cluster = new LocalCluster(folder, next);
    await converge(cluster, caller);
    // etcd syncs its files, but not the names of all the folders that lead to them.
    if (!present.initialized) for (const path of foldersAboveEtcd(folder)) syncPath(path);
    writeConfig(folder, { ...next, initialized: true });
    return cluster;
  } catch (error) {
    const explained = explainFailedStart(folder, next, error);
    await returnTo(folder, afterFailure(earlier, next), wasRunning, caller).catch((second) => {
      caller.notify?.(`Part of the earlier state is not back: ${messageOf(second)}`);
    });
    throw explained;
  }
}

function foldersAboveEtcd(folder: DataFolder): string[] {
  const members = listIfPresent(folder.path('etcd')).map((member) => folder.path('etcd', member));
  return [...members, folder.path('etcd'), folder.root];
}

const userKubeconfigs = () => import('../parts/credentials/user-kubeconfig.ts');

/** Starts a new cluster in the folder or resumes the one that is there, and returns when it is ready. */
export async function up(folder: DataFolder, options: UpOptions = {}, caller: Caller = {}): Promise<LocalCluster> {
  // Checked before the folder is made, so that a refusal leaves no trace.
  const planned = planConfig(expectedConfig(folder), options, undefined, folder);
  checkMachine(folder, planned);
  if (planned.mergedKubeconfig) (await userKubeconfigs()).readUserKubeconfig(planned.mergedKubeconfig);

  makeUserFolder(folder.root);
  refuseStrangersFolder(folder);
  return withLock(folder, async () => {
    const present = await recover(folder, caller);
    chmodSync(folder.root, 0o700);
    const wanted = planConfig(present, options, present.initialized || hasEtcdData(folder, present), folder);
    if (options.name) giveName(folder.root, options.name);
    const cluster = await reconfigure(folder, present, wanted, caller);
    const leftOut = present.nodes.filter(({ name }) => !wanted.nodes.some((node) => node.name === name));
    for (const { name } of leftOut) await deleteNodeObject(cluster, name);
    for (const name of simulatedNodeNames(present.simulatedNodes).slice(wanted.simulatedNodes))
      await forgetNode(cluster, name);
    if (wanted.mergedKubeconfig) (await userKubeconfigs()).mergeKubeconfig(folder, wanted.mergedKubeconfig);
    else if (present.mergedKubeconfig) (await userKubeconfigs()).unmergeKubeconfig(folder, present.mergedKubeconfig);
    await markNodes(cluster);
    return cluster;
  });
}

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Caller } from '../../system/caller.ts';
import type { NodeConfig } from '../folder/config.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { bridgeName, nodeAddress } from '../folder/ranges.ts';
import type { LocalCluster } from '../local-cluster.ts';
import { configureHost, ipBatch } from '../network/links.ts';
import { nodeResolver } from '../network/resolver.ts';
import { removeCgroup } from '../supervisor/cgroups.ts';
import { nodeCgroup } from '../supervisor/scope.ts';
import { stopProcess } from '../supervisor/supervisor.ts';
import { furnishHostRoot, requireNoLinks } from './host-files.ts';
import { createNamespaces, destroyNamespaces, initPid, namespacesMatch } from './namespaces.ts';
import { isShuttingDown, stopPods } from './shutdown.ts';

export function nodePaths(folder: DataFolder, name: string) {
  const path = (entry: string) => folder.path('nodes', name, entry);
  return {
    containerd: path('containerd'),
    agent: path('agent'),
    podLogs: path('pod-logs'),
    hostPathRoot: path('host'),
    cni: path('cni'),
    kubeconfig: path('kubeconfig'),
    // A joined machine has no `pki` folder, and keeps these two here.
    authority: path('ca.crt'),
    servingPair: path('server.pem'),
    resolvConf: path('resolv.conf'),
    importedImages: path('containerd/imported'),
    cgroup: nodeCgroup(folder, name),
  };
}

async function plugIn({ ranges }: LocalCluster, node: NodeConfig, pid: number): Promise<void> {
  const bridge = bridgeName(ranges.block);
  // The kernel removes a dead node's link some time later, so each life of a node gets a name of its own. Its
  // hardware address stays the same, so that what the neighbours remember of it stays true.
  const link = `cnode${pid}`;
  const hardwareAddress = `02:63:00:00:00:${node.host.toString(16).padStart(2, '0')}`;
  await ipBatch([
    `link add ${link} type veth peer name eth0 address ${hardwareAddress} netns ${pid}`,
    `link set ${link} master ${bridge} up`,
  ]);
  await configureHost(pid, nodeAddress(ranges, node.host), ranges.gateway);
}

/** Gives the node its namespaces and its place on the bridge, unless it has them. Returns the pid of its init. */
export async function powerOn(cluster: LocalCluster, node: NodeConfig, caller: Caller): Promise<number> {
  const { folder, config, ranges } = cluster;
  const paths = nodePaths(folder, node.name);
  mkdirSync(paths.hostPathRoot, { recursive: true });
  // Written in place, because a running node has this very file mounted.
  writeFileSync(paths.resolvConf, nodeResolver(ranges.gateway).resolvConf);

  const mounts = config.mounts.map(({ source, target }) => ({ source, target: join(paths.hostPathRoot, target) }));
  const plan = { name: node.name, resolvConf: paths.resolvConf, mounts };
  const running = initPid(folder, node.name);
  if (running && namespacesMatch(folder, plan) && !isShuttingDown(running)) return running;

  await stopPods(folder, [node.name], caller);
  await powerOff(folder, node.name);
  furnishHostRoot(paths.hostPathRoot, node.name);
  for (const { target } of config.mounts) requireNoLinks(paths.hostPathRoot, target);
  return createNamespaces(folder, plan, (pid) => plugIn(cluster, node, pid));
}

/** A power cut: the agent, containerd and the containers die at once. The node's disk stays. */
export async function powerOff(folder: DataFolder, name: string): Promise<void> {
  const stopSupervisors = () =>
    Promise.all([`nodeagent/${name}`, `containerd/${name}`].map((process) => stopProcess(folder, process)));
  await destroyNamespaces(folder, name, stopSupervisors);
  await removeCgroup(nodePaths(folder, name).cgroup);
}

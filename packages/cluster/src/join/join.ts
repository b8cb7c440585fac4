import { once } from 'node:events';
import { chmodSync, existsSync, writeFileSync } from 'node:fs';
import { connect, isIPv4 } from 'node:net';
import { hostname } from 'node:os';
import { isConditionTrue, messageOf, Nodes } from '@coracle/api';
import { Client } from '@coracle/client';
import { disownForeignRecords, JOINED_NETWORK_MARKER, stopEverything } from '../down/stop.ts';
import { anyStrays, findStrays } from '../down/strays.ts';
import { FOLDER_FORMAT, NODE_NAME_PATTERN } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { erase } from '../parts/folder/erase.ts';
import {
  decodeInvitation,
  type JoinedNode,
  parseJoinedNode,
  readJoinedNode,
  writeJoinedNode,
} from '../parts/folder/joined-node.ts';
import { withLock } from '../parts/folder/lock.ts';
import { letOwnerRead, refuseStrangersFolder } from '../parts/folder/owner.ts';
import { repairFromSpare, spareOf } from '../parts/folder/spare.ts';
import { checkNodeNetwork, openNodeNetwork } from '../parts/network/joined-machine.ts';
import { nodeResolver } from '../parts/network/resolver.ts';
import { furnishHostRoot } from '../parts/nodes/host-files.ts';
import { prepareImages, supplyImages } from '../parts/nodes/image-supply.ts';
import { createNamespaces, initPid, recordedNodes } from '../parts/nodes/namespaces.ts';
import { nodePaths, powerOff } from '../parts/nodes/power.ts';
import { isShuttingDown, stopPods } from '../parts/nodes/shutdown.ts';
import { launch, untilReady } from '../parts/supervisor/component.ts';
import { openScope } from '../parts/supervisor/scope.ts';
import { startTimeoutMs } from '../parts/supervisor/start-timeout.ts';
import { findProcess } from '../parts/supervisor/supervisor.ts';
import type { Caller } from '../system/caller.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { writePrivate } from '../system/files.ts';
import { sendSignal } from '../system/processes.ts';
import { makeUserFolder } from '../system/sudo.ts';
import { becomesTrue } from '../system/wait.ts';
import { checkMachineForNodes } from '../up/preflight.ts';
import { joinedComponents } from './components.ts';
import { obtainCertificates, renewalTime } from './node-certificates.ts';

export interface JoinOptions {
  /** From `coracle token create`. Without one, the node in the folder is started again. */
  token?: string;
  name?: string;
  address?: string;
}

/** The address from which this machine reaches the server. */
async function ownAddress(server: string): Promise<string> {
  const { hostname: host, port } = new URL(server);
  const socket = connect({ host, port: Number(port || 443), family: 4 });
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(10_000) });
    return socket.localAddress ?? '';
  } catch (error) {
    throw new ClusterError(
      `Cannot reach ${server}: ${messageOf(error)}. Check that the cluster is up and that no firewall is between.`,
    );
  } finally {
    socket.destroy();
  }
}

async function enroll(folder: DataFolder, text: string, options: JoinOptions): Promise<JoinedNode> {
  const { token, ...facts } = decodeInvitation(text);
  // A node that has joined before gets new credentials, and keeps its disk.
  const isNew = !folder.isJoined;
  const [entry] = folder.presentEntries();
  if (entry && isNew) throw new ClusterError(`${folder.root} already has a "${entry}". Choose another --dir.`);
  if (recordedNodes(folder).some((name) => initPid(folder, name)))
    throw new ClusterError(`The node in ${folder.root} is running. Stop it first with: ${folder.command('down')}`);
  const name = options.name ?? hostname().toLowerCase().split('.')[0] ?? '';
  if (!NODE_NAME_PATTERN.test(name))
    throw new ClusterError(`"${name}" cannot name a node. Give --name, in lower-case letters, digits and dashes.`);
  const address = options.address ?? (await ownAddress(facts.server));
  if (!isIPv4(address)) throw new ClusterError(`--node-ip must be an IPv4 address, not "${address}".`);

  const node: JoinedNode = { format: FOLDER_FORMAT, name, address, ...facts };
  if (!isNew && !existsSync(folder.path('nodes', name)) && existsSync(folder.path('nodes')))
    throw new ClusterError(
      `${folder.root} holds a node of another name. Give that as --name, or choose another --dir.`,
    );
  await stopEverything(folder);
  await checkNodeNetwork(node);
  try {
    if (isNew) writeJoinedNode(folder, node);
    await obtainCertificates(folder, node, token);
    writeJoinedNode(folder, node);
    return node;
  } catch (error) {
    if (isNew) erase(folder, { nodes: [name] });
    throw error;
  }
}

async function powerOnMachine(folder: DataFolder, node: JoinedNode, caller: Caller): Promise<number> {
  const { resolvConf, hostPathRoot } = nodePaths(folder, node.name);
  await stopPods(folder, [node.name], caller);
  await powerOff(folder, node.name);
  if (!existsSync(folder.path('run', JOINED_NETWORK_MARKER))) await checkNodeNetwork(node);
  writePrivate(folder.path('run', JOINED_NETWORK_MARKER), JSON.stringify(node));
  furnishHostRoot(hostPathRoot, node.name);
  writeFileSync(resolvConf, nodeResolver().resolvConf);
  const { name, pods, services, loadBalancers } = node;
  return createNamespaces(folder, { name, resolvConf, mounts: [], sharesNetwork: { pods, services, loadBalancers } });
}

async function untilNodeReady(folder: DataFolder, { name }: JoinedNode, signal: AbortSignal): Promise<void> {
  const client = await Client.fromKubeconfig({
    kubeconfig: nodePaths(folder, name).kubeconfig,
    ignoreProxyVariables: true,
    signal,
  });
  const isReady = async () => isConditionTrue((await client.find(Nodes, { name }))?.status?.conditions, 'Ready');
  if (await becomesTrue(isReady, startTimeoutMs()).finally(() => client.close())) return;
  throw new ClusterError(`Node ${name} did not become ready. See: ${folder.command('logs nodeagent')}`);
}

/** The pid of the node's init process, if the node is on and not shutting down. */
function servingInit(folder: DataFolder, { name }: JoinedNode): number | undefined {
  const pid = initPid(folder, name);
  return pid && !isShuttingDown(pid) ? pid : undefined;
}

async function start(folder: DataFolder, node: JoinedNode, caller: Required<Caller>): Promise<void> {
  const { signal } = caller;
  await openScope(folder, caller);
  const pid = servingInit(folder, node) ?? (await powerOnMachine(folder, node, caller));
  await openNodeNetwork(node);
  const { containerd, agent, renewal } = joinedComponents(folder, node, pid);
  await launch(folder, containerd);
  await prepareImages(folder, caller);
  await untilReady(folder, [containerd], signal);
  await supplyImages(folder, node.name);
  await launch(folder, agent);
  await untilReady(folder, [agent], signal);
  await untilNodeReady(folder, node, signal);
  await launch(folder, renewal);
}

function requireJoinedNode(folder: DataFolder): JoinedNode {
  const node = readJoinedNode(folder);
  if (!node)
    throw new ClusterError(
      'This machine has not joined a cluster yet. Run the command that `coracle token create` prints.',
    );
  return node;
}

/** Makes this machine a node of a cluster elsewhere, and returns its name once it is Ready. */
export async function join(folder: DataFolder, options: JoinOptions, caller: Required<Caller>): Promise<string> {
  checkMachineForNodes(folder);
  makeUserFolder(folder.root);
  refuseStrangersFolder(folder);
  return withLock(folder, async () => {
    const repair = repairFromSpare(folder.path('node.json'), parseJoinedNode);
    if (repair) caller.notify(repair);
    await disownForeignRecords(folder);
    if (anyStrays(findStrays(folder))) await stopEverything(folder);
    const node = options.token ? await enroll(folder, options.token, options) : requireJoinedNode(folder);
    chmodSync(folder.root, 0o700);
    letOwnerRead(folder, folder.path('node.json'), spareOf(folder.path('node.json')));
    const wasRunning = servingInit(folder, node) !== undefined;
    try {
      await start(folder, node, caller);
    } catch (error) {
      // A node outlasts the absence of its API server, and so do its pods.
      if (wasRunning) throw error;
      await stopPods(folder, [node.name], { notify: caller.notify });
      await stopEverything(folder);
      throw error;
    }
    return node.name;
  });
}

/** Renews the node's certificates if they are due. Returns the seconds until it is worth looking again. */
export async function renew(folder: DataFolder): Promise<number> {
  const node = requireJoinedNode(folder);
  if (renewalTime(folder, node) <= Date.now()) {
    await obtainCertificates(folder, node);
    // Its supervisor starts it again with the new files, and its containers run on meanwhile.
    const agent = findProcess(folder, `nodeagent/${node.name}`)?.pid;
    if (agent) sendSignal(agent, 'SIGTERM');
  }
  // At least hourly, because `sleep` does not count the time that a machine is suspended.
  return Math.ceil(Math.min(Math.max((renewalTime(folder, node) - Date.now()) / 1000, 1), 3600));
}

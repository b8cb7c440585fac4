import type { Node } from '@coracle/api';
import { controlPlane } from '../parts/control-plane.ts';
import { identities } from '../parts/credentials/identities.ts';
import type { NodeConfig } from '../parts/folder/config.ts';
import { removeTree } from '../parts/folder/erase.ts';
import { giveToOwner } from '../parts/folder/owner.ts';
import { nodeAddress } from '../parts/folder/ranges.ts';
import type { LocalCluster } from '../parts/local-cluster.ts';
import { routeToNodes } from '../parts/network/bridge.ts';
import { nodeComponents } from '../parts/nodes/components.ts';
import { prepareImages, supplyImages } from '../parts/nodes/image-supply.ts';
import { recordedNodes } from '../parts/nodes/namespaces.ts';
import { powerOff, powerOn } from '../parts/nodes/power.ts';
import { simulatedNodeNames, simulatorComponent } from '../parts/nodes/simulated.ts';
import { publisherComponent } from '../parts/publish/publisher.ts';
import { announceRegistry, registryComponents } from '../parts/registry.ts';
import { type Component, launch, launchAll, untilReady } from '../parts/supervisor/component.ts';
import { openScope } from '../parts/supervisor/scope.ts';
import { startTimeoutMs } from '../parts/supervisor/start-timeout.ts';
import { listProcesses, stopProcess } from '../parts/supervisor/supervisor.ts';
import type { Caller } from '../system/caller.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { allFinished, becomesTrue } from '../system/wait.ts';
import { startNetwork, unlessCutOff } from './network.ts';

const poweredNodes = ({ config }: LocalCluster) => config.nodes.filter((node) => !node.stopped);

/** The processes that run outside any node. */
export function machineComponents(cluster: LocalCluster) {
  const { simulatedNodes, publish, registry } = cluster.config;
  return [
    ...controlPlane(cluster),
    ...(simulatedNodes > 0 ? [simulatorComponent(cluster)] : []),
    ...(publish ? [publisherComponent(cluster)] : []),
    ...(registry ? registryComponents(cluster, registry) : []),
  ];
}

async function stopUnwanted(cluster: LocalCluster): Promise<void> {
  const { folder } = cluster;
  const nodes = poweredNodes(cluster).map(({ name }) => name);
  const unwantedNodes = recordedNodes(folder).filter((name) => !nodes.includes(name));
  await allFinished(unwantedNodes.map((name) => powerOff(folder, name)));
  const wanted = [
    ...machineComponents(cluster).map(({ name }) => name),
    ...nodes.flatMap((name) => [`nodeagent/${name}`, `containerd/${name}`]),
  ];
  const unwanted = listProcesses(folder).filter(({ name }) => !wanted.includes(name));
  await allFinished(unwanted.map(({ name }) => stopProcess(folder, name)));
}

async function startControlPlane(cluster: LocalCluster, signal: AbortSignal): Promise<void> {
  const { folder, config } = cluster;
  // Each process starts as soon as its own credentials exist, and waits by itself for those it depends on.
  const components = machineComponents(cluster);
  await launchAll(folder, components);
  await cluster.writeKubeconfig(folder.kubeconfig, 'admin', identities.admin);
  giveToOwner(folder, folder.kubeconfig);
  // Each question to etcd is a TLS handshake, and of a lone member the API server's answer tells as much.
  const isEtcd = ({ name }: Component) => Number(name.startsWith('etcd'));
  const toAsk = (component: Component) =>
    isEtcd(component) && config.replicas === 1 ? { ...component, isReady: async () => true } : component;
  await untilReady(folder, components.toSorted((a, b) => isEtcd(a) - isEtcd(b)).map(toAsk), signal);

  const choosesControllers = config.flags['controller-manager']?.some((flag) => flag.startsWith('--controllers'));
  if (config.without.includes('controller-manager') || choosesControllers) return;
  // Until this account exists, every pod in the default namespace is refused.
  const hasAccount = async () =>
    (await cluster.askApi('/api/v1/namespaces/default/serviceaccounts/default')).status === 200;
  if (!(await becomesTrue(() => signal.aborted || hasAccount(), startTimeoutMs(), 5))) {
    throw new ClusterError(
      `The default service account was not made. See: ${folder.command('logs controller-manager')}`,
    );
  }
}

/** Starts etcd and the API servers and nothing else, to learn whether they can. */
export async function startStorage(
  cluster: LocalCluster,
  signal: AbortSignal = new AbortController().signal,
): Promise<void> {
  await openScope(cluster.folder);
  await startNetwork(cluster);
  const components = controlPlane(cluster).filter(({ name }) => /^(etcd|apiserver)/.test(name));
  await launchAll(cluster.folder, components);
  await untilReady(cluster.folder, components.toReversed(), signal);
}

async function startNode(
  cluster: LocalCluster,
  node: NodeConfig,
  images: Promise<void>,
  caller: Caller & { signal: AbortSignal },
) {
  const { folder } = cluster;
  const { signal } = caller;
  const initPid = await powerOn(cluster, node, caller);
  const { containerd, agent } = nodeComponents(cluster, node, initPid);
  await launch(folder, containerd);
  await untilReady(folder, [containerd], signal);
  // The agent comes after the images: a pod that is already bound to this node would try to pull them.
  await images;
  await supplyImages(folder, node.name);
  await launch(folder, agent);
  await unlessCutOff(cluster, initPid, untilReady(folder, [agent], signal));
}

function isReady(node: Node): boolean {
  const isStillTainted = node.spec.taints?.some(({ key }) =>
    /^node\.kubernetes\.io\/(not-ready|unreachable)$/.test(key),
  );
  return (
    !isStillTainted && !!node.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True')
  );
}

export async function listNodes(cluster: LocalCluster): Promise<Map<string, Node>> {
  const { status, body } = await cluster.askApi('/api/v1/nodes');
  const nodes: Node[] = status === 200 ? JSON.parse(body).items : [];
  return new Map(nodes.map((node) => [node.metadata.name, node]));
}

async function untilNodesReady(cluster: LocalCluster, signal: AbortSignal): Promise<Map<string, Node>> {
  const { folder, config } = cluster;
  let nodes = new Map<string, Node>();
  let waiting = [...poweredNodes(cluster).map(({ name }) => name), ...simulatedNodeNames(config.simulatedNodes)];
  // A node gets its pod range and loses its first taint from the controller manager.
  if (waiting.length === 0 || config.without.includes('controller-manager')) return nodes;
  const allReady = async () => {
    signal.throwIfAborted();
    nodes = await listNodes(cluster);
    const ready = new Set([...nodes.values()].filter(isReady).map((node) => node.metadata.name));
    waiting = waiting.filter((name) => !ready.has(name));
    return waiting.length === 0;
  };
  if (await becomesTrue(allReady, startTimeoutMs() + config.simulatedNodes * 100)) return nodes;
  const conditions = nodes.get(waiting[0] ?? '')?.status?.conditions;
  const reason = conditions?.find(({ type }) => type === 'Ready')?.message ?? 'it has not registered';
  throw new ClusterError(`Node ${waiting[0]} did not become ready: ${reason}. See its log in ${folder.path('logs')}.`);
}

function machineRoutesTo(cluster: LocalCluster, registered: Map<string, Node>) {
  const { ranges } = cluster;
  return poweredNodes(cluster).flatMap((node, index) => {
    // Any node can pass a Service's traffic on, so the first one gets all of it.
    const served = [
      registered.get(node.name)?.spec.podCIDR,
      ...(index === 0 ? [ranges.services, ranges.loadBalancers] : []),
    ];
    return served.flatMap((range) => (range ? [{ range, via: nodeAddress(ranges, node.host) }] : []));
  });
}

/** Starts and stops whatever differs from the cluster's configuration, and returns when all of it is ready. */
export async function converge(cluster: LocalCluster, { signal: interrupted, notify }: Caller = {}): Promise<void> {
  const failed = new AbortController();
  const signal = interrupted ? AbortSignal.any([interrupted, failed.signal]) : failed.signal;
  await stopUnwanted(cluster);
  await openScope(cluster.folder, { notify });
  await startNetwork(cluster);

  const images = cluster.hasBridge ? prepareImages(cluster.folder, { notify }) : Promise.resolve();
  const nodes = poweredNodes(cluster).map((node) => startNode(cluster, node, images, { signal, notify }));
  const api = startControlPlane(cluster, signal).then(() => announceRegistry(cluster, { notify }));
  await Promise.all([api, images, ...nodes].map((part) => part.catch((error) => failed.abort(error))));
  signal.throwIfAborted();

  await routeToNodes(machineRoutesTo(cluster, await untilNodesReady(cluster, signal)));
}

/** Deletes the API's record of a node that is powered off, which frees its pods. */
export async function deleteNodeObject(cluster: LocalCluster, name: string): Promise<void> {
  const { status, body } = await cluster.askApi(`/api/v1/nodes/${name}`, 'DELETE');
  if (status >= 300 && status !== 404) throw new ClusterError(`Cannot delete node ${name} from the API: ${body}`);
}

/** Deletes a node that is powered off for good, with its files. */
export async function forgetNode(cluster: LocalCluster, name: string): Promise<void> {
  await deleteNodeObject(cluster, name);
  for (const path of [cluster.folder.path('nodes', name), cluster.folder.path('pki', 'nodes', name)]) removeTree(path);
}

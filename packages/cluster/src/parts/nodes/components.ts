import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { componentCommand } from '../../system/installation.ts';
import { findCniPlugins } from '../../system/programs.ts';
import { identities } from '../credentials/identities.ts';
import type { NodeConfig } from '../folder/config.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { removeTree } from '../folder/erase.ts';
import { giveToOwner, letOwnerRead, ownerBesideRoot } from '../folder/owner.ts';
import { nodeAddress } from '../folder/ranges.ts';
import type { LocalCluster } from '../local-cluster.ts';
import { mirrorForNodes } from '../network/resolver.ts';
import { type Component, toFlags } from '../supervisor/component.ts';
import { answersOk } from '../supervisor/probe.ts';
import { findProcess } from '../supervisor/supervisor.ts';
import { CONTAINERD_SOCKET, type ContainerdSettings, writeContainerdConfig } from './containerd-config.ts';
import { containerdCommand, containerdListens, makeSocketsFolder } from './containerd-socket.ts';
import { removeReceipt } from './image-receipts.ts';
import { enterNode } from './namespaces.ts';
import { nodePaths } from './power.ts';
import { SHUTDOWN_FILE } from './shutdown.ts';

export const AGENT_HEALTH_PORT = 10248;

/** A node that is powered on. */
interface Place {
  folder: DataFolder;
  name: string;
  initPid: number;
}

interface AgentSettings {
  address: string;
  healthHost: string;
  ranges: { pods: string; services: string; loadBalancers?: string };
  /** Those that name its certificates, and any others. */
  flags: string[];
  prepare(): Promise<void>;
}

/** Without a fork the supervisor stays in the machine's PID namespace, and only its children are in the node's. */
const superviseInside = (initPid: number) => [...enterNode(initPid), '--no-fork'];

/** Without its database containerd starts with no images and says nothing, so the node must import them again. */
function forgetLostImages(folder: DataFolder, name: string): void {
  const { containerd, importedImages } = nodePaths(folder, name);
  const database = statSync(join(containerd, 'root/io.containerd.metadata.v1.bolt/meta.db'), { throwIfNoEntry: false });
  if (database?.size) return;
  removeReceipt(folder, name);
  for (const path of [importedImages, join(containerd, 'root')]) removeTree(path);
}

type Registries = Pick<ContainerdSettings, 'registryMirror' | 'localRegistry'>;

export function containerdComponent({ folder, name, initPid }: Place, registries: Registries = {}): Component {
  const paths = nodePaths(folder, name);
  return {
    name: `containerd/${name}`,
    wrapper: superviseInside(initPid),
    command: containerdCommand(
      folder,
      name,
      toFlags({ config: join(paths.containerd, 'config.toml'), 'log-level': 'warn' }),
    ),
    async prepare() {
      if (!findProcess(folder, `containerd/${name}`)) forgetLostImages(folder, name);
      makeSocketsFolder(folder);
      writeContainerdConfig({
        folder: paths.containerd,
        socketOwner: ownerBesideRoot(folder)?.uid,
        cniBinDir: findCniPlugins() ?? '',
        cniConfDir: paths.cni,
        ...registries,
      });
    },
    isReady: () => containerdListens(folder, name),
  };
}

export function agentComponent({ folder, name, initPid }: Place, settings: AgentSettings): Component {
  const paths = nodePaths(folder, name);
  const health = `${settings.healthHost}:${AGENT_HEALTH_PORT}`;
  const flags = toFlags({
    kubeconfig: paths.kubeconfig,
    'hostname-override': name,
    'node-ip': settings.address,
    'health-address': health,
    'container-runtime-endpoint': `unix://${CONTAINERD_SOCKET}`,
    'root-dir': paths.agent,
    'pod-logs-dir': paths.podLogs,
    'cgroup-root': paths.cgroup,
    'host-path-root': paths.hostPathRoot,
    'cni-conf-dir': paths.cni,
    'cluster-cidr': settings.ranges.pods,
    'service-cluster-ip-range': settings.ranges.services,
    'load-balancer-range': settings.ranges.loadBalancers,
    'resolv-conf': paths.resolvConf,
    'shutdown-file': SHUTDOWN_FILE,
  });
  return {
    name: `nodeagent/${name}`,
    wrapper: superviseInside(initPid),
    command: componentCommand('nodeagent', ...flags, ...settings.flags),
    async prepare() {
      // The agent gives each log to the owner of this folder, who can then dump them while the node is down.
      mkdirSync(paths.podLogs, { recursive: true });
      letOwnerRead(folder, paths.podLogs);
      giveToOwner(folder, paths.podLogs);
      await settings.prepare();
    },
    isReady: () => answersOk(`http://${health}/readyz`),
  };
}

/** Labels under Kubernetes' own domains, such as a node's role, are for an administrator to set. */
export const isReservedLabel = (label: string) => /^([^/=]+\.)?(kubernetes|k8s)\.io\//.test(label);

/** The two processes of one of a local cluster's nodes. */
export function nodeComponents(cluster: LocalCluster, { name, host, labels, taints }: NodeConfig, initPid: number) {
  const { folder, config, ranges, pki } = cluster;
  const place = { folder, name, initPid };
  const address = nodeAddress(ranges, host);
  const [clientPair, serverPair] = [`nodes/${name}/client`, `nodes/${name}/server`];
  const flags = toFlags({
    'machine-address': ranges.gateway,
    'node-labels': labels.filter((label) => !isReservedLabel(label)).join(','),
    'register-with-taints': taints.join(','),
    'tls-cert-file': pki.files(serverPair).certFile,
    'tls-private-key-file': pki.files(serverPair).keyFile,
    'client-ca-file': pki.files('ca').certFile,
  });
  const prepare = async () => {
    await pki.ensure(serverPair, identities.nodeServer(name, [address]));
    await cluster.writeKubeconfig(
      nodePaths(folder, name).kubeconfig,
      clientPair,
      identities.node(name),
      ranges.gateway,
    );
  };
  const registries = {
    registryMirror: config.registryMirror && mirrorForNodes(config.registryMirror, ranges.gateway).url,
    localRegistry: config.registry ? { host: ranges.gateway, port: config.registry } : undefined,
  };
  return {
    containerd: { ...containerdComponent(place, registries), unproxied: ranges.gateway },
    agent: agentComponent(place, {
      address,
      healthHost: address,
      ranges,
      flags: [...flags, ...(config.flags.nodeagent ?? [])],
      prepare,
    }),
  };
}

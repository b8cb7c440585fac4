import { join } from 'node:path';
import { identities } from '../credentials/identities.ts';
import type { NodeConfig } from '../folder/config.ts';
import type { LocalCluster } from '../local-cluster.ts';
import { nodeAddress } from '../network/ranges.ts';
import { mirrorForNodes } from '../network/resolver.ts';
import { answersOk } from '../probe.ts';
import { type Component, toFlags } from '../supervisor/component.ts';
import { coracleCommand } from '../system/installation.ts';
import { isListening } from '../system/ports.ts';
import { findCniPlugins } from '../system/programs.ts';
import { containerdSocket, writeContainerdConfig } from './containerd-config.ts';
import { enterNode } from './namespaces.ts';
import { nodePaths } from './power.ts';

const agentHealthPort = 10248;

/** Without a fork the supervisor stays in the machine's PID namespace, and only its children are in the node's. */
const superviseInside = (initPid: number) => [...enterNode(initPid), '--no-fork'];

export function containerdComponent(
  { folder, config, ranges }: LocalCluster,
  node: NodeConfig,
  initPid: number,
): Component {
  const paths = nodePaths(folder, node.name);
  return {
    name: `containerd/${node.name}`,
    wrapper: superviseInside(initPid),
    command: ['containerd', ...toFlags({ config: join(paths.containerd, 'config.toml'), 'log-level': 'warn' })],
    prepare: async () =>
      writeContainerdConfig({
        folder: paths.containerd,
        cniBinDir: findCniPlugins() ?? '',
        cniConfDir: paths.cni,
        registryMirror: config.registryMirror && mirrorForNodes(config.registryMirror, ranges.gateway).url,
      }),
    isReady: () => isListening({ path: `/proc/${initPid}/root${containerdSocket}` }),
  };
}

export function agentComponent(cluster: LocalCluster, node: NodeConfig, initPid: number): Component {
  const { folder, config, ranges, pki } = cluster;
  const paths = nodePaths(folder, node.name);
  const address = nodeAddress(ranges, node.host);
  const [clientName, serverName] = [`nodes/${node.name}/client`, `nodes/${node.name}/server`];
  const kubeconfig = folder.path('nodes', node.name, 'kubeconfig');
  const flags = toFlags({
    kubeconfig,
    'hostname-override': node.name,
    'node-ip': address,
    'node-labels': node.labels.join(','),
    'register-with-taints': node.taints.join(','),
    'health-address': `${address}:${agentHealthPort}`,
    'container-runtime-endpoint': `unix://${containerdSocket}`,
    'root-dir': paths.agent,
    'pod-logs-dir': paths.podLogs,
    'cgroup-root': paths.cgroup,
    'host-path-root': paths.hostPathRoot,
    'tls-cert-file': pki.files(serverName).certFile,
    'tls-private-key-file': pki.files(serverName).keyFile,
    'client-ca-file': pki.files('ca').certFile,
    'cluster-dns': ranges.dns,
    'cni-conf-dir': paths.cni,
    'cluster-cidr': ranges.pods,
    'service-cluster-ip-range': ranges.services,
    'load-balancer-range': ranges.loadBalancers,
    'resolv-conf': paths.resolvConf,
  });
  return {
    name: `nodeagent/${node.name}`,
    wrapper: superviseInside(initPid),
    command: coracleCommand('nodeagent', ...flags, ...(config.flags.nodeagent ?? [])),
    async prepare() {
      await pki.ensure(serverName, identities.nodeServer(node.name, [address]));
      await cluster.writeKubeconfig(kubeconfig, clientName, identities.node(node.name), ranges.gateway);
    },
    isReady: () => answersOk(`http://${address}:${agentHealthPort}/readyz`),
  };
}

export function simulatedNodeNames(count: number): string[] {
  return Array.from({ length: count }, (_, index) => `simulated-${index + 1}`);
}

export const simulatorName = 'nodeagent/simulated';

/** One process that plays every simulated node, each under its own identity. */
export function simulatorComponent(cluster: LocalCluster): Component {
  const { folder, config } = cluster;
  // The count is part of the path so that a change of count is a change of command, which restarts the process.
  const kubeconfigs = folder.path('simulated', String(config.simulatedNodes));
  const health = `127.0.0.1:${cluster.port(simulatorName)}`;
  const flags = toFlags({ simulated: kubeconfigs, 'health-address': health });
  return {
    name: simulatorName,
    command: coracleCommand('nodeagent', ...flags, ...(config.flags.nodeagent ?? [])),
    async prepare() {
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

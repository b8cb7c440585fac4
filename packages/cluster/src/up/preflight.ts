import { networkInterfaces } from 'node:os';
import { OPTIONAL_COMPONENTS, peerListener } from '../parts/control-plane.ts';
import { checkCredentials } from '../parts/credentials/repair.ts';
import type { ClusterConfig } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { replicaNames } from '../parts/local-cluster.ts';
import { SIMULATOR_NAME } from '../parts/nodes/simulated.ts';
import { PUBLISHER_NAME } from '../parts/publish/publisher.ts';
import { startTimeoutMs } from '../parts/supervisor/start-timeout.ts';
import { findProcess } from '../parts/supervisor/supervisor.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { isPortFree, pickPort, reservePort } from '../system/ports.ts';
import { isRoot } from '../system/processes.ts';
import { controlPlanePrograms, nodePrograms, type Requirements, requirePrograms } from '../system/programs.ts';
import { requireVersions } from '../system/versions.ts';
import { checkEtcdData, hasEtcdData } from './etcd-data/data.ts';
import { checkMachinePorts } from './machine-ports.ts';

// Everything here runs before the first process starts, so that a refusal leaves nothing to clean up.

export function checkMachine(folder: DataFolder, config: ClusterConfig): void {
  if (process.platform !== 'linux') {
    throw new ClusterError('A local cluster needs Linux. On macOS and Windows, use `docker compose up`.');
  }
  checkListenAddress(config);
  checkMachinePorts(config);
  if (config.nodes.length === 0) requirePrograms(controlPlanePrograms);
  else checkMachineForNodes(folder, controlPlanePrograms);
  requireVersions(Object.keys(controlPlanePrograms));
  startTimeoutMs();
}

function checkListenAddress({ listen, nodes }: ClusterConfig): void {
  if (!listen) return;
  if (nodes.length > 0) {
    throw new ClusterError('--listen needs --nodes 0: other machines have no route to local nodes.');
  }
  const addresses = Object.values(networkInterfaces())
    .flatMap((each = []) => each.filter(({ family, internal }) => family === 'IPv4' && !internal))
    .map(({ address }) => address);
  if (addresses.includes(listen)) return;
  throw new ClusterError(
    `--listen ${listen} is not an address of this machine, which has: ${addresses.join(', ') || 'none but loopback'}.`,
  );
}

export function checkMachineForNodes(folder: DataFolder, morePrograms: Requirements = {}): void {
  if (!isRoot()) {
    throw new ClusterError(
      'Nodes run real containers, which needs root. Run this command with sudo, or do without by adding: --nodes 0 --simulated-nodes 2',
    );
  }
  requirePrograms({ ...morePrograms, ...nodePrograms }, { cni: true });
  requireVersions(Object.keys(nodePrograms));
  if (folder.root.startsWith('/run/') || /[:,]/.test(folder.root)) {
    throw new ClusterError(
      `Nodes cannot use ${folder.root}: they have a /run of their own, and overlayfs takes no ":" or "," in a path. Choose another --dir.`,
    );
  }
}

/** Throws for a loss that `up` cannot repair by itself. */
export function checkData(folder: DataFolder, config: ClusterConfig): void {
  checkCredentials(folder);
  if (config.initialized) checkEtcdData(folder, config);
}

interface Listener {
  name: string;
  process: string;
  /** The port it must have, and what to do if that is taken. */
  fixed?: { port: number; cure: string };
}

function listenersOf({ replicas, ports, ...config }: ClusterConfig, hasData: boolean): Listener[] {
  // Machines that have joined know the port.
  const fixedPort =
    config.fixedPort ?? (config.listen ? ports[replicaNames('apiserver', replicas)[0] ?? ''] : undefined);
  const each = (kind: string) => replicaNames(kind, replicas).map((name) => ({ name, process: name }));
  const apiServers = each('apiserver').map((listener, index) =>
    index === 0 && fixedPort
      ? { ...listener, fixed: { port: fixedPort, cure: 'Stop what listens there, or choose another with --port.' } }
      : listener,
  );
  const peers = each('etcd').map(({ process }) => {
    const name = peerListener(process);
    const port = hasData && replicas > 1 ? ports[name] : undefined;
    const cure = "Stop what listens there: etcd's members know each other by this port.";
    return { name, process, fixed: port ? { port, cure } : undefined };
  });
  const others = ['etcd', ...OPTIONAL_COMPONENTS].flatMap(each);
  const single = [SIMULATOR_NAME, ...(config.publish ? [PUBLISHER_NAME] : [])].map((name) => ({ name, process: name }));
  return [...apiServers, ...peers, ...others, ...single];
}

/** Keeps each port that is free or already the cluster's own, and moves the listeners that are allowed to move. */
export async function assignPorts(folder: DataFolder, config: ClusterConfig): Promise<Record<string, number>> {
  const ports: Record<string, number> = {};
  for (const { name, process, fixed } of listenersOf(config, hasEtcdData(folder, config))) {
    const wanted = fixed?.port ?? config.ports[name];
    const isOurs = wanted === config.ports[name] && findProcess(folder, process) !== undefined;
    // A reservation that is there already may be this cluster's own, from its last start.
    if (wanted) await reservePort(wanted);
    if (wanted && (isOurs || (await isPortFree(wanted)))) ports[name] = wanted;
    else if (!fixed) ports[name] = await pickPort([...Object.values(ports), ...Object.values(config.ports)]);
    else
      throw new ClusterError(
        `Port ${fixed.port} is ${fixed.port < 1024 && !isRoot() ? 'for root only' : 'already in use'}. ${fixed.cure}`,
      );
  }
  return ports;
}

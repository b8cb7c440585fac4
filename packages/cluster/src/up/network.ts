import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { NETWORK_MARKER } from '../down/stop.ts';
import { openFirewalls } from '../parts/firewalls/index.ts';
import { replaceTable } from '../parts/firewalls/tables.ts';
import type { LocalCluster } from '../parts/local-cluster.ts';
import { claimBlock, configureBridge } from '../parts/network/bridge.ts';
import { connects } from '../parts/network/packets.ts';
import { mirrorForNodes, nodeResolver } from '../parts/network/resolver.ts';
import { READ_ONLY_REGISTRY_ADDRESS, registryGuard } from '../parts/registry.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { writePrivate } from '../system/files.ts';
import { isRoot } from '../system/processes.ts';
import { findProgram } from '../system/programs.ts';

/** Prepares the machine's network for the cluster's nodes, be they local or on other machines. */
export async function startNetwork(cluster: LocalCluster): Promise<void> {
  if (cluster.hasBridge) return startBridge(cluster);
  const { folder, config, apiPorts } = cluster;
  const marker = folder.path('run', NETWORK_MARKER);
  const hasRules = config.listen || config.registry || existsSync(marker);
  if (!hasRules || !isRoot() || !['nft', 'ip'].every(findProgram)) return;
  writePrivate(marker, '');
  await replaceTable(folder.id, registryGuard(cluster));
  if (!config.listen) return;
  await openFirewalls(
    folder.id,
    apiPorts.map((number) => ({ hook: 'input', to: config.listen, port: { protocol: 'tcp', number } })),
  );
}

async function startBridge(cluster: LocalCluster): Promise<void> {
  const { folder, config, ranges, apiPorts } = cluster;
  writePrivate(folder.path('run', NETWORK_MARKER), '');
  const holder = await claimBlock(folder.id, ranges.block);
  if (holder) {
    throw new ClusterError(
      `This cluster's addresses, ${ranges.block}, are taken by ${holder}. Stop that, or start a new cluster with another --name.`,
    );
  }
  const mirror = config.registryMirror ? mirrorForNodes(config.registryMirror, ranges.gateway) : undefined;
  const registry = config.registry ? { address: READ_ONLY_REGISTRY_ADDRESS, port: config.registry } : undefined;
  // The first for a port counts, and the mirror may be this very registry.
  const loopbackServices = [nodeResolver(ranges.gateway).loopback, registry, mirror?.loopback].filter(
    (service) => !!service,
  );
  await configureBridge(folder.id, { ranges, apiPorts, loopbackServices }, registryGuard(cluster));
}

const SUSPICION_MS = 5000;

/** Waits for `agentReady`, but not for long if the node's packets cannot reach an API server that the machine's can. */
export async function unlessCutOff(
  { folder, ranges, apiPorts: [port = 0] }: LocalCluster,
  initPid: number,
  agentReady: Promise<void>,
) {
  const isReady = () => Promise.race([agentReady.then(() => true), sleep(SUSPICION_MS, false, { ref: false })]);
  const reaches = (pid: number) => connects(pid, ranges.gateway, port);
  while (!(await isReady())) {
    if (!(await reaches(process.pid))) continue;
    if (await reaches(initPid)) return agentReady;
    // The server may have been restarting.
    if (!(await reaches(process.pid)) || (await reaches(initPid))) continue;
    throw new ClusterError(
      `A firewall keeps the nodes from reaching the API server at ${ranges.gateway}:${port}. Let the links named coracle* through; \`${folder.command('doctor')}\` says what else is blocked.`,
    );
  }
}

import { readFileSync, writeFileSync } from 'node:fs';
import { messageOf } from '@coracle/api';
import { ClusterError } from '../../system/cluster-error.ts';
import { run } from '../../system/programs.ts';
import { closeFirewalls, openFirewalls } from '../firewalls/index.ts';
import { dropTable, replaceTable } from '../firewalls/tables.ts';
import { addressBlocks, bridgeName, overlaps, type Ranges } from '../folder/ranges.ts';
import { type BridgePlan, bridgeChains, bridgeOpenings } from './bridge-rules.ts';
import { releaseForwarding, turnForwardingOn } from './forwarding.ts';
import { ipBatch, listLinks } from './links.ts';
import { machineRoutes } from './routes.ts';

/** Marks the bridge as one cluster's from the moment it exists. A fixed address also keeps it from following its ports'. */
function hardwareAddress(clusterId: string): string {
  return `02${clusterId.slice(-10).replace(/../g, ':$&')}`;
}

export async function findBridge(clusterId: string): Promise<string | undefined> {
  return (await listLinks()).find((link) => link.address === hardwareAddress(clusterId))?.ifname;
}

/** Makes the bridge. Returns what holds the block instead, if something does. */
export async function claimBlock(clusterId: string, block: string): Promise<string | undefined> {
  const bridge = bridgeName(block);
  if ((await findBridge(clusterId)) === bridge) return undefined;
  const route = machineRoutes().find(({ range }) => overlaps(range, block));
  if (route) return route.device === '*' ? 'another cluster' : `the route to ${route.range} on ${route.device}`;
  try {
    await run('ip', ['link', 'add', bridge, 'address', hardwareAddress(clusterId), 'type', 'bridge']);
    return undefined;
  } catch (error) {
    if (messageOf(error).includes('File exists')) return 'another cluster';
    throw new ClusterError(
      `Cannot make the cluster's bridge: ${messageOf(error)}\nNodes need root with CAP_NET_ADMIN and CAP_SYS_ADMIN. Without them, use --nodes 0 --simulated-nodes 2.`,
    );
  }
}

function setKernelOption(name: string, value: string): void {
  const path = `/proc/sys/net/ipv4/${name}`;
  if (readFileSync(path, 'utf8').trim() !== value) writeFileSync(path, value);
}

export async function configureBridge(clusterId: string, plan: BridgePlan, moreChains = ''): Promise<void> {
  // The rules come first, so that there is no moment when traffic flows unfiltered.
  await Promise.all([
    replaceTable(clusterId, bridgeChains(plan) + moreChains),
    openFirewalls(clusterId, bridgeOpenings(plan)),
  ]);
  await turnForwardingOn();
  setKernelOption(`conf/${bridgeName(plan.ranges.block)}/route_localnet`, plan.loopbackServices.length > 0 ? '1' : '0');
  await raiseBridge(plan.ranges);
}

export async function raiseBridge(ranges: Ranges): Promise<void> {
  const bridge = bridgeName(ranges.block);
  await ipBatch([
    `address replace ${ranges.gateway}/24 dev ${bridge}`,
    `link set ${bridge} up`,
    // Whatever no narrower route sends to a node is refused here, and never follows the default route out.
    `route replace unreachable ${ranges.block}`,
  ]);
}

/** Points each range at the node that serves it. */
export async function routeToNodes(routes: readonly { range: string; via: string }[]): Promise<void> {
  if (routes.length > 0) await ipBatch(routes.map(({ range, via }) => `route replace ${range} via ${via}`));
}

export async function removeBridge(clusterId: string): Promise<void> {
  const bridge = await findBridge(clusterId);
  const block = addressBlocks.find((candidate) => bridgeName(candidate) === bridge);
  if (block) await ipBatch([`route flush exact ${block}`, `link delete ${bridge}`]);
  await Promise.all([dropTable(clusterId), closeFirewalls(clusterId)]);
  await releaseForwarding();
}

// What `doctor` learns about the machine's firewall.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { ClusterError } from '../../system/cluster-error.ts';
import { openFirewalls } from '../firewalls/index.ts';
import { bridgeName, type Ranges, rangesOf } from '../folder/ranges.ts';
import { claimBlock, findBridge, raiseBridge, removeBridge } from './bridge.ts';
import { bridgeOpenings } from './bridge-rules.ts';
import { blockedWays } from './packets.ts';

export interface Trial {
  /** The firewalls that had to be opened. */
  opened: string[];
  /** What is blocked even then. */
  blocked: string[];
}

/** Builds a cluster's network without the cluster, opens it as `up` would, sends packets, and removes it all. */
export async function tryNetwork(clusterId: string, freeBlocks: readonly string[]): Promise<Trial> {
  // The same at each trial, so that the next one removes what an interrupted one left.
  const owner = `coracle-${createHash('sha256').update(clusterId).digest('hex').slice(0, 10)}`;
  if (await findBridge(owner)) await removeBridge(owner);
  const server = createServer((socket) => socket.on('error', () => {}).end());
  try {
    const ranges = await claimAny(owner, freeBlocks);
    await raiseBridge(ranges);
    // For this link alone, which leaves the machine's own switch as it is.
    writeFileSync(`/proc/sys/net/ipv4/conf/${bridgeName(ranges.block)}/forwarding`, '1');
    await once(server.listen(0, ranges.gateway), 'listening');
    // A server that listens on TCP has such an address.
    const { port } = server.address() as AddressInfo;
    const opened = await openFirewalls(owner, bridgeOpenings({ ranges, apiPorts: [port], loopbackServices: [] }));
    return { opened, blocked: await blockedWays(ranges, port) };
  } finally {
    server.close();
    await removeBridge(owner);
  }
}

async function claimAny(owner: string, blocks: readonly string[]): Promise<Ranges> {
  for (const block of blocks) if ((await claimBlock(owner, block)) === undefined) return rangesOf(block);
  throw new ClusterError('not checked, since no address block is free');
}

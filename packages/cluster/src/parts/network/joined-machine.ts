import { cidrAddress, parseCidr } from '@coracle/api';
import { ClusterError } from '../../system/cluster-error.ts';
import { closeFirewalls, type Opening, openFirewalls } from '../firewalls/index.ts';
import { dropTable, listTables } from '../firewalls/tables.ts';
import { type ClusterRanges, type JoinedNode, rangesOfCluster } from '../folder/joined-node.ts';
import { overlaps } from '../folder/ranges.ts';
import { releaseForwarding, turnForwardingOn } from './forwarding.ts';
import { ipBatch } from './links.ts';
import { machineRoutes } from './routes.ts';

// A joined node's agent works in the machine's own network, and leaves its rules in place when it stops.

const AGENT_TABLE = 'coracle';
const AGENT_TABLES = [AGENT_TABLE, ...['host-ports', 'policies', 'returns'].map((name) => `${AGENT_TABLE}-${name}`)];
/** Marks the routes and rules by which the agent sends replies back to other nodes. */
const RETURN_PATHS = 168;
const AGENT_PORT = 10_250;
/** A machine is at most one node. */
const OWNER = 'coracle-node';

const dnsAddress = ({ services }: ClusterRanges) => cidrAddress(parseCidr(services), 10);

/** Whatever passes this check holds nothing of anyone else's, so `clearNodeNetwork` may empty it. */
export async function checkNodeNetwork(node: JoinedNode): Promise<void> {
  if ((await listTables()).includes(`ip ${AGENT_TABLE}`)) {
    throw new ClusterError(
      `This machine has the nftables table "${AGENT_TABLE}", so it is a node already. Stop that node first.`,
    );
  }
  for (const range of rangesOfCluster(node)) {
    const route = machineRoutes().find((each) => overlaps(each.range, range));
    if (route)
      throw new ClusterError(
        `The cluster's range ${range} overlaps this machine's route to ${route.range}. Remove that route first.`,
      );
  }
}

export async function openNodeNetwork(node: JoinedNode): Promise<void> {
  const { pods, address } = node;
  const dns = (protocol: 'tcp' | 'udp'): Opening => ({
    hook: 'input',
    from: pods,
    to: dnsAddress(node),
    port: { protocol, number: 53 },
  });
  await openFirewalls(OWNER, [
    { hook: 'input', to: address, port: { protocol: 'tcp', number: AGENT_PORT } },
    dns('tcp'),
    dns('udp'),
    { hook: 'input', from: pods, repliesOnly: true },
    { hook: 'output', to: pods },
    { hook: 'forward', from: pods, leaves: true },
    { hook: 'forward', to: pods },
  ]);
  await turnForwardingOn();
}

export async function clearNodeNetwork(node: ClusterRanges): Promise<void> {
  await Promise.all([...AGENT_TABLES.map((table) => dropTable(table)), closeFirewalls(OWNER)]);
  await ipBatch([
    `address flush dev lo to ${dnsAddress(node)}/32`,
    ...rangesOfCluster(node).map((range) => `route flush root ${range}`),
    `rule flush protocol ${RETURN_PATHS}`,
    `route flush table all protocol ${RETURN_PATHS}`,
  ]);
  await releaseForwarding();
}

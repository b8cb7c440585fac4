import { cidrAddress, parseCidr } from '@coracle/api';
import { ClusterError } from '../cluster-error.ts';
import { ipBatch, listLinks } from '../network/bridge.ts';
import { overlaps } from '../network/ranges.ts';
import { machineRoutes } from '../network/routes.ts';
import { run } from '../system/programs.ts';
import { type ClusterRanges, type JoinedNode, rangesOfCluster } from './joined-node.ts';

// A joined node's agent works in the machine's own network, and leaves its rules in place when it stops.

const podBridge = 'cni0';
const hasPodBridge = async () => (await listLinks()).some(({ ifname }) => ifname === podBridge);

/** Whatever passes this check holds nothing of anyone else's, so `clearNodeNetwork` may empty it. */
export async function checkNodeNetwork(node: JoinedNode): Promise<void> {
  if (await hasPodBridge())
    throw new ClusterError(`This machine has a ${podBridge} bridge, so it is a node already. Stop that node first.`);
  for (const range of rangesOfCluster(node)) {
    const route = machineRoutes().find((each) => overlaps(each.range, range));
    if (route)
      throw new ClusterError(
        `The cluster's range ${range} overlaps this machine's route to ${route.range}. Remove that route first.`,
      );
  }
}

export async function clearNodeNetwork(node: ClusterRanges): Promise<void> {
  await run('nft', ['-f', '-'], 'table ip coracle\ndelete table ip coracle\n');
  await ipBatch([
    ...((await hasPodBridge()) ? [`link delete ${podBridge}`] : []),
    `address flush dev lo to ${cidrAddress(parseCidr(node.services), 10)}/32`,
    ...rangesOfCluster(node).map((range) => `route flush root ${range}`),
  ]);
}

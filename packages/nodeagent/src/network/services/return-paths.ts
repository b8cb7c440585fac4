// Any node may get a load balancer's traffic, and passes on what is for a pod elsewhere. The reply must come back through
// that node, which alone can undo its rewriting. Usually the node sees to that by putting its own address in the client's
// place. With `externalTrafficPolicy: Local` it may not, so the pod's node notes which neighbour handed it a connection,
// by that one's hardware address, and routes the replies to it.
import { type Cidr, formatCidr, type Node, Nodes, parseCidr, type Service } from '@coracle/api';
import { type Change, type Client, type Controller, type Informer, onChange } from '@coracle/client';
import { runProgram } from '../../system/programs.ts';
import { type Ruleset, runNft, transaction } from '../nftables.ts';
import { wantedRoutes } from '../routes.ts';
import type { ServiceAndSlices } from './plans.ts';

/** A node sets it once its kernel has taken the rules below. */
const HARDWARE_ADDRESS = 'coracle.dev/hardware-address';
/** The bits of a connection's mark that hold its neighbour's number. */
const MASK = 0xfff;
/** Marks the routes and routing rules. Whoever takes the machine out of the cluster removes them by it. */
const PROTOCOL = '168';
const FIRST_TABLE = 168_000;

interface Neighbour {
  number: number;
  address: string;
  hardwareAddress: string;
}

function hardwareAddressOf(node: Node | undefined): string | undefined {
  return /^[0-9a-f]{2}(:[0-9a-f]{2}){5}$/.exec(node?.metadata.annotations?.[HARDWARE_ADDRESS] ?? '')?.[0];
}

const isLocalBalancer = ({ spec }: Service) => spec.type === 'LoadBalancer' && spec.externalTrafficPolicy === 'Local';

export const affectsReturnPaths = ({ type, object, previous }: Change<Node>): boolean =>
  type === 'deleted' || hardwareAddressOf(object) !== hardwareAddressOf(previous);

/** Whether every pod of the Service is on a node that will send its replies back to this one. */
export function repliesReturn({ service, slices }: ServiceAndSlices, nodes: Informer<Node>, self: string): boolean {
  if (!isLocalBalancer(service)) return false;
  const names = slices.flatMap(({ endpoints = [] }) => endpoints.map(({ nodeName = '' }) => nodeName));
  return [self, ...names].every((name) => hardwareAddressOf(nodes.get(name)));
}

/** Does nothing until there is a load balancer with the policy Local. */
export function returnPathsController(
  { nodes, services }: { nodes: Informer<Node>; services: Informer<Service> },
  self: { name: string; device: string; clusterRange: Cidr },
): Controller {
  let present: Ruleset | undefined;
  return {
    name: 'return-paths',
    triggers: [
      onChange(services, ({ object }) => (!present && isLocalBalancer(object) ? ['all'] : [])),
      onChange(nodes, (change) => (affectsReturnPaths(change) ? ['all'] : [])),
    ],
    async reconcile(_key, { client }) {
      if (!present && !services.list().some(isLocalBalancer)) return;
      const neighbours = nodes.list().flatMap((node) => neighbourOf(node, self.name, self.clusterRange) ?? []);
      await routeByMark(neighbours, self.device);
      const wanted = markingRules(neighbours, formatCidr(self.clusterRange));
      const commands = transaction(present, wanted, 'ip coracle-returns');
      present = undefined;
      if (commands.length > 0) await runNft(['-f', '-'], commands);
      present = wanted;
      await announce(client, nodes.get(self.name), self.device);
    },
  };
}

/** Its number is the place of its pod range in the cluster's, which never changes. */
function neighbourOf(node: Node, self: string, clusterRange: Cidr): Neighbour | undefined {
  const [route] = wantedRoutes([node], self, clusterRange);
  const hardwareAddress = hardwareAddressOf(node);
  if (!route || !hardwareAddress) return undefined;
  const [{ first, size }, address] = [parseCidr(route[0]), route[1]];
  return { number: (((first - clusterRange.first) / size) % MASK) + 1, address, hardwareAddress };
}

function markingRules(neighbours: readonly Neighbour[], clusterRange: string): Ruleset {
  const note = neighbours.map(
    ({ number, address, hardwareAddress }) =>
      `ether saddr ${hardwareAddress} ip saddr != ${address} ct mark set ct mark & ${~MASK >>> 0} | ${number}`,
  );
  const steer = neighbours.map(({ number }) => `ct mark & ${MASK} == ${number} meta mark set meta mark | ${number}`);
  const onReply = `ct direction reply ct mark & ${MASK} != 0 goto steer`;
  const chains = {
    note: { rules: note },
    steer: { rules: steer },
    prerouting: {
      hook: 'type filter hook prerouting priority -150;',
      rules: [`ct state new ip saddr != ${clusterRange} goto note`, onReply],
    },
    // For pods with `hostNetwork`.
    output: { hook: 'type route hook output priority -150;', rules: [onReply] },
  };
  return { chains: new Map(Object.entries(chains)), collections: new Map() };
}

/** Each neighbour has a routing table that sends everything to it, and a rule that picks the table by the mark. */
async function routeByMark(neighbours: readonly Neighbour[], device: string): Promise<void> {
  const rules: { table?: string }[] = JSON.parse(await runProgram('ip', ['-json', '-4', 'rule']));
  const tables = new Set(rules.map(({ table }) => Number(table)));
  const commands = neighbours.flatMap(({ number, address }) => {
    const table = FIRST_TABLE + number;
    return [
      `route replace default via ${address} dev ${device} onlink table ${table} proto ${PROTOCOL}`,
      ...(tables.has(table) ? [] : [`rule add priority 168 fwmark ${number}/${MASK} table ${table} proto ${PROTOCOL}`]),
    ];
  });
  if (commands.length > 0) await runProgram('ip', ['-force', '-batch', '-'], { input: `${commands.join('\n')}\n` });
}

async function announce(client: Client, own: Node | undefined, device: string): Promise<void> {
  const [link]: { link_type?: string; address?: string }[] = JSON.parse(
    await runProgram('ip', ['-json', 'link', 'show', 'dev', device]),
  );
  if (!own || link?.link_type !== 'ether' || link.address === hardwareAddressOf(own)) return;
  await client.patch(Nodes, own.metadata, { metadata: { annotations: { [HARDWARE_ADDRESS]: link.address } } });
}

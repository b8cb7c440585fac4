// One Service's part of the node's nftables table. For each port, a chain picks an endpoint at random and rewrites the
// packet's destination to it (DNAT). The kernel remembers the choice for the rest of the connection, so a Service
// balances connections and not requests. Upstream writes such chains in syncProxyRules, in pkg/proxy/nftables.
//
// It has no set or map of its own. The kernel keeps a table's sets in a list, which it walks for every rule that names
// one, so a set for each Service would make loading them all quadratic. Chains are found by hash.
import { createHash } from 'node:crypto';
import type { Endpoint, ProxiedPort, ProxiedService } from './service-ports.ts';

export interface ServiceRules {
  clusterIp: string;
  chains: Map<string, string[]>;
  /** The ways in. Each leads to one of the chains. */
  frontends: Frontend[];
  endpointAddresses: Set<string>;
  /** The set, shared with some other Services, in which the kernel remembers this one's clients. */
  affinitySet?: string;
}

export interface Frontend {
  by: 'clusterIp' | 'loadBalancerIp' | 'externalIp' | 'nodePort';
  /** A node port has none. */
  address?: string;
  /** `tcp . 80` */
  port: string;
  chain: string;
  isServed: boolean;
}

/** Gives an endpoint of a Service with session affinity the number by which its clients are remembered. */
export type AffinityIds = (endpoint: string) => number;

/** The bit that kube-proxy uses too. A marked connection leaves with the node's address, so that replies come back here. */
export const MASQUERADE_BIT = '0x4000';
export const markForMasquerade = `meta mark set meta mark | ${MASQUERADE_BIT}`;

/** A Service that gets no traffic still keeps others from taking its address. */
export const noRules = (clusterIp: string): ServiceRules => ({
  clusterIp,
  chains: new Map(),
  frontends: [],
  endpointAddresses: new Set(),
});

export function serviceRules(service: ProxiedService, clusterRange: string, affinityIds: AffinityIds): ServiceRules {
  const { id, clusterIp, sourceRanges, loadBalancerIps, externalIps } = service;
  const rules = noRules(clusterIp);
  const chain = (name: string, lines: string[]) => {
    rules.chains.set(name, lines);
    return name;
  };
  const admission =
    sourceRanges && loadBalancerIps.length > 0
      ? [`jump ${chain(`sources/${id}`, [...sourceRanges.map((range) => `ip saddr ${range} return`), 'drop'])}`]
      : [];
  const affinity = service.affinitySeconds && { set: affinitySetOf(id), seconds: service.affinitySeconds, affinityIds };
  if (affinity) rules.affinitySet = affinity.set;

  for (const port of service.ports) {
    const pick = (endpoints: Endpoint[]) =>
      affinity ? pickAgain(port, endpoints, affinity) : pickAny(port, endpoints);
    const enter = (by: Frontend['by'], address: string | undefined, number: number, chain: string) =>
      rules.frontends.push({
        by,
        address,
        port: `${port.protocol} . ${number}`,
        chain,
        isServed: port.endpoints.length > 0,
      });
    for (const { address } of [...port.endpoints, ...port.localEndpoints]) rules.endpointAddresses.add(address);

    const anywhere = chain(`any/${port.id}`, pick(port.endpoints));
    const local =
      service.internalLocal || service.externalLocal ? chain(`local/${port.id}`, pick(port.localEndpoints)) : anywhere;
    enter('clusterIp', clusterIp, port.port, service.internalLocal ? local : anywhere);
    if (!port.nodePort && externalIps.length + loadBalancerIps.length === 0) continue;

    const viaAnyNode = [markForMasquerade, `goto ${anywhere}`];
    const viaThisNode = [
      `ip saddr ${clusterRange} goto ${anywhere}`,
      `fib saddr type local ${markForMasquerade} goto ${anywhere}`,
      `goto ${local}`,
    ];
    const external = chain(`external/${port.id}`, service.externalLocal ? viaThisNode : viaAnyNode);
    if (port.nodePort) enter('nodePort', undefined, port.nodePort, external);
    for (const address of externalIps) enter('externalIp', address, port.port, external);
    if (loadBalancerIps.length === 0) continue;

    // Whichever node gets the packet is the load balancer, so it passes on what it cannot serve itself.
    const elsewhere = service.repliesReturn
      ? [`fib saddr type local ${markForMasquerade}`, `goto ${anywhere}`]
      : viaAnyNode;
    const onward = port.localEndpoints.length > 0 ? [`goto ${external}`] : elsewhere;
    const balancer = chain(`balancer/${port.id}`, [...admission, ...onward]);
    for (const address of loadBalancerIps) enter('loadBalancerIp', address, port.port, balancer);
  }
  return rules;
}

const sendTo = ({ protocol }: ProxiedPort, { address, port }: Endpoint) =>
  `meta l4proto ${protocol} dnat to ${address}:${port}`;

/** The first of n is taken with a chance of 1/n, the next with 1/(n-1) of what is left, and so on. */
const oneOf = (choices: string[]) => choices.map((choice, i) => `numgen random mod ${choices.length - i} 0 ${choice}`);

const pickAny = (port: ProxiedPort, endpoints: Endpoint[]) =>
  oneOf(endpoints.map((endpoint) => sendTo(port, endpoint)));

interface Affinity {
  set: string;
  seconds: number;
  affinityIds: AffinityIds;
}

/** One of 256, so that a Service with a flood of clients fills a set that few others share. */
const affinitySetOf = (id: string) => `clients/${createHash('sha256').update(id).digest('hex').slice(0, 2)}`;

/** Sends a client to the endpoint that it had lately. The kernel fills the set, and lets its entries expire. */
function pickAgain(port: ProxiedPort, endpoints: Endpoint[], { set, seconds, affinityIds }: Affinity): string[] {
  const sticky = endpoints.map((endpoint) => {
    const affinityId = affinityIds(`${port.id}/${endpoint.address}:${endpoint.port}/${seconds}`);
    // nft takes no plain number as part of a key, but it does take a field with all its bits replaced.
    const key = `ip saddr . meta mark & 0 | ${affinityId}`;
    return { key, send: `update @${set} { ${key} timeout ${seconds}s } ${sendTo(port, endpoint)}` };
  });
  return [
    ...sticky.map(({ key, send }) => `${key} @${set} ${send}`),
    ...oneOf(sticky.map(({ send }) => send)),
    // When the set is full, a rule that adds to it does not match. The client is then served, but not remembered.
    ...pickAny(port, endpoints),
  ];
}

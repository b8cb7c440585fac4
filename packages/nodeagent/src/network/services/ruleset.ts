// The node's nftables table, as data. A packet finds its Service in a verdict map, whatever their
// number, and the Service's chain rewrites its destination to one of the backends.
import type { Backend, ProxiedPort } from './service-ports.ts';

export interface NodeNetwork {
  podRange: string;
  clusterRange: string;
  /** The ranges whose addresses exist only as rules: cluster IPs and load balancers. */
  virtualRanges: string[];
  dnsAddress: string;
}

export interface Ruleset {
  chains: Map<string, { hook?: string; rules: string[] }>;
  /** Sets and maps. An element of a set has no value. */
  collections: Map<string, { keyword: 'set' | 'map'; declaration: string; elements: Map<string, string> }>;
}

/** The bit that kube-proxy uses too. A marked connection leaves with the node's address, so that replies come back here. */
const masqueradeBit = '0x4000';
const markForMasquerade = `meta mark set meta mark | ${masqueradeBit}`;
const destination = 'ip daddr . meta l4proto . th dport';

export function buildRuleset(network: NodeNetwork, ports: readonly ProxiedPort[]): Ruleset {
  const ruleset: Ruleset = { chains: new Map(fixedChains(network)), collections: new Map() };
  const declare = (name: string, keyword: 'set' | 'map', type: string) => {
    const elements = new Map<string, string>();
    ruleset.collections.set(name, { keyword, declaration: `type ${type};`, elements });
    return elements;
  };
  const addresses = declare('addresses', 'map', 'ipv4_addr . inet_proto . inet_service : verdict');
  const nodePorts = declare('node-ports', 'map', 'inet_proto . inet_service : verdict');
  const hairpins = declare('hairpins', 'set', 'ipv4_addr . ipv4_addr');
  const unserved = declare('unserved', 'set', 'ipv4_addr . inet_proto . inet_service');

  const keyOf = (port: ProxiedPort, address: string) => `${address} . ${port.protocol} . ${port.port}`;
  const clusterIps = new Set(ports.map((port) => port.clusterIp));
  for (const port of ports) {
    const { internal, external, balanced } = addPortChains(ruleset, network, port);
    addresses.set(keyOf(port, port.clusterIp), `goto ${internal}`);
    if (port.nodePort) nodePorts.set(`${port.protocol} . ${port.nodePort}`, `goto ${external}`);
    for (const address of [...port.loadBalancerIps, ...port.externalIps]) {
      // Users choose external IPs freely, so one must never take over another Service's cluster IP.
      if (clusterIps.has(address) || address === network.dnsAddress) continue;
      addresses.set(keyOf(port, address), `goto ${port.loadBalancerIps.includes(address) ? balanced : external}`);
      if (port.backends.length === 0) unserved.set(keyOf(port, address), '');
    }
    for (const { address } of port.backends) hairpins.set(`${address} . ${address}`, '');
    for (const { address } of port.localBackends) hairpins.set(`${address} . ${address}`, '');
  }
  return ruleset;
}

function fixedChains({ podRange, clusterRange, virtualRanges, dnsAddress }: NodeNetwork): Ruleset['chains'] {
  // What still has a Service's address after the rewriting has no backend.
  const refusals = [
    `ip daddr ${dnsAddress} accept`,
    ...virtualRanges.map((range) => `ip daddr ${range} goto refuse`),
    `${destination} @unserved goto refuse`,
  ];
  return new Map(
    Object.entries({
      services: {
        rules: [
          `${destination} vmap @addresses`,
          'fib daddr type local ip daddr != 127.0.0.0/8 meta l4proto . th dport vmap @node-ports',
        ],
      },
      refuse: { rules: ['meta l4proto tcp reject with tcp reset', 'reject'] },
      'nat-prerouting': { hook: 'type nat hook prerouting priority -100;', rules: ['jump services'] },
      'nat-output': { hook: 'type nat hook output priority -100;', rules: ['jump services'] },
      'nat-postrouting': {
        hook: 'type nat hook postrouting priority 100;',
        rules: [
          `meta mark & ${masqueradeBit} != 0 meta mark set meta mark ^ ${masqueradeBit} masquerade fully-random`,
          'ct status dnat ip saddr . ip daddr @hairpins masquerade',
          `ip saddr ${podRange} ip daddr != ${clusterRange} masquerade`,
        ],
      },
      'filter-forward': {
        hook: 'type filter hook forward priority 0;',
        // Link-local addresses are where clouds hand out a machine's credentials.
        rules: ['ip daddr 169.254.0.0/16 goto refuse', ...refusals],
      },
      'filter-output': { hook: 'type filter hook output priority 0;', rules: refusals },
    }),
  );
}

/** Adds the chains that a port needs, and names the one for each way in. */
function addPortChains(ruleset: Ruleset, { clusterRange }: NodeNetwork, port: ProxiedPort) {
  const chain = (role: string, rules: string[]) => {
    ruleset.chains.set(`${role}/${port.id}`, { rules });
    return `${role}/${port.id}`;
  };
  const anywhere = chain('any', pickRules(ruleset, port, port.backends));
  const local =
    port.internalLocal || port.externalLocal ? chain('local', pickRules(ruleset, port, port.localBackends)) : anywhere;
  const internal = chain('internal', [
    `ip saddr != ${clusterRange} ${markForMasquerade}`,
    `goto ${port.internalLocal ? local : anywhere}`,
  ]);
  if (!port.nodePort && port.externalIps.length + port.loadBalancerIps.length === 0) return { internal };

  const viaAnyNode = [markForMasquerade, `goto ${anywhere}`];
  const viaThisNode = [
    `ip saddr ${clusterRange} goto ${anywhere}`,
    `fib saddr type local ${markForMasquerade} goto ${anywhere}`,
    `goto ${local}`,
  ];
  const external = chain('external', port.externalLocal ? viaThisNode : viaAnyNode);
  if (port.loadBalancerIps.length === 0) return { internal, external };

  // Whichever node gets the packet is the load balancer, so it passes on what it cannot serve itself.
  const admitted = port.sourceRanges?.map((range) => `ip saddr != ${range} `).join('');
  const balanced = chain('balancer', [
    ...(admitted === undefined ? [] : [`${admitted}drop`]),
    ...(port.localBackends.length > 0 ? [`goto ${external}`] : viaAnyNode),
  ]);
  return { internal, external, balanced };
}

function pickRules(ruleset: Ruleset, { id, protocol, affinitySeconds }: ProxiedPort, backends: Backend[]): string[] {
  if (backends.length === 0) return [];
  if (affinitySeconds === undefined) {
    const choices = backends.map(({ address, port }, i) => `${i} : ${address} . ${port}`).join(', ');
    return [`meta l4proto ${protocol} dnat ip to numgen random mod ${backends.length} map { ${choices} }`];
  }

  // Each backend has a set of the clients that it has served lately, which the kernel fills and expires.
  const sticky = backends.map(({ address, port }) => {
    const clients = `clients/${id}/${address}/${port}/${affinitySeconds}`;
    const declaration = `type ipv4_addr; flags dynamic,timeout; timeout ${affinitySeconds}s; size 65535;`;
    ruleset.collections.set(clients, { keyword: 'set', declaration, elements: new Map() });
    return { clients, send: `update @${clients} { ip saddr } meta l4proto ${protocol} dnat to ${address}:${port}` };
  });
  return [
    ...sticky.map(({ clients, send }) => `ip saddr @${clients} ${send}`),
    ...sticky.map(({ send }, i) => `numgen random mod ${sticky.length - i} 0 ${send}`),
  ];
}

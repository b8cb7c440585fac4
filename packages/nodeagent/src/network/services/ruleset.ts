// The node's nftables table, as data. A packet finds its Service in a verdict map, whatever their
// number, and the Service's chain rewrites its destination to one of the endpoints.
import { cidrContains, parseCidr, parseIpv4 } from '@coracle/api';
import type { Ruleset } from '../nftables.ts';
import { MASQUERADE_BIT, markForMasquerade, type ServiceRules } from './service-rules.ts';

export interface NodeNetwork {
  podRange: string;
  clusterRange: string;
  /** The ranges whose addresses exist only as rules: cluster IPs and load balancers. */
  virtualRanges: string[];
  dnsAddress: string;
}

const DESTINATION = 'ip daddr . meta l4proto . th dport';

/** Where two Services ask for one external IP and port, the earlier in the list gets it. */
export function buildRuleset(network: NodeNetwork, services: readonly ServiceRules[]): Ruleset {
  const ruleset: Ruleset = { chains: new Map(fixedChains(network)), collections: new Map() };
  const declare = (name: string, keyword: 'set' | 'map', declaration: string) => {
    const elements = new Map<string, string>();
    ruleset.collections.set(name, { keyword, declaration, elements });
    return elements;
  };
  const addresses = declare('addresses', 'map', 'type ipv4_addr . inet_proto . inet_service : verdict;');
  const nodePorts = declare('node-ports', 'map', 'type inet_proto . inet_service : verdict;');
  const clusterIps = declare('cluster-ips', 'set', 'type ipv4_addr;');
  const hairpins = declare('hairpins', 'set', 'type ipv4_addr . ipv4_addr;');
  const unserved = declare('unserved', 'set', 'type ipv4_addr . inet_proto . inet_service;');
  const furtherIps = declare('further-ips', 'set', 'type ipv4_addr;');
  for (const address of clusterIpsOutside(network.virtualRanges, services)) furtherIps.set(address, '');

  for (const { chains, endpointAddresses, affinitySet } of services) {
    for (const [name, rules] of chains) ruleset.chains.set(name, { rules });
    for (const address of endpointAddresses) hairpins.set(`${address} . ${address}`, '');
    // Given a size, the kernel would set aside 2 MB at once. Without one, the set grows as needed, up to 65,535 entries.
    if (affinitySet) declare(affinitySet, 'set', 'type ipv4_addr . mark; flags dynamic,timeout;');
  }

  // Users choose external IPs freely, so one must never take over an address that another Service was given.
  const reserved = new Set([network.dnsAddress, ...services.map(({ clusterIp }) => clusterIp)]);
  const frontends = services.flatMap((service) => service.frontends);
  const givenFirst = [
    ...frontends.filter(({ by }) => by !== 'externalIp'),
    ...frontends.filter(({ by }) => by === 'externalIp'),
  ];
  for (const { by, address, port, chain, isServed } of givenFirst) {
    const key = `${address} . ${port}`;
    if (!address) nodePorts.set(port, `goto ${chain}`);
    else if (by === 'clusterIp') {
      addresses.set(key, `goto ${chain}`);
      clusterIps.set(address, '');
    } else if (!reserved.has(address) && !addresses.has(key)) {
      addresses.set(key, `goto ${chain}`);
      if (!isServed) unserved.set(key, '');
    }
  }
  return ruleset;
}

/** Those from further ServiceCIDRs. The node does not know these ranges, and so refuses their addresses one by one. */
function clusterIpsOutside(virtualRanges: readonly string[], services: readonly ServiceRules[]): string[] {
  const known = virtualRanges.map(parseCidr);
  return services.flatMap(({ clusterIp }) => {
    const address = parseIpv4(clusterIp);
    return address === undefined || known.some((range) => cidrContains(range, address)) ? [] : clusterIp;
  });
}

function fixedChains({ podRange, clusterRange, virtualRanges, dnsAddress }: NodeNetwork): Ruleset['chains'] {
  // What still has a Service's address after the rewriting has no endpoint.
  const refusals = [
    `ip daddr ${dnsAddress} accept`,
    ...virtualRanges.map((range) => `ip daddr ${range} goto refuse`),
    'ip daddr @further-ips goto refuse',
    `${DESTINATION} @unserved goto refuse`,
  ];
  return new Map(
    Object.entries({
      services: {
        rules: [
          `ip saddr != ${clusterRange} ip daddr @cluster-ips ${markForMasquerade}`,
          `${DESTINATION} vmap @addresses`,
          'fib daddr type local ip daddr != 127.0.0.0/8 meta l4proto . th dport vmap @node-ports',
        ],
      },
      refuse: { rules: ['meta l4proto tcp reject with tcp reset', 'reject'] },
      'nat-prerouting': { hook: 'type nat hook prerouting priority -100;', rules: ['jump services'] },
      'nat-output': { hook: 'type nat hook output priority -100;', rules: ['jump services'] },
      'nat-postrouting': {
        hook: 'type nat hook postrouting priority 100;',
        rules: [
          `meta mark & ${MASQUERADE_BIT} != 0 meta mark set meta mark ^ ${MASQUERADE_BIT} masquerade fully-random`,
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

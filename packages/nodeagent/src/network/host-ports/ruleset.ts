// A host port is no listening socket. A rule redirects what arrives for that port, at any of the node's addresses, to
// the pod. Upstream leaves this to the CNI plugin `portmap`.
import { formatIpv4, parseIpv4 } from '@coracle/api';
import type { PortMapping } from '../../model/runtime-config.ts';
import type { Ruleset } from '../nftables.ts';

export interface MappedSandbox {
  address: string;
  ports: readonly PortMapping[];
}

const LOOPBACK = '127.0.0.0/8';

/** Where two sandboxes have one port, the later in the list gets it: the other is on its way out. */
export function hostPortRules(sandboxes: Iterable<MappedSandbox>, dnsAddress: string): Ruleset {
  const ruleset: Ruleset = { chains: fixedChains(dnsAddress), collections: new Map() };
  const declare = (name: string, keyword: 'set' | 'map', type: string) => {
    const elements = new Map<string, string>();
    ruleset.collections.set(name, { keyword, declaration: `type ${type};`, elements });
    return elements;
  };
  const atOneAddress = declare('at-one-address', 'map', 'ipv4_addr . inet_proto . inet_service : verdict');
  const atAnyAddress = declare('at-any-address', 'map', 'inet_proto . inet_service : verdict');
  const pods = declare('pods', 'set', 'ipv4_addr');
  const hairpins = declare('hairpins', 'set', 'ipv4_addr . ipv4_addr');

  for (const { address, ports } of sandboxes) {
    pods.set(address, '');
    hairpins.set(`${address} . ${address}`, '');
    for (const { protocol: name, hostIp, hostPort, containerPort } of ports) {
      // The API takes any text as a hostIP. Only an IPv4 address can be one of the node's.
      const hostAddress = hostIp ? parseIpv4(hostIp) : 0;
      if (hostAddress === undefined) continue;
      const protocol = name.toLowerCase();
      const chain = `pod/${address}/${protocol}/${containerPort}`;
      ruleset.chains.set(chain, { rules: [`meta l4proto ${protocol} dnat to ${address}:${containerPort}`] });
      if (hostAddress === 0) atAnyAddress.set(`${protocol} . ${hostPort}`, `goto ${chain}`);
      else atOneAddress.set(`${formatIpv4(hostAddress)} . ${protocol} . ${hostPort}`, `goto ${chain}`);
    }
  }
  return ruleset;
}

function fixedChains(dnsAddress: string): Ruleset['chains'] {
  // The cluster's DNS has a local address too, which a pod with host port 53 must not take over.
  const toNode = `ip daddr != ${dnsAddress} fib daddr type local goto ports`;
  return new Map(
    Object.entries({
      ports: {
        rules: [
          'ip daddr . meta l4proto . th dport vmap @at-one-address',
          'meta l4proto . th dport vmap @at-any-address',
        ],
      },
      // These two come just after the Services' rules.
      'nat-prerouting': {
        hook: 'type nat hook prerouting priority -99;',
        rules: [`ip daddr != ${LOOPBACK} ${toNode}`],
      },
      'nat-output': { hook: 'type nat hook output priority -99;', rules: [toNode] },
      // A pod would keep its replies to these two sources to itself.
      'nat-postrouting': {
        hook: 'type nat hook postrouting priority 100;',
        rules: [`ip saddr ${LOOPBACK} ip daddr @pods masquerade`, 'ip saddr . ip daddr @hairpins masquerade'],
      },
      // The links of these pods carry loopback addresses, which would let them reach all that listens there.
      'guard-loopback': {
        hook: 'type filter hook prerouting priority -300;',
        rules: ['saddr', 'daddr'].map((field) => `iifname "veth*" ip ${field} ${LOOPBACK} drop`),
      },
    }),
  );
}

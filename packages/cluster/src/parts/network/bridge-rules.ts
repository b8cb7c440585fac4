// The machine's side of a cluster's network. Each node has rules of its own, which its agent writes.
import type { Opening } from '../firewalls/index.ts';
import { bridgeName, type Ranges } from '../folder/ranges.ts';
import type { LoopbackService } from './resolver.ts';

export interface BridgePlan {
  ranges: Ranges;
  apiPorts: readonly number[];
  loopbackServices: readonly LoopbackService[];
}

/** The chains of the cluster's own table, which keep the LAN out and give pods a way to the outside. */
export function bridgeChains({ ranges, loopbackServices }: BridgePlan): string {
  const bridge = bridgeName(ranges.block);
  const redirects = loopbackServices.map(
    ({ address, port }) =>
      `iifname "${bridge}" ip daddr ${ranges.gateway} meta l4proto { tcp, udp } th dport ${port} dnat to ${address}`,
  );
  return `
  chain prerouting {
    type nat hook prerouting priority -100;
    ${redirects.join('\n    ')}
  }
  chain input {
    type filter hook input priority 0;
    iifname "${bridge}" ip saddr 127.0.0.0/8 drop
    iifname "${bridge}" ct status dnat accept
    iifname "${bridge}" ip daddr { 127.0.0.0/8, 169.254.0.0/16 } reject
    iifname != { "${bridge}", "lo" } ip daddr ${ranges.block} ct state new drop
  }
  chain forward {
    type filter hook forward priority 0;
    iifname "${bridge}" ct status dnat accept
    iifname "${bridge}" ip daddr { ${ranges.services}, ${ranges.loadBalancers}, 169.254.0.0/16 } reject
    iifname != "${bridge}" oifname "${bridge}" ct state != { established, related } drop
  }
  chain postrouting {
    type nat hook postrouting priority 100;
    ip saddr ${ranges.block} ip daddr != ${ranges.block} oifname != { "${bridge}", "lo" } masquerade
  }`;
}

/** What the machine's firewall must let through. Of the machine itself, nodes need only a few ports. */
export function bridgeOpenings({ ranges, apiPorts, loopbackServices }: BridgePlan): Opening[] {
  const bridge = bridgeName(ranges.block);
  const input = (to: string, protocol: 'tcp' | 'udp', number: number): Opening => ({
    hook: 'input',
    in: bridge,
    to,
    port: { protocol, number },
  });
  return [
    ...apiPorts.map((port) => input(ranges.gateway, 'tcp', port)),
    ...loopbackServices.flatMap(({ address, port }) => [input(address, 'tcp', port), input(address, 'udp', port)]),
    { hook: 'input', in: bridge, repliesOnly: true },
    { hook: 'output', out: bridge },
    { hook: 'forward', in: bridge, out: bridge },
    { hook: 'forward', in: bridge, leaves: true },
    { hook: 'forward', out: bridge, repliesOnly: true },
  ];
}

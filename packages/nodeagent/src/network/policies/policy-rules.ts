// One policy's part of the node's nftables table, for one direction. Each of its rules sends the packets for its ports
// to a chain of its peers, which accepts. So the number of rules is a sum and not a product.
import {
  type Direction,
  formatIpv4,
  groupOfPeer,
  groupOfPort,
  type IPBlock,
  type NetworkPolicy,
  type NetworkPolicyPeer,
  type NetworkPolicyPort,
  type PeerGroup,
  rulesInForce,
  tryParseCidr,
} from '@coracle/api';

export interface PolicyRules {
  /** The chain that accepts what the policy allows, and returns for the rest. */
  readonly entry: string;
  readonly chains: Map<string, string[]>;
  /** Those whose members the rules look up. */
  readonly groups: PeerGroup[];
  /** The number that each of them had. */
  readonly numbers: number[];
}

/** All groups share two sets, where each has a number of its own. A set for each would make loading quadratic. */
export const PEERS_SET = 'peers';
export const PORTS_SET = 'named-ports';

export function policyRules(
  policy: NetworkPolicy,
  direction: Direction,
  numberOf: (groupId: string) => number,
): PolicyRules {
  const entry = `${direction.toLowerCase()}/${policy.metadata.uid}`;
  const other = direction === 'Ingress' ? 'ip saddr' : 'ip daddr';
  const groups: PeerGroup[] = [];

  /** nft takes no plain number as part of a key, but it does take a field with all its bits replaced. */
  function keyOf(group: PeerGroup): string {
    groups.push(group);
    return `meta mark & 0 | ${numberOf(group.id)}`;
  }

  function peerMatches(peer: NetworkPolicyPeer): string[] {
    if (peer.ipBlock) return spansOf(peer.ipBlock).map((span) => `${other} ${span}`);
    return [`${other} . ${keyOf(groupOfPeer(policy, peer))} @${PEERS_SET}`];
  }

  function portMatch({ protocol = 'TCP', port, endPort }: NetworkPolicyPort): string {
    const transport = `meta l4proto ${protocol.toLowerCase()}`;
    if (typeof port === 'string')
      return `${transport} ip daddr . th dport . ${keyOf(groupOfPort(port, protocol))} @${PORTS_SET}`;
    return port === undefined
      ? transport
      : `${transport} th dport ${endPort && endPort > port ? `${port}-${endPort}` : port}`;
  }

  const chains = new Map<string, string[]>();
  const byPort = rulesInForce(policy, direction).flatMap(({ peers, ports }, index) => {
    const chain = `${entry}/${index}`;
    if (peers.length > 0)
      chains.set(
        chain,
        peers.flatMap(peerMatches).map((match) => `${match} accept`),
      );
    const onward = peers.length > 0 ? `jump ${chain}` : 'accept';
    return ports.length > 0 ? ports.map((port) => `${portMatch(port)} ${onward}`) : onward;
  });
  return { entry, chains: chains.set(entry, byPort), groups, numbers: groups.map(({ id }) => numberOf(id)) };
}

/** The stretches of a block that lie between its exceptions. An IPv6 block has none here. */
function spansOf({ cidr, except = [] }: IPBlock): string[] {
  const block = tryParseCidr(cidr);
  if (!block) return [];
  const end = block.first + block.size;
  const holes = except.flatMap((text) => tryParseCidr(text) ?? []).sort((a, b) => a.first - b.first);
  const spans: string[] = [];
  let next = block.first;
  for (const { first, size } of [...holes, { first: end, size: 0 }]) {
    const last = Math.min(first, end) - 1;
    if (last >= next) spans.push(last === next ? formatIpv4(next) : `${formatIpv4(next)}-${formatIpv4(last)}`);
    next = Math.max(next, first + size);
  }
  return spans;
}

// The node's table for NetworkPolicies, as data. It holds only the policies that select the node's own pods. A packet
// meets it after Services have rewritten its destination, so a policy sees the pod and the port that it really reaches.
import {
  type Direction,
  DNS_STAND_IN,
  type EndpointSlice,
  isolates,
  type NetworkPolicy,
  namedPortOf,
  type PeerGroup,
  type Pod,
} from '@coracle/api';
import type { Ruleset } from '../nftables.ts';
import { PEERS_SET, PORTS_SET, type PolicyRules, policyRules } from './policy-rules.ts';

export interface PolicyView {
  /** The node's own, by address. */
  readonly pods: ReadonlyMap<string, Pod>;
  /** Those of their addresses that a peer list still gives to another pod. */
  readonly mistaken: readonly string[];
  policiesIn(namespace: string): readonly NetworkPolicy[];
  slicesOf(groupId: string): readonly EndpointSlice[];
}

const REPLIES = 'ct state established,related accept';
const EGRESS_OF_SOURCE = 'ip saddr vmap @egress';

export class PolicyPlanner {
  readonly #dnsAddress: string;
  readonly #rules = {
    Ingress: new WeakMap<NetworkPolicy, PolicyRules>(),
    Egress: new WeakMap<NetworkPolicy, PolicyRules>(),
  };
  /** The numbers of the groups in the latest plan. */
  #numbers = new Map<string, number>();
  #lastNumber = 0;
  readonly #selecting = new WeakMap<Pod, { among: readonly NetworkPolicy[] } & Record<Direction, NetworkPolicy[]>>();

  constructor(dnsAddress: string) {
    this.#dnsAddress = dnsAddress;
  }

  uses(groupId: string): boolean {
    return this.#numbers.has(groupId);
  }

  plan(view: PolicyView): Ruleset {
    const ruleset: Ruleset = { chains: this.#hooks(), collections: new Map() };
    const declare = (name: string, keyword: 'set' | 'map', type: string) => {
      const elements = new Map<string, string>();
      ruleset.collections.set(name, { keyword, declaration: `type ${type};`, elements });
      return elements;
    };
    const mistaken = declare('mistaken', 'set', 'ipv4_addr');
    for (const address of view.mistaken) mistaken.set(address, '');
    const groups = new Map<string, PeerGroup>();
    for (const direction of ['Ingress', 'Egress'] as const) {
      const pods = declare(direction.toLowerCase(), 'map', 'ipv4_addr : verdict');
      const used = new Set<PolicyRules>();
      for (const [address, pod] of view.pods) {
        const all = this.#policiesOf(pod, view)[direction].map((policy) => this.#rulesOf(policy, direction));
        if (all.length === 0) continue;
        const chain = `${direction.toLowerCase()}/pod/${address}`;
        const toItself = `ip saddr ${address} ip daddr ${address} accept`;
        ruleset.chains.set(chain, { rules: [toItself, ...all.map(({ entry }) => `jump ${entry}`), 'drop'] });
        pods.set(address, `goto ${chain}`);
        for (const rules of all) used.add(rules);
      }
      for (const { chains, groups: own } of used) {
        for (const [name, rules] of chains) ruleset.chains.set(name, { rules });
        for (const group of own) groups.set(group.id, group);
      }
    }
    this.#numbers = new Map([...this.#numbers].filter(([id]) => groups.has(id)));
    const [peers, ports] = [
      declare(PEERS_SET, 'set', 'ipv4_addr . mark'),
      declare(PORTS_SET, 'set', 'ipv4_addr . inet_service . mark'),
    ];
    for (const group of groups.values()) {
      for (const member of this.#membersOf(group, view))
        (group.port ? ports : peers).set(`${member} . ${this.#numbers.get(group.id)}`, '');
    }
    return ruleset;
  }

  /** `accept` ends only the chain of one hook, so a packet between two of the node's pods must pass both. */
  #hooks(): Ruleset['chains'] {
    const hook = (name: string, priority: number) => `type filter hook ${name} priority ${priority};`;
    // A pod may write any source into a packet, and would then pass for another.
    const forged = 'iifname "veth*" fib saddr . iif oif missing drop';
    return new Map([
      ['leaving', { hook: hook('forward', 10), rules: [forged, REPLIES, 'ip saddr @mistaken drop', EGRESS_OF_SOURCE] }],
      [
        'arriving',
        { hook: hook('forward', 20), rules: [REPLIES, 'ip daddr @mistaken drop', 'ip daddr vmap @ingress'] },
      ],
      // A pod and its node may always talk. But the cluster's DNS counts as a pod.
      [
        'asking-dns',
        {
          hook: hook('input', 10),
          rules: [`ip daddr != ${this.#dnsAddress} accept`, forged, REPLIES, EGRESS_OF_SOURCE],
        },
      ],
    ]);
  }

  #policiesOf(pod: Pod, view: PolicyView): Record<Direction, NetworkPolicy[]> {
    const among = view.policiesIn(pod.metadata.namespace);
    const known = this.#selecting.get(pod);
    if (known?.among === among) return known;
    const selecting = (direction: Direction) => among.filter((policy) => isolates(policy, pod, direction));
    const found = { among, Ingress: selecting('Ingress'), Egress: selecting('Egress') };
    this.#selecting.set(pod, found);
    return found;
  }

  /** Rules are made again if one of their groups has lost its number meanwhile. */
  #rulesOf(policy: NetworkPolicy, direction: Direction): PolicyRules {
    const known = this.#rules[direction].get(policy);
    if (known?.groups.every(({ id }, index) => this.#numbers.get(id) === known.numbers[index])) return known;
    const rules = policyRules(policy, direction, (id) => {
      const number = this.#numbers.get(id) ?? ++this.#lastNumber;
      this.#numbers.set(id, number);
      return number;
    });
    this.#rules[direction].set(policy, rules);
    return rules;
  }

  /** As the start of an element of the group's set. The node knows its own pods' named ports before the controller does. */
  *#membersOf({ id, port }: PeerGroup, { pods, slicesOf }: PolicyView): Iterable<string> {
    for (const { addressType, endpoints = [], ports = [] } of slicesOf(id)) {
      const number = ports[0]?.port;
      if (addressType !== 'IPv4' || (port && !number)) continue;
      for (const {
        addresses: [listed],
      } of endpoints) {
        const address = listed === DNS_STAND_IN ? this.#dnsAddress : listed;
        yield port ? `${address} . ${number}` : `${address}`;
      }
    }
    if (!port) return;
    for (const [address, pod] of pods) {
      const number = namedPortOf(pod, port.name, port.protocol);
      if (number) yield `${address} . ${number}`;
    }
  }
}

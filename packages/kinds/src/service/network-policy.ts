import {
  IpRange,
  isCidr,
  MAX_POLICY_SIZE,
  NetworkPolicies,
  type NetworkPolicy,
  type NetworkPolicyPeer,
  type NetworkPolicyPort,
  sizeOfPolicy,
} from '@coracle/api';
import { column, selectorText, table } from '../kind/columns.ts';
import { builtIn, specOf } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import { cidr, portNumber, portNumberOrName } from '../validation/formats.ts';
import { checkAgainstSchema } from '../validation/schema.ts';
import { checkLabelSelector } from '../validation/selectors.ts';

export const networkPolicyKind = builtIn(NetworkPolicies, {
  defaults({ spec }) {
    spec.policyTypes ??= spec.egress ? ['Ingress', 'Egress'] : ['Ingress'];
    for (const rule of [...(spec.ingress ?? []), ...(spec.egress ?? [])]) {
      for (const port of rule.ports ?? []) port.protocol ??= 'TCP';
    }
  },
  validate: validating<NetworkPolicy>((root) => {
    checkAgainstSchema(root, 'io.k8s.api.networking.v1.NetworkPolicy');
    checkNetworkPolicy(root);
  }),
  warnings: (policy) =>
    sizeOfPolicy(policy) > MAX_POLICY_SIZE
      ? [
          `this NetworkPolicy has more than ${MAX_POLICY_SIZE} peers and ports, so it isolates its pods and allows nothing: split it`,
        ]
      : [],
  generationOf: specOf,
  columns: table(column('Pod-Selector', ({ spec }) => selectorText(spec.podSelector))),
});

export function checkNetworkPolicy(policy: Field<NetworkPolicy>): void {
  const spec = policy.at('spec');
  checkLabelSelector(spec.at('podSelector'));
  for (const rule of spec.at('ingress').items()) {
    rule.at('ports').items().forEach(checkPorts);
    rule.at('from').items().forEach(checkPeer);
  }
  for (const rule of spec.at('egress').items()) {
    rule.at('ports').items().forEach(checkPorts);
    rule.at('to').items().forEach(checkPeer);
  }
}

function checkPorts(range: Field<NetworkPolicyPort>): void {
  if (range.value?.protocol === '') range.at('protocol').mustBeOneOf(['TCP', 'UDP', 'SCTP']);
  const first = range.at('port').is(portNumberOrName).value;
  const last = range.at('endPort').is(portNumber);
  if (last.value === undefined) return;
  if (typeof first !== 'number') last.invalid('may not be specified when `port` is non-numeric');
  else if (last.value < first) last.invalid('must be greater than or equal to `port`');
}

function checkPeer(peer: Field<NetworkPolicyPeer>): void {
  checkLabelSelector(peer.at('podSelector'));
  checkLabelSelector(peer.at('namespaceSelector'));
  const block = peer.at('ipBlock');
  block.at('cidr').ifSet((range) => range.is(cidr));
  const outer = block.value?.cidr ?? '';
  for (const range of block.at('except').items()) {
    const inner = range.is(cidr).value ?? '';
    if (isCidr(outer) && isCidr(inner) && !isStrictlyWithin(new IpRange(inner), new IpRange(outer))) {
      range.invalid('must be a strict subset of `cidr`');
    }
  }
  const kinds = peer.keysSet(['podSelector', 'namespaceSelector', 'ipBlock']);
  if (kinds.length === 0) peer.missing('must specify a peer');
  if (kinds.length > 1 && block.isSet) peer.forbidden('may not specify both ipBlock and another peer');
}

const isStrictlyWithin = (inner: IpRange, outer: IpRange) =>
  outer.covers(inner) && inner.prefixLength > outer.prefixLength;

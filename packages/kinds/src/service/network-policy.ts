import {
  type IPBlock,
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
import { rangeWarnings } from '../kind/deprecations.ts';
import { builtIn, specOf } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import { cidr, portNumber, portNumberOrName } from '../validation/formats.ts';
import { checkLabelSelector } from '../validation/selectors.ts';

export const networkPolicyKind = builtIn(NetworkPolicies, {
  defaults({ spec }) {
    spec.policyTypes ??= spec.egress ? ['Ingress', 'Egress'] : ['Ingress'];
    for (const rule of [...(spec.ingress ?? []), ...(spec.egress ?? [])]) {
      for (const port of rule.ports ?? []) port.protocol ??= 'TCP';
    }
  },
  validate: validating(checkNetworkPolicy),
  warnings,
  generationOf: specOf,
  columns: table(column('Pod-Selector', ({ spec }) => selectorText(spec.podSelector))),
});

const TOO_LARGE = `this NetworkPolicy has more than ${MAX_POLICY_SIZE} peers and ports, so it isolates its pods and allows nothing: split it`;

function warnings(policy: NetworkPolicy): string[] {
  const { ingress = [], egress = [] } = policy.spec;
  return [
    ...(sizeOfPolicy(policy) > MAX_POLICY_SIZE ? [TOO_LARGE] : []),
    ...ingress.flatMap(({ from }, index) => peerWarnings(from, `spec.ingress[${index}].from`)),
    ...egress.flatMap(({ to }, index) => peerWarnings(to, `spec.egress[${index}].to`)),
  ];
}

function peerWarnings(peers: NetworkPolicyPeer[] = [], path: string): string[] {
  return peers.flatMap(({ ipBlock }, index) => [
    ...rangeWarnings(ipBlock?.cidr ?? '', `${path}[${index}].ipBlock.cidr`),
    ...(ipBlock?.except ?? []).flatMap((range, at) => rangeWarnings(range, `${path}[${index}].ipBlock.except[${at}]`)),
  ]);
}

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
  const types = spec.at('policyTypes');
  if (types.length > 2) types.invalid('may not specify more than two policyTypes');
  else for (const type of types.items()) type.mustBeOneOf(['Ingress', 'Egress']);
}

function checkPorts(range: Field<NetworkPolicyPort>): void {
  range.at('protocol').oneOf(['TCP', 'UDP', 'SCTP']);
  const first = range.at('port').is(portNumberOrName).value;
  const last = range.at('endPort');
  if (last.value === undefined) return;
  if (first === undefined) last.invalid('may not be specified when `port` is not specified');
  else if (typeof first === 'string') last.invalid('may not be specified when `port` is non-numeric');
  else last.is((port) => (port < first ? ['must be greater than or equal to `port`'] : [])).is(portNumber);
}

function checkPeer(peer: Field<NetworkPolicyPeer>): void {
  checkLabelSelector(peer.at('podSelector'));
  checkLabelSelector(peer.at('namespaceSelector'));
  const block = peer.at('ipBlock');
  block.ifSet(checkBlock);
  const kinds = peer.keysSet(['podSelector', 'namespaceSelector', 'ipBlock']);
  if (kinds.length === 0) peer.missing('must specify a peer');
  if (kinds.length > 1 && block.isSet) peer.forbidden('may not specify both ipBlock and another peer');
}

function checkBlock(block: Field<IPBlock>): void {
  const outer = block.at('cidr').required().is(cidr).value ?? '';
  if (!isCidr(outer)) return;
  for (const range of block.at('except').items()) {
    const inner = range.mustBe(cidr).value ?? '';
    if (isCidr(inner) && !isStrictlyWithin(new IpRange(inner), new IpRange(outer)))
      range.invalid('must be a strict subset of `cidr`');
  }
}

const isStrictlyWithin = (inner: IpRange, outer: IpRange) =>
  outer.covers(inner) && inner.prefixLength > outer.prefixLength;

// Coracle does not act on an Ingress or a NetworkPolicy, but the controller that does counts on their being valid.
import {
  type Ingress,
  type IngressBackend,
  ipFamily,
  type NetworkPolicy,
  type NetworkPolicyPeer,
  type NetworkPolicyPort,
} from '@coracle/api';
import type { Field } from './validation/field.ts';
import {
  cidr,
  dns1035Label,
  dnsSubdomain,
  type Format,
  portName,
  portNumber,
  portNumberOrName,
} from './validation/formats.ts';
import { checkLabelSelector } from './validation/selectors.ts';

const hostName: Format = (host) =>
  ipFamily(host) ? ['must be a DNS name, not an IP address'] : dnsSubdomain(host.replace(/^\*\./, ''));

export function checkIngress(ingress: Field<Ingress>): void {
  const spec = ingress.at('spec');
  if (spec.keysSet(['defaultBackend', 'rules']).length === 0)
    spec.invalid('either `defaultBackend` or `rules` must be specified');
  spec.at('ingressClassName').is(dnsSubdomain);
  spec.at('defaultBackend').ifSet(checkBackend);
  for (const rule of spec.at('rules').items()) {
    rule.at('host').is(hostName);
    for (const route of rule.at('http').at('paths').items()) {
      const isLiteral = route.value?.pathType !== 'ImplementationSpecific';
      const path = route.at('path');
      if ((isLiteral || path.isSet) && !path.value?.startsWith('/')) path.invalid('must be an absolute path');
      checkBackend(route.at('backend'));
    }
  }
}

function checkBackend(backend: Field<IngressBackend>): void {
  const targets = backend.keysSet(['service', 'resource']);
  if (targets.length > 1) backend.invalid('cannot set both resource and service backends');
  if (targets.length === 0) backend.invalid('resource or service backend is required');
  if (!targets.includes('service')) return;
  backend
    .at('service')
    .at('name')
    .ifSet((name) => name.is(dns1035Label));
  const port = backend.at('service').at('port');
  port.at('name').is(portName);
  port.at('number').is(portNumber);
  const ports = port.keysSet(['name', 'number']);
  if (ports.length > 1) backend.invalid('cannot set both port name & port number');
  if (ports.length === 0) backend.missing('port name or number is required');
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
}

function checkPorts(range: Field<NetworkPolicyPort>): void {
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
  for (const range of block.at('except').items()) range.is(cidr);
  const kinds = peer.keysSet(['podSelector', 'namespaceSelector', 'ipBlock']);
  if (kinds.length === 0) peer.missing('must specify a peer');
  if (kinds.length > 1 && block.isSet) peer.forbidden('may not specify both ipBlock and another peer');
}

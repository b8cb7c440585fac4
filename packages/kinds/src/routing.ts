// Coracle does not act on an Ingress, but the controller that does counts on its being valid.
import { type Ingress, type IngressBackend, ipFamily } from '@coracle/api';
import type { Field } from './validation/field.ts';
import { dns1035Label, dnsSubdomain, type Format, portName, portNumber } from './validation/formats.ts';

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

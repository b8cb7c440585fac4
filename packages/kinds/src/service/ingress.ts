import {
  type Ingress,
  type IngressBackend,
  type IngressClass,
  IngressClasses,
  Ingresses,
  ipFamily,
  isBuiltInClass,
} from '@coracle/api';
import { abridged, column, NONE, table } from '../kind/columns.ts';
import { builtIn, ignoredFields, specOf, status } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import { dns1035Label, dnsSubdomain, type Format, portName, portNumber } from '../validation/formats.ts';
import { checkAgainstSchema } from '../validation/schema.ts';

export const ingressKind = builtIn(Ingresses, {
  validate: validating<Ingress>((root) => {
    checkAgainstSchema(root, 'io.k8s.api.networking.v1.Ingress');
    checkIngress(root);
  }),
  warnings: ({ spec: { defaultBackend, rules = [] } }) =>
    ignoredFields('spec', {
      'defaultBackend.resource': defaultBackend?.resource,
      'rules.http.paths.backend.resource': rules.some(({ http }) =>
        http?.paths?.some(({ backend }) => backend.resource),
      ),
    }),
  generationOf: specOf,
  columns: table<Ingress>(
    column('Class', ({ spec }) => spec.ingressClassName ?? NONE),
    column('Hosts', ({ spec: { rules = [] } }) =>
      abridged(
        rules.flatMap(({ host }) => host ?? []),
        '*',
      ),
    ),
    column('Address', ({ status }) =>
      (status.loadBalancer?.ingress ?? []).map(({ ip, hostname }) => ip || hostname).join(','),
    ),
    column('Ports', ({ spec }) => (spec.tls ? '80, 443' : '80')),
  ),
  subresources: { status },
});

export const ingressClassKind = builtIn(IngressClasses, {
  defaults({ spec }) {
    if (spec.parameters) spec.parameters.scope ??= 'Cluster';
  },
  validate: validating<IngressClass>((root, old) => {
    checkAgainstSchema(root, 'io.k8s.api.networking.v1.IngressClass');
    if (old) root.at('spec').at('controller').unchanged(old.spec.controller);
  }),
  warnings: (ingressClass) =>
    ignoredFields('spec', { parameters: isBuiltInClass(ingressClass) && ingressClass.spec.parameters }),
  generationOf: specOf,
  columns: table(
    column('Controller', ({ spec }) => spec.controller ?? ''),
    column('Parameters', ({ spec: { parameters } }) => (parameters ? `${parameters.kind}/${parameters.name}` : NONE)),
  ),
});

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

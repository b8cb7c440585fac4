import {
  type HTTPIngressPath,
  INGRESS_CLASS_ANNOTATION,
  type Ingress,
  type IngressBackend,
  type IngressClass,
  IngressClasses,
  type IngressClassParametersReference,
  Ingresses,
  ipFamily,
  isBuiltInClass,
  type TypedLocalObjectReference,
} from '@coracle/api';
import { abridged, column, NONE, table } from '../kind/columns.ts';
import type { PartSubresource } from '../kind/kind.ts';
import { builtIn, ignoredFields, specOf } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import {
  dns1035Label,
  dnsLabel,
  dnsSubdomain,
  domainPrefixedPath,
  type Format,
  ipAddress,
  pathSegment,
  portName,
  portNumber,
} from '../validation/formats.ts';

const MAX_CONTROLLER_BYTES = 250;

const notAnAddress: Format = (host) => (ipFamily(host) ? ['must be a DNS name, not an IP address'] : []);

const status: PartSubresource<Ingress> = {
  type: 'part',
  validate: validating<Ingress, Ingress>((ingress) => {
    for (const entry of ingress.at('status').at('loadBalancer').at('ingress').items()) {
      entry.at('ip').is(ipAddress);
      entry.at('hostname').is(dnsSubdomain).is(notAnAddress);
    }
  }),
};

export const ingressKind = builtIn(Ingresses, {
  validate: validating<Ingress>((ingress, old) => {
    checkIngress(ingress);
    if (!old) checkClassAnnotation(ingress);
  }),
  warnings: ({ metadata, spec: { defaultBackend, rules = [], ingressClassName } }, old) => [
    ...(!old && ingressClassName === undefined && metadata.annotations?.[INGRESS_CLASS_ANNOTATION] !== undefined
      ? [`annotation "${INGRESS_CLASS_ANNOTATION}" is deprecated, please use 'spec.ingressClassName' instead`]
      : []),
    ...ignoredFields('spec', {
      'defaultBackend.resource': defaultBackend?.resource,
      'rules.http.paths.backend.resource': rules.some(({ http }) =>
        http?.paths?.some(({ backend }) => backend.resource),
      ),
    }),
  ],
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
  validate: validating<IngressClass>((ingressClass, old) => {
    const controller = ingressClass.at('spec').at('controller');
    if ((controller.value?.length ?? 0) > MAX_CONTROLLER_BYTES) controller.tooLong(MAX_CONTROLLER_BYTES);
    controller.required().is(domainPrefixedPath);
    if (old) controller.unchanged(old.spec.controller);
    ingressClass.at('spec').at('parameters').ifSet(checkParameters);
  }),
  warnings: (ingressClass) =>
    ignoredFields('spec', { parameters: isBuiltInClass(ingressClass) && ingressClass.spec.parameters }),
  generationOf: specOf,
  columns: table(
    column('Controller', ({ spec }) => spec.controller ?? ''),
    column('Parameters', ({ spec: { parameters } }) => (parameters ? `${parameters.kind}/${parameters.name}` : NONE)),
  ),
});

const nameOrWildcard: Format = (host) => dnsSubdomain(host.replace(/^\*\./, ''));

/** A proxy may resolve these before it matches, so a rule with one might never apply. */
const normalPath: Format = (path) => [
  ...['//', '/./', '/../', '%2f', '%2F'].flatMap((part) => (path.includes(part) ? `must not contain '${part}'` : [])),
  ...['/..', '/.'].flatMap((end) => (path.endsWith(end) ? `cannot end with '${end}'` : [])),
];

export function checkIngress(ingress: Field<Ingress>): void {
  const spec = ingress.at('spec');
  if (spec.keysSet(['defaultBackend', 'rules']).length === 0)
    spec.invalid('either `defaultBackend` or `rules` must be specified');
  spec.at('ingressClassName').is(dnsSubdomain);
  spec.at('defaultBackend').ifSet(checkBackend);
  for (const rule of spec.at('rules').items()) {
    rule.at('host').is(notAnAddress).is(nameOrWildcard);
    if (rule.value?.http) rule.at('http').at('paths').required().items().forEach(checkPath);
  }
  for (const tls of spec.at('tls').items()) {
    for (const host of tls.at('hosts').items()) host.mustBe(nameOrWildcard);
    tls.at('secretName').is(dnsSubdomain);
  }
}

function checkClassAnnotation(ingress: Field<Ingress>): void {
  const [named, annotated] = [
    ingress.value?.spec?.ingressClassName,
    ingress.value?.metadata.annotations?.[INGRESS_CLASS_ANNOTATION],
  ];
  if (named === undefined || annotated === undefined || named === annotated) return;
  ingress
    .child(`annotations.${INGRESS_CLASS_ANNOTATION}`)
    .holding(annotated)
    .invalid('must match `ingressClassName` when both are specified');
}

function checkPath(route: Field<HTTPIngressPath>): void {
  const [path, type] = [route.at('path'), route.at('pathType')];
  if (type.value === undefined) {
    type.missing('pathType must be specified');
    return;
  }
  type.mustBeOneOf(['Exact', 'ImplementationSpecific', 'Prefix']);
  const isLiteral = type.value === 'Exact' || type.value === 'Prefix';
  const mustBeAbsolute = isLiteral || (type.value === 'ImplementationSpecific' && path.isSet);
  if (mustBeAbsolute && !path.value?.startsWith('/')) path.invalid('must be an absolute path');
  if (isLiteral) path.is(normalPath);
  checkBackend(route.at('backend'));
}

function checkBackend(backend: Field<IngressBackend>): void {
  const { service, resource } = backend.value ?? {};
  if (service && resource) backend.invalid('cannot set both resource and service backends');
  else if (resource) checkReference(backend.at('resource'));
  else if (service) checkService(backend);
  else backend.invalid('resource or service backend is required');
}

function checkService(backend: Field<IngressBackend>): void {
  backend.at('service').at('name').required().is(dns1035Label);
  const port = backend.at('service').at('port');
  const [first, second] = port.keysSet(['name', 'number']);
  if (second) backend.invalid('cannot set both port name & port number');
  else if (first === 'name') port.at('name').is(portName);
  else if (first) port.at('number').is(portNumber);
  else backend.missing('port name or number is required');
}

function checkReference(reference: Field<TypedLocalObjectReference>): void {
  reference.at('apiGroup').is(dnsSubdomain);
  for (const key of ['kind', 'name'] as const) reference.at(key).required().is(pathSegment);
}

function checkParameters(parameters: Field<IngressClassParametersReference>): void {
  checkReference(parameters);
  const [scope, namespace] = [parameters.at('scope').mustBeOneOf(['Cluster', 'Namespace']), parameters.at('namespace')];
  const reason = `\`parameters.scope\` is set to '${scope.value}'`;
  if (scope.value === 'Namespace' && namespace.is(dnsLabel).value === undefined) namespace.missing(reason);
  if (scope.value === 'Cluster' && namespace.value !== undefined) namespace.forbidden(reason);
}

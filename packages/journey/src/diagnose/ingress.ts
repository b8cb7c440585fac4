// An Ingress is well if a controller has given it an address, and each of its backends and certificates is there.
import {
  backendResolver,
  classOfIngress,
  INGRESS_PROXY,
  type Ingress,
  type IngressBackend,
  ingressClassNameOf,
  isServedByCoracle,
  type KubeObject,
  routeIngresses,
  type Service,
} from '@coracle/api';
import { type Finding, kubectl } from '../diagnosis.ts';
import { ageOf, type Facts, timeOf } from '../observe/facts.ts';
import { labelOfObject } from '../subject.ts';
import { waitingForController } from './controller.ts';
import { proxyShutOut } from './shut-out.ts';
import { examineService } from './traffic.ts';
import { likelyMeant } from './typos.ts';

const ADDRESS_MS = 60_000;

const stuck = (reason: string, message: string, more?: Partial<Finding>): Finding => ({
  step: 'traffic',
  isStuck: true,
  reason,
  message,
  ...more,
});

/** Each with its JSON pointer. */
function backendsOf({ spec: { defaultBackend, rules = [] } }: Ingress): [string, IngressBackend][] {
  const ofRules = rules.flatMap(({ http }, rule) =>
    (http?.paths ?? []).map(({ backend }, path): [string, IngressBackend] => [
      `/spec/rules/${rule}/http/paths/${path}/backend`,
      backend,
    ]),
  );
  return defaultBackend ? [['/spec/defaultBackend', defaultBackend], ...ofRules] : ofRules;
}

const serviceNamed = (name: string | undefined, facts: Facts) =>
  facts.services?.find(({ metadata }) => metadata.name === name);

export const servicesOfIngress = (ingress: Ingress, facts: Facts): Service[] => [
  ...new Set(backendsOf(ingress).flatMap(([, { service }]) => serviceNamed(service?.name, facts) ?? [])),
];

export const addressesOf = ({ status }: Ingress): string[] =>
  status.loadBalancer?.ingress?.flatMap(({ ip, hostname }) => ip ?? hostname ?? []) ?? [];

const isCoracles = (ingress: Ingress, { ingressClasses = [] }: Facts) => isServedByCoracle(ingress, ingressClasses);

export function examineIngress(ingress: Ingress, facts: Facts): Finding[] {
  return [
    ...(facts.services
      ? backendsOf(ingress).flatMap((each) => examineBackend(ingress, ...each, facts))
      : [servicesUnseen]),
    ...(ingress.spec.tls ?? []).flatMap(({ secretName }) =>
      secretName ? examineSecret(ingress, secretName, facts) : [],
    ),
    ...routingProblems(ingress, facts)
      .filter(({ reason }) => reason === 'RouteConflict' || reason === 'BadRule')
      .map(({ reason, message }) => stuck(reason, `${message}.`)),
    ...(addressesOf(ingress).length > 0 ? examineProxy(ingress, facts) : [noAddress(ingress, facts)]),
  ];
}

const servicesUnseen = stuck('ServicesUnseen', 'You may not list Services, so its backends were not checked.', {
  isStuck: false,
  isUnknown: true,
});

/** As Coracle's own controller sees them. Another controller has other rules. */
export function routingProblems(ingress: Ingress, facts: Facts) {
  if (!isCoracles(ingress, facts)) return [];
  const others = facts.ingresses.filter(
    (each) => each.metadata.uid !== ingress.metadata.uid && isCoracles(each, facts),
  );
  const hosts = new Set((ingress.spec.rules ?? [{}]).map(({ host }) => host));
  const rivals = others.filter(({ spec: { rules = [{}] } }) => rules.some(({ host }) => hosts.has(host)));
  return routeIngresses([...rivals, ingress], () => undefined).problems.filter(
    (problem) => problem.ingress === ingress && problem.reason !== 'BadBackend',
  );
}

function examineBackend(ingress: Ingress, pointer: string, backend: IngressBackend, facts: Facts): Finding[] {
  const { namespace } = ingress.metadata;
  const replace = (field: string, value: unknown) => {
    const patches = backendsOf(ingress)
      .filter(
        ([other, { service }]) => other === pointer || (field === 'name' && service?.name === backend.service?.name),
      )
      .map(([other]) => ({ op: 'replace', path: `${other}/service/${field}`, value }));
    return kubectl(namespace, 'patch', labelOfObject(ingress), '--type=json', '-p', JSON.stringify(patches));
  };
  const { name, port: wanted } = backend.service ?? {};
  const service = serviceNamed(name, facts);
  const isOurs = isCoracles(ingress, facts);
  // Other controllers give a meaning of their own to a resource, an ExternalName, or the port name use-annotation.
  if (!isOurs && (!name || wanted?.name === 'use-annotation' || service?.spec.type === 'ExternalName')) return [];

  if (name && !service) {
    const meant = likelyMeant(name, facts.services ?? []);
    const message = `Its backend service/${name} does not exist.${meant ? ` There is a service/${meant}.` : ''}`;
    const commands = [meant ? replace('name', meant) : kubectl(namespace, 'get', 'services')];
    return [stuck('MissingService', message, { cause: { summary: `service/${name} is missing` }, commands })];
  }
  const plain = isOurs ? ingress : { ...ingress, metadata: { ...ingress.metadata, annotations: {} } };
  const resolved = backendResolver(plain, () => service)(backend);
  if ('service' in resolved)
    return [
      ...examineService(resolved.service, facts, [resolved.port]),
      ...(isOurs ? proxyShutOut(resolved, facts) : []),
    ];

  const [only, rival] = service?.spec.ports?.filter(({ protocol }) => protocol === 'TCP') ?? [];
  const commands = /no TCP port/.test(resolved.fault)
    ? [only && !rival ? replace('port', { number: only.port }) : kubectl(namespace, 'get', `service/${name}`)]
    : [];
  return [stuck('BadBackend', `A backend cannot be served: ${resolved.fault}.`, { commands })];
}

function examineSecret(ingress: Ingress, name: string, facts: Facts): Finding[] {
  const secret = facts.tlsSecrets.get(name);
  if (secret === 'missing') {
    const commands = [kubectl(ingress.metadata.namespace, 'get', 'secrets')];
    return [
      stuck('MissingSecret', `Its certificate's secret/${name} does not exist.`, {
        cause: { summary: `secret/${name} is missing` },
        commands,
      }),
    ];
  }
  // An Event stays after its cause has gone, so it counts only if neither object has been written since.
  const complaint = facts
    .eventsOf(ingress)
    .find(({ reason, message }) => reason === 'BadCertificate' && message?.startsWith(`The Secret "${name}"`));
  if (!complaint || !secret || /does not exist/.test(complaint.message ?? '')) return [];
  const isStale = timeOf(complaint) < Math.max(lastWritten(secret), lastWritten(ingress));
  return isStale ? [] : [stuck('BadCertificate', `${complaint.message}.`)];
}

function lastWritten({ metadata: { managedFields = [], creationTimestamp } }: KubeObject): number {
  const times = managedFields.flatMap(({ subresource, time }) => (time && !subresource ? time : []));
  return Math.max(...[creationTimestamp, ...times].map(Date.parse));
}

/** An Ingress keeps its address when the proxy behind it goes down. */
function examineProxy(ingress: Ingress, facts: Facts): Finding[] {
  if (!isCoracles(ingress, facts) || facts.isProxyReady !== false) return [];
  const { namespace, name } = INGRESS_PROXY;
  return [
    stuck('ProxyNotRunning', `It has an address, but no pod of the proxy in ${namespace} is Ready.`, {
      cause: { summary: 'the proxy for Ingresses is down', isClusterWide: true },
      commands: [kubectl(namespace, 'describe', `daemonset/${name}`)],
    }),
  ];
}

function noAddress(ingress: Ingress, facts: Facts): Finding {
  const { ingressClasses } = facts;
  const name = ingressClassNameOf(ingress);
  if (ingressClasses && !classOfIngress(ingress, ingressClasses)) {
    const [only, rival] = ingressClasses.map(({ metadata }) => metadata.name);
    const patch = JSON.stringify({ spec: { ingressClassName: only } });
    const canPatch = only && !rival && (!name || ingress.spec.ingressClassName);
    const what = name ? `There is no IngressClass ${name}` : 'It names no IngressClass, and there is no default';
    return stuck('NoIngressClass', `${what}, so no controller has given it an address.`, {
      step: 'controllers',
      cause: {
        summary: name ? `ingressclass/${name} is missing` : 'there is no default IngressClass',
        isClusterWide: true,
      },
      commands: [
        canPatch
          ? kubectl(ingress.metadata.namespace, 'patch', labelOfObject(ingress), '--type=merge', '-p', patch)
          : kubectl('', 'get', 'ingressclasses'),
      ],
    });
  }
  const waiting = 'No controller has given it an address yet.';
  if (!isCoracles(ingress, facts)) {
    // Some controllers serve an Ingress and never write its status.
    const isUnknown = ageOf(ingress, facts) > ADDRESS_MS;
    return { step: 'controllers', isStuck: false, isUnknown, reason: 'NoAddress', message: waiting };
  }
  const fault = facts.eventsOf(ingress).find(({ reason }) => reason === 'ProxyNotRunning' || reason === 'NoRoom');
  return fault
    ? stuck(fault.reason ?? '', `${fault.message}`, { step: 'controllers' })
    : waitingForController(facts, waiting);
}

/** What was not looked at, in the form of `Diagnosis.unseen`. */
export function uncheckedOfIngress(ingress: Ingress, facts: Facts): string[] {
  const { tls = [] } = ingress.spec;
  const isProxySeen = isCoracles(ingress, facts) && facts.isProxyReady !== undefined;
  const names = new Set(
    tls.flatMap(({ secretName }) => (secretName && !facts.tlsSecrets.has(secretName) ? secretName : [])),
  );
  const secrets = [...names].map((name) => `whether secret/${name} exists (not checked)`);
  return isProxySeen ? secrets : [...secrets, 'whether the proxy for Ingresses runs (not checked)'];
}

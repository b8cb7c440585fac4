// Whether the ports of a Service lead to sockets. The ports that a container declares count only for their names.
import { isPodReady, type ListeningSocket, namedPortOf, type Pod, type Service, type ServicePort } from '@coracle/api';
import { type Evidence, type Finding, kubectl, lines } from '../diagnosis.ts';
import { type Facts, podsBehind, selects, templateOf } from '../observe/facts.ts';
import { formatSocket, type Listening, listeningOn, takesTrafficFor } from '../observe/sockets.ts';
import { labelOfObject } from '../subject.ts';

/** A program that listens on nothing yet may be starting. One that listens elsewhere has most likely started. */
const STARTING_MS = { silent: 30_000, listening: 3000 };
const MAX_SOCKETS_SHOWN = 10;
const FIRST_EPHEMERAL_PORT = 32_768;

interface Target {
  pod: Pod;
  port: number;
  listening: Listening;
}

/** Its clients get the pods' addresses, and connect to any port that they like. */
export const isHeadless = ({ spec }: Service): boolean => spec.clusterIP === 'None';

function targetsOf({ port, targetPort = port, protocol }: ServicePort, pods: readonly Pod[], facts: Facts): Target[] {
  return pods.filter(isPodReady).flatMap((pod) => {
    const number = typeof targetPort === 'string' ? namedPortOf(pod, targetPort, protocol) : Number(targetPort);
    const seen = facts.sockets.get(pod.metadata.uid);
    return number && seen ? { pod, port: number, listening: listeningOn(pod, seen, number, protocol) } : [];
  });
}

/** `pods` are those of the Service's that are in question. */
export function examinePorts(
  service: Service,
  ports: readonly ServicePort[],
  pods: readonly Pod[],
  facts: Facts,
): Finding[] {
  if (isHeadless(service) || pods.length === 0) return [];
  return ports.flatMap((port) => unknownName(service, port, facts) ?? refusal(service, port, pods, facts) ?? []);
}

/** What was not looked at, in the form of `Diagnosis.unseen`. */
export function uncheckedPorts(service: Service, pods: readonly Pod[], facts: Facts): string[] {
  const ready = pods.filter(isPodReady);
  if (isHeadless(service) || ready.length === 0) return [];
  const reasons = (service.spec.ports ?? [])
    .flatMap((port) => targetsOf(port, ready, facts))
    .flatMap(({ listening }) => (listening.state === 'unknown' ? listening.reason : []));
  const asked = ready.filter(({ metadata }) => facts.sockets.has(metadata.uid)).length;
  if (asked === 0) reasons.push('its pods were not asked');
  else if (asked < ready.length && reasons.length === 0)
    reasons.push(`only ${asked} of ${ready.length} pods were asked`);
  return [...new Set(reasons)].map(
    (why) => `whether anything listens behind ${labelOfObject(service)} (not checked): ${why}`,
  );
}

function unknownName(service: Service, port: ServicePort, facts: Facts): Finding | undefined {
  const { targetPort: name, protocol } = port;
  const pods = podsBehind(service, facts);
  if (typeof name !== 'string' || pods.some((pod) => namedPortOf(pod, name, protocol))) return undefined;
  const declared = new Map(
    pods.flatMap(declaredPorts).map((each) => [`${each.containerPort}/${each.protocol}`, each.name ?? '']),
  );
  const isComing = facts.workloads.some((workload) => {
    const spec = templateOf(workload)?.spec;
    return (
      spec &&
      selects(service, templateOf(workload)?.metadata?.labels) &&
      declaredPorts({ spec }).some((each) => each.name === name && each.protocol === protocol)
    );
  });
  return {
    step: 'traffic',
    isStuck: !isComing,
    isFinal: true,
    reason: 'NoTargetPort',
    message: `${sends(service, port)}, and no container of its pods declares a port of that name.`,
    cause: causeOf(service, port),
    evidence:
      declared.size > 0 ? [{ title: 'The containers declare', columns: ['PORT', 'NAME'], rows: [...declared] }] : [],
    commands: isComing ? [] : retarget(service, port, facts),
  };
}

function refusal(service: Service, port: ServicePort, pods: readonly Pod[], facts: Facts): Finding | undefined {
  const targets = targetsOf(port, pods, facts);
  const refusing = targets.filter(({ listening: { state } }) => state === 'closed' || state === 'elsewhere');
  const first = refusing.find(({ pod }) => hasStarted(pod, facts)) ?? refusing[0];
  if (!first) return undefined;
  const { pod, listening } = first;
  const isStuck = hasStarted(pod, facts);
  const where = refusing.length < targets.length ? `in ${refusing.length} of ${targets.length} pods ` : '';
  const finding = {
    step: 'traffic',
    isStuck,
    cause: causeOf(service, port),
    pods: [first, ...refusing.filter((each) => each !== first)].map((each) => each.pod.metadata.name),
    evidence: socketsOf(pod, facts),
  } satisfies Partial<Finding>;

  if (listening.state === 'elsewhere') {
    const bound = listening.sockets.map(formatSocket).join(' and ');
    const message = `${sends(service, port)}, but ${where}the program listens only on ${bound}, which does not take traffic for the pod's address ${pod.status.podIP}. Make it listen on 0.0.0.0.`;
    return { ...finding, reason: 'BoundElsewhere', message };
  }
  const message = `${sends(service, port)}, and ${where}nothing listens there${isStuck ? '' : ' yet'}.`;
  return { ...finding, reason: 'NoTargetPort', message, commands: isStuck ? retarget(service, port, facts) : [] };
}

const sends = (service: Service, { port, targetPort = port, protocol }: ServicePort) =>
  `${labelOfObject(service)} sends port ${port} to the ${protocol === 'TCP' ? '' : `${protocol} `}target port ${targetPort}`;

const causeOf = (service: Service, { port }: ServicePort) => ({
  summary: `port ${port} of ${labelOfObject(service)} leads nowhere`,
});

const declaredPorts = ({ spec }: Pick<Pod, 'spec'>) =>
  [...spec.containers, ...(spec.initContainers ?? [])].flatMap(({ ports = [] }) => ports);

function ownSockets(pod: Pod, facts: Facts): ListeningSocket[] | undefined {
  const seen = facts.sockets.get(pod.metadata.uid);
  return seen && 'sockets' in seen ? seen.sockets.filter(({ isForeign }) => !isForeign) : undefined;
}

export function socketsOf(pod: Pod, facts: Facts): Evidence[] {
  const all = ownSockets(pod, facts)?.map(formatSocket);
  if (!all) return [];
  const more = all.length > MAX_SOCKETS_SHOWN ? [`and ${all.length - MAX_SOCKETS_SHOWN} more`] : [];
  return lines(
    `What listens in ${pod.metadata.name}`,
    all.length > 0 ? [...all.slice(0, MAX_SOCKETS_SHOWN), ...more] : ['nothing'],
  );
}

function hasStarted(pod: Pod, facts: Facts): boolean {
  const starts =
    pod.status.containerStatuses?.map(({ state }) => Date.parse(state?.running?.startedAt ?? '') || 0) ?? [];
  return (
    facts.now - Math.max(0, ...starts) > (ownSockets(pod, facts)?.length ? STARTING_MS.listening : STARTING_MS.silent)
  );
}

/** A patch is offered only if just one port could be meant, and every pod that was asked listens on it. */
function retarget(service: Service, port: ServicePort, facts: Facts): string[] {
  const { ports = [] } = service.spec;
  const pods = podsBehind(service, facts).filter((pod) => isPodReady(pod) && ownSockets(pod, facts));
  const taken = ports
    .filter(({ protocol }) => protocol === port.protocol)
    .flatMap((each) => targetsOf(each, pods, facts))
    .flatMap((target) => (target.listening.state === 'listening' ? target.port : []));
  const [first = [], ...rest] = pods.map((pod) => servingPorts(pod, port.protocol, facts));
  const open = first.filter((number) => !taken.includes(number) && rest.every((other) => other.includes(number)));
  const declared = open.filter((number) => pods.flatMap(declaredPorts).some((each) => each.containerPort === number));
  const [value, rival] = open.length > 1 ? declared : open;
  const servesSome = targetsOf(port, pods, facts).some(({ listening }) => listening.state === 'listening');
  if (!value || rival || servesSome) return [];
  const patch = [{ op: 'replace', path: `/spec/ports/${ports.indexOf(port)}/targetPort`, value }];
  return [
    kubectl(service.metadata.namespace, 'patch', labelOfObject(service), '--type=json', '-p', JSON.stringify(patch)),
  ];
}

/** Leaves out the ports for monitoring, and those on which a UDP client waits for its answers. */
function servingPorts(pod: Pod, protocol: string | undefined, facts: Facts): number[] {
  const forMonitoring = declaredPorts(pod).filter(({ name = '' }) => /metric|prom|health|admin|debug/.test(name));
  const numbers = (ownSockets(pod, facts) ?? [])
    .filter((socket) => socket.protocol === protocol && takesTrafficFor(pod, socket))
    .map(({ port }) => port)
    .filter((port) => protocol === 'TCP' || port < FIRST_EPHEMERAL_PORT)
    .filter((port) => !forMonitoring.some(({ containerPort }) => containerPort === port));
  return [...new Set(numbers)];
}

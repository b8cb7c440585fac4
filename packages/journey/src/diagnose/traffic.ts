import {
  type ContainerPort,
  DaemonSets,
  Deployments,
  formatSelector,
  isPodActive,
  isPodReady,
  type KubeObject,
  type Labels,
  matchesLabels,
  type Pod,
  RULES_EVENTS,
  SERVICE_NAME_LABEL,
  type Service,
  type ServicePort,
  StatefulSets,
} from '@coracle/api';
import { distance as editDistance } from 'fastest-levenshtein';
import { type Finding, kubectl, plural } from '../diagnosis.ts';
import { type Facts, groupBy, timeOf } from '../observe/facts.ts';
import { is, labelOfObject } from '../subject.ts';
import { podsUnseen, waitingForController } from './controller.ts';
import { examinePods } from './pod.ts';
import { examineWorkload } from './workload.ts';

const hasSelector = ({ spec }: Service) => spec.type !== 'ExternalName' && Object.keys(spec.selector ?? {}).length > 0;
const selects = (service: Service, labels: Labels | undefined) =>
  hasSelector(service) && matchesLabels(service.spec.selector, labels);
const formatLabels = (matchLabels: Labels | undefined) => formatSelector({ matchLabels });

export const podsBehind = (service: Service, { pods = [] }: Facts): Pod[] =>
  pods.filter((pod) => isPodActive(pod) && selects(service, pod.metadata.labels));

export const servicesBefore = (pods: readonly Pod[], { services = [] }: Facts): Service[] =>
  services.filter((service) => pods.some((pod) => selects(service, pod.metadata.labels)));

export function readyEndpoints({ metadata }: Service, { slices = [] }: Facts): number {
  return slices
    .filter((slice) => slice.metadata.labels?.[SERVICE_NAME_LABEL] === metadata.name)
    .flatMap((slice) => slice.endpoints ?? [])
    .filter(({ conditions }) => conditions?.ready !== false).length;
}

/** A Service is well if it has somewhere to send traffic. If not, the fault is often in what stands behind it. */
export function examineService(service: Service, facts: Facts): Finding[] {
  if (service.spec.type === 'ExternalName') return [];
  if (!facts.slices && !(hasSelector(service) && facts.pods)) return [endpointsUnseen(service)];
  if (!hasSelector(service) || !facts.pods) return examineEndpoints(service, facts);
  const pods = podsBehind(service, facts);
  if (pods.some(isPodReady) || (pods.length > 0 && service.spec.publishNotReadyAddresses))
    return examineEndpoints(service, facts);
  if (pods.length > 0) return examinePods(pods, facts);

  const makers = facts.workloads.filter((workload) => selects(service, templateLabels(workload)));
  const findings = makers.flatMap((workload) => examineWorkload(workload, facts));
  return findings.length > 0 ? findings : [noPods(service, facts.pods, makers[0])];
}

function endpointsUnseen({ metadata: { namespace } }: Service): Finding {
  return {
    step: 'authorization',
    isStuck: true,
    reason: 'Forbidden',
    message:
      'You may not list endpointslices, so there is no telling whether the Service has anywhere to send traffic.',
    commands: [kubectl(namespace, 'auth', 'can-i', '--list')],
  };
}

/** For a Service that has Ready pods, or chooses none. */
export function examineEndpoints(service: Service, facts: Facts): Finding[] {
  const { namespace, name } = service.metadata;
  const pods = podsBehind(service, facts);
  const astray = pods.length > 0 && service.spec.ports?.find((port) => !pods.some((pod) => mayServe(pod, port)));
  if (astray) return [noTargetPort(service, astray, pods)];
  if (!facts.slices || readyEndpoints(service, facts) > 0) return refusedRules(service, facts);
  if (hasSelector(service) && !facts.pods) {
    return [{ ...podsUnseen(service, 'The Service has no ready endpoint.'), step: 'traffic' }];
  }
  const waiting = waitingForController(facts, `Waiting for service/${name} to get its endpoints.`);
  if (hasSelector(service)) return [waiting.isStuck ? waiting : { ...waiting, step: 'traffic' }];
  return [
    {
      step: 'traffic',
      isStuck: true,
      reason: 'NoEndpoints',
      message: 'The Service has no selector, and nobody has given it a ready endpoint.',
      commands: [kubectl(namespace, 'get', 'endpointslices', '-l', `${SERVICE_NAME_LABEL}=${name}`)],
    },
  ];
}

/** A node repeats its refusal every minute for as long as it holds. */
const REFUSAL_HOLDS_MS = 150_000;

function refusedRules(service: Service, facts: Facts): Finding[] {
  const news = facts
    .eventsOf(service)
    .filter(({ reason }) => reason === RULES_EVENTS.failed || reason === RULES_EVENTS.loaded);
  const refusals = [...groupBy(news, (event) => event.source?.host).values()]
    .flatMap((ofNode) => ofNode.slice(0, 1))
    .filter((event) => event.reason === RULES_EVENTS.failed && facts.now - timeOf(event) < REFUSAL_HOLDS_MS);
  const [first] = refusals;
  if (!first) return [];
  return [
    {
      step: 'traffic',
      isStuck: true,
      reason: RULES_EVENTS.failed,
      message: `${first.message}.`,
      evidence: [{ title: 'On the nodes', rows: refusals.map(({ source }) => [source?.host ?? '']) }],
      commands: [kubectl(service.metadata.namespace, 'edit', labelOfObject(service))],
    },
  ];
}

function templateLabels(workload: KubeObject): Labels | undefined {
  const hasTemplate = is(Deployments, workload) || is(StatefulSets, workload) || is(DaemonSets, workload);
  return hasTemplate ? workload.spec.template.metadata?.labels : undefined;
}

const containersOf = ({ spec }: Pod) => [...spec.containers, ...(spec.initContainers ?? [])];
const portsOf = (pod: Pod) => containersOf(pod).flatMap(({ ports = [] }) => ports);

/** A container may listen on a port without declaring it, so one that declares none gets the benefit of the doubt. */
function mayServe(pod: Pod, { port, targetPort = port, protocol }: ServicePort): boolean {
  const ports = portsOf(pod);
  const isMeant = (each: ContainerPort) => [each.name, each.containerPort].includes(targetPort);
  if (typeof targetPort === 'string' || ports.some(isMeant)) {
    return ports.some((each) => isMeant(each) && each.protocol === protocol);
  }
  const probed = containersOf(pod).map(
    ({ readinessProbe: probe }) => (probe?.httpGet ?? probe?.tcpSocket ?? probe?.grpc)?.port,
  );
  return ports.length === 0 || probed.includes(targetPort);
}

function noTargetPort(service: Service, port: ServicePort, pods: readonly Pod[]): Finding {
  const ports = [...groupBy(pods.flatMap(portsOf), (each) => each.containerPort).values()].flatMap((same) =>
    same.slice(0, 1),
  );
  const candidate = ports.find(({ protocol }) => protocol === port.protocol);
  const path = `/spec/ports/${service.spec.ports?.indexOf(port)}/targetPort`;
  const patch = [{ op: 'replace', path, value: candidate?.containerPort }];
  const protocol = port.protocol === 'TCP' && candidate ? '' : `${port.protocol} `;
  const { namespace } = service.metadata;
  const label = labelOfObject(service);
  const rows = ports.map(({ containerPort, protocol, name = '' }) => [`${containerPort}/${protocol}`, name]);
  return {
    step: 'traffic',
    isStuck: true,
    reason: 'NoTargetPort',
    message: `${label} sends port ${port.port} to the ${protocol}target port ${port.targetPort}, which no container of its pods declares.`,
    evidence: ports.length > 0 ? [{ title: 'The containers have', columns: ['PORT', 'NAME'], rows }] : [],
    commands: [
      candidate
        ? kubectl(namespace, 'patch', label, '--type=json', '-p', JSON.stringify(patch))
        : kubectl(namespace, 'edit', label),
    ],
  };
}

function noPods(service: Service, all: readonly Pod[], idleMaker: KubeObject | undefined): Finding {
  const { namespace, name } = service.metadata;
  const { selector = {} } = service.spec;
  const finding = { step: 'traffic', isStuck: true, reason: 'NoMatchingPods' } as const;
  const message = `The selector ${formatLabels(selector)} matches no pod.`;
  if (idleMaker) {
    const label = labelOfObject(idleMaker);
    return {
      ...finding,
      message: `${message} ${label} would match, but wants none.`,
      commands: [kubectl(namespace, 'get', label)],
    };
  }
  const nearest = [...groupBy(all.filter(isPodActive), (pod) => formatLabels(pod.metadata.labels)).values()]
    .map((pods) => ({ pods, ...closestLabels(selector, pods[0]?.metadata.labels ?? {}) }))
    .filter(({ labels }) => Object.keys(labels).length > 0)
    .sort((a, b) => a.distance - b.distance)
    .filter(({ distance }, _index, [best]) => distance <= (best?.distance ?? 0) + 2)
    .slice(0, 3);
  const rows = nearest.map(({ labels, pods }) => [
    formatLabels(labels),
    `${plural(pods.length, 'pod')}, such as ${pods[0]?.metadata.name}`,
  ]);
  // Pointing a Service at unrelated pods would be worse than leaving it.
  const mostTypos = Math.min(3, Math.max(1, Object.values(selector).join('').length / 3));
  const isLikely = nearest[0] && (nearest[0].distance <= mostTypos || nearest[0].pods.length === all.length);
  const fix =
    nearest[0] && isLikely && kubectl(namespace, 'set', 'selector', 'service', name, formatLabels(nearest[0].labels));
  return {
    ...finding,
    message: nearest[0] ? `${message} The nearest labels are ${formatLabels(nearest[0].labels)}.` : message,
    evidence: rows.length > 0 ? [{ title: 'Nearest labels', columns: ['LABELS', 'PODS'], rows }] : [],
    commands: [fix || kubectl(namespace, 'get', 'pods', '--show-labels')],
  };
}

/** For each pair in the selector, the label that is fewest edits away. */
function closestLabels(selector: Labels, labels: Labels): { labels: Labels; distance: number } {
  const closest = Object.entries(selector).flatMap((wanted) =>
    Object.entries(labels)
      .map((label) => ({ label, edits: editDistance(wanted.join('='), label.join('=')) }))
      .sort((a, b) => a.edits - b.edits)
      .slice(0, 1),
  );
  return {
    labels: Object.fromEntries(closest.map(({ label }) => label)),
    distance: closest.reduce((sum, { edits }) => sum + edits, 0),
  };
}

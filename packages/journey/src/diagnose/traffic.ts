import {
  DaemonSets,
  Deployments,
  formatSelector,
  isPodActive,
  isPodReady,
  type KubeObject,
  type Labels,
  matchesLabels,
  type Pod,
  type Service,
  type ServicePort,
  StatefulSets,
} from '@coracle/api';
import { distance as editDistance } from 'fastest-levenshtein';
import { type Finding, kubectl, plural } from '../diagnosis.ts';
import { type Facts, groupBy } from '../observe/facts.ts';
import { is, labelOfObject } from '../subject.ts';
import { examinePod } from './pod.ts';
import { examineWorkload, waitingForController } from './workload.ts';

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
    .filter((slice) => slice.metadata.labels?.['kubernetes.io/service-name'] === metadata.name)
    .flatMap((slice) => slice.endpoints ?? [])
    .filter(({ conditions }) => conditions?.ready !== false).length;
}

/** A Service is well if it has somewhere to send traffic. If not, the fault is often in what stands behind it. */
export function examineService(service: Service, facts: Facts): Finding[] {
  if (service.spec.type === 'ExternalName') return [];
  if (!hasSelector(service) || !facts.pods) return examineEndpoints(service, facts);
  const pods = podsBehind(service, facts);
  if (pods.some(isPodReady) || (pods.length > 0 && service.spec.publishNotReadyAddresses))
    return examineEndpoints(service, facts);
  if (pods.length > 0) return pods.flatMap((pod) => examinePod(pod, facts) ?? []);

  const makers = facts.workloads.filter((workload) => selects(service, templateLabels(workload)));
  const findings = makers.flatMap((workload) => examineWorkload(workload, facts));
  return findings.length > 0 ? findings : [noPods(service, facts.pods, makers[0])];
}

/** For a Service that has Ready pods, or chooses none. */
export function examineEndpoints(service: Service, facts: Facts): Finding[] {
  const { namespace, name } = service.metadata;
  const pods = podsBehind(service, facts);
  const astray = pods.length > 0 && service.spec.ports?.find((port) => !pods.some((pod) => mayServe(pod, port)));
  if (astray) return [noTargetPort(service, astray, pods)];
  if (!facts.slices || readyEndpoints(service, facts) > 0) return [];
  const waiting = waitingForController(facts, `Waiting for service/${name} to get its endpoints.`);
  if (hasSelector(service)) return [waiting.isStuck ? waiting : { ...waiting, step: 'traffic' }];
  return [
    {
      step: 'traffic',
      isStuck: true,
      reason: 'NoEndpoints',
      message: 'The Service has no selector, and nobody has given it a ready endpoint.',
      commands: [kubectl(namespace, 'get', 'endpointslices', '-l', `kubernetes.io/service-name=${name}`)],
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
  if (typeof targetPort === 'string')
    return ports.some((each) => each.name === targetPort && each.protocol === protocol);
  const probed = containersOf(pod).map(
    ({ readinessProbe: probe }) => (probe?.httpGet ?? probe?.tcpSocket ?? probe?.grpc)?.port,
  );
  return ports.length === 0 || probed.includes(targetPort) || ports.some((each) => each.containerPort === targetPort);
}

function noTargetPort(service: Service, port: ServicePort, pods: readonly Pod[]): Finding {
  const ports = [...groupBy(pods.flatMap(portsOf), (each) => each.containerPort).values()].flatMap((same) =>
    same.slice(0, 1),
  );
  const patch = [
    {
      op: 'replace',
      path: `/spec/ports/${service.spec.ports?.indexOf(port)}/targetPort`,
      value: ports[0]?.containerPort,
    },
  ];
  const { namespace } = service.metadata;
  const label = labelOfObject(service);
  const rows = ports.map(({ containerPort, protocol, name = '' }) => [`${containerPort}/${protocol}`, name]);
  return {
    step: 'traffic',
    isStuck: true,
    reason: 'NoTargetPort',
    message: `${label} sends port ${port.port} to the target port ${port.targetPort}, which no container of its pods declares.`,
    evidence: ports.length > 0 ? [{ title: 'The containers have', columns: ['PORT', 'NAME'], rows }] : [],
    commands: [
      ports.length > 0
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
  const fix = nearest[0] && kubectl(namespace, 'set', 'selector', 'service', name, formatLabels(nearest[0].labels));
  return {
    ...finding,
    message: nearest[0] ? `${message} The nearest labels are ${formatLabels(nearest[0].labels)}.` : message,
    evidence: fix ? [{ title: 'Nearest labels', columns: ['LABELS', 'PODS'], rows }] : [],
    commands: [fix ?? kubectl(namespace, 'get', 'pods', '--show-labels')],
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

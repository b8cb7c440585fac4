import {
  formatSelector,
  isPodActive,
  isPodReady,
  type KubeObject,
  type Labels,
  objectKey,
  type Pod,
  RULES_EVENTS,
  SERVICE_NAME_LABEL,
  type Service,
  type ServicePort,
} from '@coracle/api';
import { distance as editDistance } from 'fastest-levenshtein';
import { type Finding, kubectl, plural } from '../diagnosis.ts';
import { type Facts, groupBy, hasSelector, podsBehind, selects, templateOf, timeOf } from '../observe/facts.ts';
import { labelOfObject } from '../subject.ts';
import { podsUnseen, waitingForController } from './controller.ts';
import { examinePods } from './pod.ts';
import { examinePorts } from './ports.ts';
import { isTypoOf } from './typos.ts';
import { examineWorkload } from './workload.ts';

const formatLabels = (matchLabels: Labels | undefined) => formatSelector({ matchLabels });

export function readyEndpoints(service: Service, facts: Facts): number {
  return facts
    .slicesOf(service)
    .flatMap((slice) => slice.endpoints ?? [])
    .filter(({ conditions }) => conditions?.ready !== false).length;
}

/** Coracle's DNS has a Service for its name and address, but each node agent answers its own pods. */
export const isAnsweredByAgents = (service: Service): boolean =>
  objectKey(service.metadata) === 'kube-system/kube-dns' && !hasSelector(service);

/** A Service is well if it has somewhere to send traffic. If not, the fault is often in what stands behind it. */
export function examineService(service: Service, facts: Facts, ports?: readonly ServicePort[]): Finding[] {
  if (service.spec.type === 'ExternalName' || isAnsweredByAgents(service)) return [];
  if (!facts.slices && !(hasSelector(service) && facts.pods)) return [endpointsUnseen(service)];
  if (!hasSelector(service) || !facts.pods) return examineEndpoints(service, facts);
  const pods = podsBehind(service, facts);
  if (pods.some(isPodReady) || (pods.length > 0 && service.spec.publishNotReadyAddresses)) {
    // Until a silent node is given up, its pods stay among the endpoints, and their share of the traffic is lost.
    const lost = pods.filter((pod) => isPodReady(pod) && facts.silences.get(pod.spec.nodeName ?? ''));
    return lost.length > 0 ? examinePods(lost, facts) : examineEndpoints(service, facts, { ports });
  }
  if (pods.length > 0) return examinePods(pods, facts);

  const makers = facts.workloads.filter((workload) => selects(service, templateOf(workload)?.metadata?.labels));
  const findings = makers.flatMap((workload) => examineWorkload(workload, facts));
  return findings.length > 0 ? findings : [noPods(service, facts, makers[0])];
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

/** For a Service that has Ready pods, or chooses none. `only` narrows the question to some of its pods or ports. */
export function examineEndpoints(
  service: Service,
  facts: Facts,
  only: { pods?: readonly Pod[]; ports?: readonly ServicePort[] } = {},
): Finding[] {
  const { namespace, name } = service.metadata;
  const { pods = podsBehind(service, facts), ports = service.spec.ports ?? [] } = only;
  const astray = examinePorts(service, ports, pods, facts);
  if (astray.length > 0) return [...refusedRules(service, facts), ...astray];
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
      cause: { summary: `service/${name} has no endpoints` },
      commands: [kubectl(namespace, 'get', 'endpointslices', '-l', `${SERVICE_NAME_LABEL}=${name}`)],
    },
  ];
}

/** A node repeats its refusal every minute for as long as it holds. */
const REFUSAL_HOLDS_MS = 150_000;

export function refusedRules(service: Service, facts: Facts): Finding[] {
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
      cause: { summary: `the nodes cannot load ${labelOfObject(service)}` },
    },
  ];
}

function noPods(service: Service, facts: Facts, idleMaker: KubeObject | undefined): Finding {
  const { namespace, name } = service.metadata;
  const { selector = {} } = service.spec;
  const all = facts.pods ?? [];
  const cause = { summary: `service/${name} selects no pod` };
  const finding = { step: 'traffic', isStuck: true, reason: 'NoMatchingPods', cause } as const;
  const message = `The selector ${formatLabels(selector)} matches no pod.`;
  if (idleMaker) {
    const label = labelOfObject(idleMaker);
    return {
      ...finding,
      message: `${message} ${label} would match, but wants none.`,
      commands: [
        idleMaker.kind === 'DaemonSet'
          ? kubectl(namespace, 'get', label)
          : kubectl(namespace, 'scale', label, '--replicas=1'),
      ],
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
  const isLikely = Object.entries(selector).every((wanted) =>
    Object.entries(nearest[0]?.labels ?? {}).some((label) => isMeant(wanted, label)),
  );
  const fix =
    nearest[0] && isLikely && kubectl(namespace, 'set', 'selector', 'service', name, formatLabels(nearest[0].labels));
  return {
    ...finding,
    message: nearest[0] ? `${message} The nearest labels are ${formatLabels(nearest[0].labels)}.` : message,
    evidence: rows.length > 0 ? [{ title: 'Nearest labels', columns: ['LABELS', 'PODS'], rows }] : [],
    commands: [fix || kubectl(namespace, 'get', 'pods', '--show-labels')],
  };
}

function isMeant([key, value]: [string, string], [realKey, realValue]: [string, string]): boolean {
  return key === realKey
    ? value === realValue || isTypoOf(value, realValue)
    : value === realValue && isTypoOf(key, realKey);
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

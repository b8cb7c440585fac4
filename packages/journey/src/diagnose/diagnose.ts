import {
  CronJobs,
  Ingresses,
  isDeleting,
  isPodActive,
  isPodReady,
  Jobs,
  type KubeObject,
  type Pod,
  type Service,
  Services,
} from '@coracle/api';
import { type Diagnosis, type Finding, plural, STEPS, type Step, type StepState } from '../diagnosis.ts';
import { type Facts, groupBy, podsBehind, podsOf, selects, servicesBefore } from '../observe/facts.ts';
import { is, labelOfObject, travels } from '../subject.ts';
import { latestJob } from './batch.ts';
import { addressesOf, servicesOfIngress, uncheckedOfIngress } from './ingress.ts';
import { notesOn } from './notes.ts';
import { examineOtherKind } from './other-kinds.ts';
import { uncheckedPorts } from './ports.ts';
import { progressOf } from './progress.ts';
import { examineEndpoints, examineService, isAnsweredByAgents, readyEndpoints } from './traffic.ts';
import { examineWorkload } from './workload.ts';

/** A step that is missing here does not apply. */
type Details = Partial<Record<Step, string>>;

/** The pods on which an object's health depends. */
export function podsAround(object: KubeObject, facts: Facts): Pod[] {
  if (is(Services, object)) return podsBehind(object, facts);
  if (is(Ingresses, object))
    return [...new Set(servicesOfIngress(object, facts).flatMap((each) => podsBehind(each, facts)))];
  return podsOf((is(CronJobs, object) && latestJob(object, facts)) || object, facts);
}

function examine(object: KubeObject, facts: Facts): Finding[] {
  if (!travels(object)) return examineOtherKind(object, facts);
  return is(Services, object) && !isDeleting(object) ? examineService(object, facts) : examineWorkload(object, facts);
}

/** How far a stored object has got, and what stops it. */
export function diagnose(object: KubeObject, facts: Facts): Diagnosis {
  const pods = podsAround(object, facts).filter((pod) => !isDeleting(pod));
  const services = servicesAround(object, pods, facts);
  const behind = (service: Service) => pods.filter((pod) => isPodActive(pod) && selects(service, pod.metadata.labels));
  const findings = examine(object, facts);
  if (findings.length === 0 && !is(Services, object) && !is(Ingresses, object))
    findings.push(...services.flatMap((each) => examineEndpoints(each, facts, { pods: behind(each) })));

  const details = detailsOf(object, pods);
  const unchecked = new Map(services.map((each) => [each, uncheckedPorts(each, behind(each), facts)]));
  const served = services.map((each) => describeTraffic(each, facts, unchecked.get(each)?.length === 0));
  if (services.length > 0) details.traffic = facts.slices ? served.join(', ') : 'not checked';

  const diagnosis = conclude(labelOfObject(object), object.metadata.namespace ?? '', findings, details);
  const unseen = [...facts.unseen, ...(is(Ingresses, object) ? uncheckedOfIngress(object, facts) : [])];
  if (!diagnosis.healthy) return { ...diagnosis, unseen };
  return {
    ...diagnosis,
    notes: notesOn(object, pods, services, facts),
    unseen: [...unseen, ...[...unchecked.values()].flat()],
  };
}

function servicesAround(object: KubeObject, pods: readonly Pod[], facts: Facts): Service[] {
  if (is(Services, object)) return [object];
  return is(Ingresses, object) ? servicesOfIngress(object, facts) : servicesBefore(pods.filter(isPodActive), facts);
}

function describeTraffic(service: Service, facts: Facts, isChecked: boolean): string {
  const { type, externalName } = service.spec;
  if (type === 'ExternalName') return `${labelOfObject(service)}: an alias of ${externalName} (not checked)`;
  if (isAnsweredByAgents(service)) return `${labelOfObject(service)}: answered by the node agents (not checked)`;
  const endpoints = plural(readyEndpoints(service, facts), 'ready endpoint');
  return `${labelOfObject(service)}: ${endpoints}${isChecked ? '' : ' (sockets not checked)'}`;
}

function detailsOf(object: KubeObject, all: readonly Pod[]): Details {
  const progress = progressOf(object);
  const details: Details = progress ? { controllers: `${plural(progress.wanted, 'pod')} wanted` } : {};
  if (is(CronJobs, object)) details.controllers = `runs at ${object.spec.schedule}`;
  if (is(Jobs, object)) details.controllers = `${plural(all.length, 'pod')} made`;
  if (is(Ingresses, object)) details.controllers = addressesOf(object).join(', ');
  const pods = all.some(isPodActive) ? all.filter(isPodActive) : all;
  if (pods.length === 0) return details;
  const brief = (names: (string | undefined)[], noun: string) => {
    const distinct = [...new Set(names)].filter(Boolean).sort();
    return distinct.length > 3 ? plural(distinct.length, noun) : distinct.join(', ');
  };
  const running = pods.filter((pod) => pod.status.phase === 'Running').length;
  return {
    ...details,
    scheduling: `on ${brief(
      pods.map((pod) => pod.spec.nodeName),
      'node',
    )}`,
    image: brief(
      pods.flatMap((pod) => pod.spec.containers.map(({ image }) => image)),
      'image',
    ),
    container: pods.some(isPodActive) ? `${running} of ${pods.length} running` : 'finished',
    ...(pods.some(isPodActive) && { readiness: `${pods.filter(isPodReady).length} of ${pods.length} Ready` }),
  };
}

/** What is stuck hides what is merely on its way, and pods with the same trouble are reported once. */
export function conclude(
  subject: string,
  namespace: string,
  all: readonly Finding[],
  details: Details = {},
): Diagnosis {
  const stuck = all.some(({ isStuck }) => isStuck);
  const findings = merge(all.filter(({ isStuck }) => isStuck === stuck)).sort(
    (a, b) => STEPS.indexOf(a.step) - STEPS.indexOf(b.step),
  );
  const [first] = findings;
  const reached = first ? STEPS.indexOf(first.step) : STEPS.length;

  const stateOf = (step: Step, index: number): StepState => {
    const finding = findings.find((each) => each.step === step);
    if (finding) return { step, state: stuck ? 'stuck' : 'waiting', detail: finding.reason };
    if (index > reached) return { step, state: 'unreached' };
    const applies = index <= STEPS.indexOf('storage') || step in details;
    return { step, state: applies ? 'passed' : 'skipped', detail: details[step] };
  };
  return {
    subject,
    namespace,
    healthy: !first,
    stuck,
    ...(first && !stuck && findings.every(({ isUnknown }) => isUnknown) && { unknown: true }),
    step: first?.step ?? null,
    reason: first?.reason ?? 'Healthy',
    message: first?.message ?? `${subject} is healthy.`,
    steps: STEPS.map(stateOf),
    findings,
    notes: [],
    unseen: [],
  };
}

const MENDED_POD_BY_POD = /^(SchedulingGated|Finalizer)$/;
const MAX_COMMANDS = 20;

function merge(findings: readonly Finding[]): Finding[] {
  // A message may name the pod or its address, which does not make it another problem.
  const sameness = ({ step, reason, message, pods }: Finding) =>
    [
      step,
      reason,
      message
        .replaceAll(`"${pods?.[0]}"`, '')
        .replaceAll(`${pods?.[0]}_`, '')
        .replace(/\d+(\.\d+){3}(:\d+)?|[0-9a-f-]{36,}/g, ''),
    ].join('\n');
  return [...groupBy(findings, sameness).values()].flatMap((same) => {
    const [first] = same;
    if (!first) return [];
    const pods = first.pods && [...new Set(same.flatMap(({ pods = [] }) => pods))];
    if (!MENDED_POD_BY_POD.test(first.reason)) return { ...first, pods };
    return {
      ...first,
      pods,
      commands: [...new Set(same.flatMap(({ commands = [] }) => commands))].slice(0, MAX_COMMANDS),
    };
  });
}

import { CronJobs, isDeleting, isPodActive, isPodReady, Jobs, type KubeObject, type Pod, Services } from '@coracle/api';
import { type Diagnosis, type Finding, plural, STEPS, type Step, type StepState } from '../diagnosis.ts';
import { type Facts, groupBy, podsOf } from '../observe/facts.ts';
import { is, labelOfObject, travels } from '../subject.ts';
import { latestJob } from './batch.ts';
import { notesOn } from './notes.ts';
import { examineOtherKind } from './other-kinds.ts';
import { progressOf } from './progress.ts';
import { examineEndpoints, examineService, podsBehind, readyEndpoints, servicesBefore } from './traffic.ts';
import { examineWorkload } from './workload.ts';

/** A step that is missing here does not apply. */
type Details = Partial<Record<Step, string>>;

/** The pods on which an object's health depends. */
export function podsAround(object: KubeObject, facts: Facts): Pod[] {
  if (is(Services, object)) return podsBehind(object, facts);
  return podsOf((is(CronJobs, object) && latestJob(object, facts)) || object, facts);
}

function examine(object: KubeObject, facts: Facts): Finding[] {
  if (!travels(object)) return examineOtherKind(object, facts);
  return is(Services, object) && !isDeleting(object) ? examineService(object, facts) : examineWorkload(object, facts);
}

/** How far a stored object has got, and what stops it. */
export function diagnose(object: KubeObject, facts: Facts): Diagnosis {
  const pods = podsAround(object, facts).filter((pod) => !isDeleting(pod));
  const isService = is(Services, object);
  const services = isService ? [object] : servicesBefore(pods.filter(isPodActive), facts);
  const findings = examine(object, facts);
  if (findings.length === 0)
    findings.push(...(isService ? [] : services.flatMap((each) => examineEndpoints(each, facts))));

  const details = detailsOf(object, pods);
  const served = services.map(
    (each) => `${labelOfObject(each)}: ${plural(readyEndpoints(each, facts), 'ready endpoint')}`,
  );
  if (services.length > 0) details.traffic = facts.slices ? served.join(', ') : 'not checked';
  const diagnosis = conclude(labelOfObject(object), object.metadata.namespace ?? '', findings, details);
  const notes = diagnosis.healthy ? notesOn(object, pods) : [];
  return { ...diagnosis, notes, unseen: [...facts.unseen] };
}

function detailsOf(object: KubeObject, all: readonly Pod[]): Details {
  const progress = progressOf(object);
  const details: Details = progress ? { controllers: `${plural(progress.wanted, 'pod')} wanted` } : {};
  if (is(CronJobs, object)) details.controllers = `runs at ${object.spec.schedule}`;
  if (is(Jobs, object)) details.controllers = `${plural(all.length, 'pod')} made`;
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
    step: first?.step ?? null,
    reason: first?.reason ?? 'Healthy',
    message: first?.message ?? `${subject} is healthy.`,
    steps: STEPS.map(stateOf),
    findings,
    notes: [],
    unseen: [],
  };
}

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
  return [...groupBy(findings, sameness).values()].flatMap(([first, ...rest]) =>
    first ? { ...first, pods: first.pods && [first, ...rest].flatMap(({ pods = [] }) => pods) } : [],
  );
}

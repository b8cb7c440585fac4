import {
  CronJobs,
  DaemonSets,
  Deployments,
  formatSelector,
  HorizontalPodAutoscalers,
  Ingresses,
  isolates,
  isPodActive,
  isPodReady,
  type KubeObject,
  type Pod,
  type Service,
  Services,
} from '@coracle/api';
import { plural } from '../diagnosis.ts';
import { type Facts, hasSelector } from '../observe/facts.ts';
import { is, labelOfObject, travels } from '../subject.ts';
import { routingProblems } from './ingress.ts';
import { isBuiltIn, standingWarnings } from './other-kinds.ts';
import { isHeadless } from './ports.ts';
import { readStatus } from './status.ts';
import { isAnsweredByAgents } from './traffic.ts';

/** What somebody who asks about a healthy object may have come to find out. */
export function notesOn(
  object: KubeObject,
  pods: readonly Pod[],
  services: readonly Service[],
  facts: Facts,
): string[] {
  const notes = [
    caveatOf(object, pods),
    restartsOf(pods),
    ...services.filter((each) => !isAnsweredByAgents(each)).map(caveatOfService),
    services.length > 0 ? policiesOn(pods, facts) : undefined,
    ...(is(Ingresses, object) ? routingProblems(object, facts).map(({ message }) => `${message}.`) : []),
    isBuiltIn(object) ? undefined : lastWarning(object, facts),
  ];
  return notes.filter((note) => note !== undefined);
}

function caveatOfService(service: Service): string | undefined {
  const [{ spec, status }, label] = [service, labelOfObject(service)];
  if (spec.type === 'LoadBalancer' && !status.loadBalancer?.ingress?.length)
    return `${label} has no external address yet, so only its cluster IP and node ports serve.`;
  if (isHeadless(service)) return `${label} is headless: its clients choose the port, so its ports were not checked.`;
  if (hasSelector(service) || spec.type === 'ExternalName') return undefined;
  return `${label} has no selector: whether its endpoints answer was not checked.`;
}

function policiesOn(pods: readonly Pod[], facts: Facts): string | undefined {
  const guards = facts.policies.filter((policy) => pods.some((pod) => isolates(policy, pod, 'Ingress')));
  if (guards.length === 0) return undefined;
  return `Who may connect is limited by ${guards.slice(0, 3).map(labelOfObject).join(', ')}, and was not checked.`;
}

function lastWarning(object: KubeObject, facts: Facts): string | undefined {
  const [warning] = standingWarnings(object, facts);
  return warning && `Its latest Event is a warning: ${warning.reason}: ${warning.message}`;
}

function caveatOf(object: KubeObject, pods: readonly Pod[]): string | undefined {
  if (is(Deployments, object) && object.spec.paused) return 'It is paused: a change to its template will not roll out.';
  if (is(CronJobs, object) && !object.status.lastScheduleTime) {
    return `It has not run yet. Its schedule is ${object.spec.schedule}.`;
  }
  if (is(DaemonSets, object) && !object.status.desiredNumberScheduled) {
    const selector = formatSelector({ matchLabels: object.spec.template.spec?.nodeSelector });
    return `It runs nowhere: no node suits its ${selector && `nodeSelector ${selector}, `}affinity and tolerations.`;
  }
  const unready = is(Services, object) ? pods.filter((pod) => !isPodReady(pod)) : [];
  if (unready[0])
    return `${unready.length} of its ${pods.length} pods are not Ready, such as ${labelOfObject(unready[0])}.`;
  if (travels(object) || is(Ingresses, object)) return undefined;
  if (is(HorizontalPodAutoscalers, object))
    return object.status.desiredReplicas ? undefined : 'It does nothing while its target is scaled to zero.';
  const [statement] = readStatus(object);
  return statement ? `Its status says that ${statement.text}` : 'It is stored. Nothing more was checked for this kind.';
}

/** A container that crashes every few minutes is Ready most of the time. */
function restartsOf(pods: readonly Pod[]): string | undefined {
  const [worst] = pods
    .filter(isPodActive)
    .flatMap((pod) => pod.status.containerStatuses?.map((status) => ({ pod, ...status })) ?? [])
    .sort((a, b) => b.restartCount - a.restartCount);
  const ending = worst?.lastState?.terminated;
  if (!worst || !ending) return undefined;
  const last = `${ending.reason ?? 'Error'} (exit code ${ending.exitCode}) at ${ending.finishedAt}`;
  return `The container ${worst.name} of ${labelOfObject(worst.pod)} has had ${plural(worst.restartCount, 'restart')}, the last after ${last}.`;
}

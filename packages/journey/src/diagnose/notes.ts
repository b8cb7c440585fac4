import {
  CronJobs,
  DaemonSets,
  Deployments,
  formatSelector,
  isPodActive,
  isPodReady,
  type KubeObject,
  type Pod,
  Services,
} from '@coracle/api';
import { plural } from '../diagnosis.ts';
import { is, labelOfObject, travels } from '../subject.ts';

/** What somebody who asks about a healthy object may have come to find out. */
export function notesOn(object: KubeObject, pods: readonly Pod[]): string[] {
  return [caveatOf(object, pods), restartsOf(pods)].filter((note) => note !== undefined);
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
  if (travels(object) || pods.length > 0) return undefined;
  return 'It is stored and reports no trouble, which is all that can be told of this kind.';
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

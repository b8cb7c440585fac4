// A change in a few words. Field paths and figures only: no value that a user wrote is repeated.
import {
  type ContainerStatus,
  type DaemonSet,
  type Deployment,
  type EndpointSlice,
  type Endpoints,
  type Event,
  equalJson,
  findCondition,
  isPodReady,
  type Job,
  type KubeObject,
  type Pod,
  parseJson,
} from '@coracle/api';
import { type Difference, differences } from './fields.ts';
import type { Recorded } from './history.ts';

/** The caller knows the kind from the change's collection. */
export function decode<T = KubeObject>(bytes: Buffer | undefined): T | undefined {
  return bytes && (parseJson(bytes.toString()) as T);
}

/** Empty if the change created or deleted the object, or if that is too large to be kept. */
export function differencesOf({ type, before, after, secretFields }: Recorded): readonly Difference[] {
  return secretFields ?? (type === 'MODIFIED' && before && after ? differences(decode(before), decode(after)) : []);
}

export function summarize(change: Recorded): string {
  if (change.type === 'DELETED') return 'deleted';
  const verb = change.type === 'ADDED' ? 'created' : 'changed';
  const [before, after] = [decode(change.before), decode(change.after)];
  if (!after) return verb;
  if (before && after.metadata.deletionTimestamp && !before.metadata.deletionTimestamp) return 'marked for deletion';
  const special = summarizers[change.collection]?.(change);
  if (special || !before) return special || verb;
  const paths = differences(before, after).map(({ path }) => path);
  const more = paths.length > 3 ? ` and ${paths.length - 3} more` : '';
  return `changed ${paths.slice(0, 3).join(', ').slice(0, 300)}${more}`.trim();
}

const summarizers: Record<string, (change: Recorded) => string | undefined> = {
  pods: ofPod,
  'deployments.apps': ofWorkload,
  'replicasets.apps': ofWorkload,
  'statefulsets.apps': ofWorkload,
  'daemonsets.apps': ofDaemonSet,
  'jobs.batch': ofJob,
  'endpointslices.discovery.k8s.io': ({ after }) => {
    const endpoints = decode<EndpointSlice>(after)?.endpoints ?? [];
    return `${endpoints.filter(({ conditions }) => conditions?.ready).length} of ${endpoints.length} endpoints ready`;
  },
  endpoints: ({ after }) => {
    const ready = decode<Endpoints>(after)?.subsets?.flatMap(({ addresses = [] }) => addresses) ?? [];
    return `${ready.length} ready`;
  },
  events: ({ after }) => {
    const event = decode<Event>(after);
    return `${event?.reason}: ${event?.message?.slice(0, 300)}`;
  },
};

function ofWorkload(change: Recorded): string | undefined {
  // The three kinds agree on these fields.
  const [before, after] = [decode<Deployment>(change.before), decode<Deployment>(change.after)];
  if (!after) return undefined;
  const { replicas } = after.spec;
  if (!before) return `created with ${replicas} ${replicas === 1 ? 'replica' : 'replicas'}`;
  if (!equalJson({ ...before.spec, replicas }, after.spec)) return undefined;
  if (before.spec.replicas !== replicas) return `scaled from ${before.spec.replicas} to ${replicas}`;
  return equalJson(before.status, after.status) ? undefined : `${after.status.readyReplicas ?? 0} of ${replicas} ready`;
}

/** The new status, if the change left the spec alone. */
function reportOf<T extends DaemonSet | Job>(change: Recorded): T['status'] | undefined {
  const [before, after] = [decode<T>(change.before), decode<T>(change.after)];
  const isReport = before && after && equalJson(before.spec, after.spec) && !equalJson(before.status, after.status);
  return isReport ? after.status : undefined;
}

function ofDaemonSet(change: Recorded): string | undefined {
  const status = reportOf<DaemonSet>(change);
  return status && `${status.numberReady ?? 0} of ${status.desiredNumberScheduled ?? 0} ready`;
}

function ofJob(change: Recorded): string | undefined {
  const status = reportOf<Job>(change);
  if (!status) return undefined;
  const { active = 0, succeeded = 0, failed = 0, conditions } = status;
  const ending = conditions?.find(({ type, status }) => status === 'True' && /^(Complete|Failed)$/.test(type));
  return ending?.type ?? `${active} active, ${succeeded} succeeded, ${failed} failed`;
}

function ofPod(change: Recorded): string | undefined {
  const [before, after] = [decode<Pod>(change.before), decode<Pod>(change.after)];
  if (!before || !after) return undefined;
  if (after.spec.nodeName !== before.spec.nodeName) return `bound to ${after.spec.nodeName}`;
  if (equalJson(before.status, after.status)) return undefined;
  const { phase, podIP, initContainerStatuses = [], containerStatuses = [], conditions } = after.status;
  const scheduled = findCondition(conditions, 'PodScheduled');
  if (scheduled?.status === 'False') return `${scheduled.reason}: ${scheduled.message?.split(' preemption:')[0]}`;
  if (isPodReady(after)) return `Ready${podIP ? ` at ${podIP}` : ''}`;
  const trouble = [...initContainerStatuses, ...containerStatuses].map(troubleOf).find(Boolean);
  if (podIP && !before.status.podIP && phase === 'Pending') return `has the address ${podIP}`;
  return trouble ?? (phase === 'Running' ? 'Running, not Ready' : phase);
}

function troubleOf({ name, state }: ContainerStatus): string | undefined {
  if (state?.terminated?.exitCode) return `${name} exited with code ${state.terminated.exitCode}`;
  return state?.waiting?.reason;
}

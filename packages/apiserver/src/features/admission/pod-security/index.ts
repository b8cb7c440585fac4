import { equalJson, invalid, type Namespace, Namespaces, type Pod, Pods, type PodTemplateSpec } from '@coracle/api';
import { paced, type Steps } from '@coracle/schema';
import type { CachedObject, Store } from '../../../core/storage/format/store.ts';
import { type Plugin, refuse, type Write, writesTo } from '../chain/plugin.ts';
import { findBreaches, type Standard, standardOf, validateLabels } from './standards.ts';

/** The three places where kinds keep the template of their pods. */
interface Workload {
  template?: PodTemplateSpec;
  spec?: { template?: PodTemplateSpec; jobTemplate?: Workload };
}

const WORKLOAD_RESOURCES =
  'podtemplates replicationcontrollers daemonsets.apps deployments.apps replicasets.apps statefulsets.apps cronjobs.batch jobs.batch';
const MAX_PODS_SURVEYED = 3000;

/** Holds pods to the standard that their namespace's labels name. A workload's template only draws a warning. */
export function podSecurity(store: Store): Plugin[] {
  const labelsOf = ({ namespace }: Write<unknown>) =>
    store.get(Namespaces, undefined, namespace)?.object.metadata.labels;

  function report(admission: Write<unknown>, template: PodTemplateSpec): void {
    const { request } = admission;
    const [warning, record] = (['warn', 'audit'] as const).map((mode) =>
      describe(standardOf(labelsOf(admission), mode), template),
    );
    if (warning) request.warn(`would violate ${warning}`);
    if (record) request.annotations['pod-security.kubernetes.io/audit-violations'] = `would violate ${record}`;
  }

  const pods: Plugin<Write<Pod>> = {
    name: 'PodSecurity',
    targets: ['CREATE pods', 'UPDATE pods', 'UPDATE pods/ephemeralcontainers'],
    validate(admission) {
      const { object: pod, oldObject: old } = admission;
      // A pod that predates the label can still be relabelled, and have its finalizers removed.
      if (old && equalJson(imagesOf(pod), imagesOf(old))) return;
      const breach = describe(standardOf(labelsOf(admission), 'enforce'), pod);
      if (breach) throw refuse(admission, `violates ${breach}`);
      report(admission, pod);
    },
  };

  const workloads: Plugin<Write<Workload>> = {
    name: 'PodSecurity',
    targets: writesTo(...WORKLOAD_RESOURCES.split(' ')),
    validate(admission) {
      const { template, spec } = admission.object;
      const found = template ?? spec?.template ?? spec?.jobTemplate?.spec?.template;
      if (found) report(admission, found);
    },
  };

  const namespaces: Plugin<Write<Namespace>> = {
    name: 'PodSecurity',
    targets: ['CREATE namespaces', 'UPDATE namespaces', 'UPDATE namespaces/status', 'UPDATE namespaces/finalize'],
    async validate({ object: { metadata }, oldObject, name, request }) {
      const errors = validateLabels(metadata.labels);
      if (errors.length > 0) throw invalid({ group: '', kind: 'Namespace' }, name, errors);
      const standard = standardOf(metadata.labels, 'enforce');
      if (!standard || equalJson(standard, standardOf(oldObject?.metadata.labels, 'enforce'))) return;
      const present = store.list(Pods, name).slice(0, MAX_PODS_SURVEYED);
      for (const warning of await paced(survey(name, standard, present), request)) request.warn(warning);
    },
  };

  return [pods, workloads, namespaces];
}

const nameOf = ({ level, version }: Standard) => `"${level}:${version}"`;

function describe(standard: Standard | undefined, template: PodTemplateSpec): string | undefined {
  const breaches = standard && findBreaches(standard, template).map(({ reason, detail }) => `${reason} (${detail})`);
  return standard && breaches?.length ? `PodSecurity ${nameOf(standard)}: ${breaches.join(', ')}` : undefined;
}

function imagesOf({ spec }: Pod) {
  return [spec.initContainers, spec.containers, spec.ephemeralContainers].map(
    (list) => list?.map(({ image }) => image) ?? [],
  );
}

/** Warnings about the pods that a new label would have refused, those with the same faults together. */
function* survey(namespace: string, standard: Standard, pods: readonly CachedObject<Pod>[]): Steps<string[]> {
  const groups = new Map<string, { first: string; others: number }>();
  for (const entry of pods) {
    yield;
    const pod = entry.decode();
    const reasons = findBreaches(standard, pod)
      .map(({ reason }) => reason)
      .join(', ');
    const group = groups.get(reasons);
    if (group) group.others++;
    else if (reasons) groups.set(reasons, { first: pod.metadata.name, others: 0 });
  }
  if (groups.size === 0) return [];
  const lines = [...groups].map(([reasons, { first, others }]) => {
    return `${first}${others > 0 ? ` (and ${others} other pod${others > 1 ? 's' : ''})` : ''}: ${reasons}`;
  });
  return [
    `existing pods in namespace "${namespace}" violate the new PodSecurity enforce level ${nameOf(standard)}`,
    ...lines,
  ];
}

import {
  compareInt64,
  DEPLOYMENT_REVISION,
  type Deployment,
  deploymentRevision,
  equalJson,
  oldestFirst,
  type ReplicaSet,
} from '@coracle/api';
import { withLabels } from '../pods/template.ts';

export const DESIRED_REPLICAS = 'deployment.kubernetes.io/desired-replicas';
export const MAX_REPLICAS = 'deployment.kubernetes.io/max-replicas';
export const TEMPLATE_HASH = 'pod-template-hash';
const REVISION_HISTORY = 'deployment.kubernetes.io/revision-history';
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const NOT_INHERITED = new Set([DEPLOYMENT_REVISION, REVISION_HISTORY, DESIRED_REPLICAS, MAX_REPLICAS, LAST_APPLIED]);
const MAX_FORMER_REVISIONS = 100;

export interface Revisions {
  /** The set that runs the Deployment's present template. */
  readonly newest: ReplicaSet | undefined;
  /** The others, oldest first. */
  readonly old: readonly ReplicaSet[];
}

/** Compares templates and not hashes, so that a set that another controller manager made is recognised. */
export function sortRevisions(deployment: Deployment, sets: readonly ReplicaSet[]): Revisions {
  const unhashed = { [TEMPLATE_HASH]: undefined };
  const template = withLabels(deployment.spec.template, unhashed);
  const sorted = sets.toSorted(
    (a, b) => compareInt64(deploymentRevision(a), deploymentRevision(b)) || oldestFirst(a, b),
  );
  const newest = sorted.findLast((set) => equalJson(withLabels(set.spec.template, unhashed), template));
  return { newest, old: sorted.filter((set) => set !== newest) };
}

/** The newest set carries the Deployment's annotations and the highest revision, also after a rollback to it. */
export function newestAnnotations(deployment: Deployment, { newest, old }: Revisions): Record<string, string> {
  const inherited = Object.entries(deployment.metadata.annotations ?? {}).filter(([key]) => !NOT_INHERITED.has(key));
  const annotations = { ...newest?.metadata.annotations, ...Object.fromEntries(inherited) };
  const next = deploymentRevision(old.at(-1)) + 1n;
  if (deploymentRevision(newest) >= next) return annotations;
  if (deploymentRevision(newest) > 0) {
    const former = [...(annotations[REVISION_HISTORY]?.split(',') ?? []), deploymentRevision(newest)];
    annotations[REVISION_HISTORY] = former.slice(-MAX_FORMER_REVISIONS).join();
  }
  return { ...annotations, [DEPLOYMENT_REVISION]: String(next) };
}

/** The oldest sets beyond `revisionHistoryLimit`, once they are empty. */
export function expiredRevisions(deployment: Deployment, old: readonly ReplicaSet[]): ReplicaSet[] {
  const kept = old.filter((set) => !set.metadata.deletionTimestamp);
  const excess = kept.length - (deployment.spec.revisionHistoryLimit ?? 10);
  return kept
    .slice(0, Math.max(0, excess))
    .filter((set) => set.spec.replicas === 0 && !set.status.replicas)
    .filter((set) => set.status.observedGeneration === set.metadata.generation);
}

// The history of a StatefulSet or DaemonSet, which `kubectl rollout history` and `undo` read.
import {
  type ControllerRevision,
  compareInt64,
  controllerReference,
  type DaemonSet,
  equalJson,
  type Int64,
  isPlainObject,
  type Pod,
  type PodTemplateSpec,
  type StatefulSet,
} from '@coracle/api';
import { templateHash } from './template.ts';

export const REVISION_HASH = 'controller-revision-hash';
const MAX_NAME_PREFIX = 223;

export type Versioned = StatefulSet | DaemonSet;

/** A revision's data is the strategic merge patch that puts its template back. */
const patchOf = (template: PodTemplateSpec) => ({ spec: { template: { ...template, $patch: 'replace' } } });

export function holdsTemplate(revision: ControllerRevision, template: PodTemplateSpec): boolean {
  return equalJson(revision.data, patchOf(template));
}

export function templateOf({ data }: ControllerRevision): PodTemplateSpec | undefined {
  const template = isPlainObject(data) && isPlainObject(data.spec) ? data.spec.template : undefined;
  if (!isPlainObject(template) || !isPlainObject(template.metadata) || !isPlainObject(template.spec)) return undefined;
  // The API server validates the rest when a pod is made from it.
  return { metadata: template.metadata, spec: template.spec as unknown as Pod['spec'] };
}

export function newRevision(owner: Versioned, revision: Int64) {
  const { metadata, spec, status } = owner;
  const hash = templateHash(spec.template, status.collisionCount);
  const hashLabel = owner.kind === 'DaemonSet' ? REVISION_HASH : 'controller.kubernetes.io/hash';
  return {
    metadata: {
      name: `${metadata.name.slice(0, MAX_NAME_PREFIX)}-${hash}`,
      namespace: metadata.namespace,
      labels: { ...spec.template.metadata.labels, [hashLabel]: hash },
      annotations: metadata.annotations,
      ownerReferences: [controllerReference(owner)],
    },
    data: patchOf(spec.template),
    revision,
  };
}

/** The oldest revisions beyond the limit. `inUse` holds names or hashes, and those revisions never expire. */
export function expiredHistory(
  owner: Versioned,
  history: readonly ControllerRevision[],
  inUse: ReadonlySet<string | undefined>,
): ControllerRevision[] {
  const unused = history.filter(
    ({ metadata }) => !inUse.has(metadata.name) && !inUse.has(metadata.labels?.[REVISION_HASH] ?? ''),
  );
  const excess = unused.length - (owner.spec.revisionHistoryLimit ?? 10);
  return unused.sort((a, b) => compareInt64(a.revision, b.revision)).slice(0, Math.max(0, excess));
}

export const revisionOfPod = (pod: Pod): string | undefined => pod.metadata.labels?.[REVISION_HASH];

// What a DELETE does to an object. No I/O.

import {
  conflict,
  type DeleteOptions,
  type KubeObject,
  type ObjectMeta,
  type Preconditions,
  timestamp,
} from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import { type Call, groupOf, subjectOf } from '../request/call.ts';

/** The finalizer by which the garbage collector carries out each policy. `Background` needs none. */
const POLICY_FINALIZERS: Readonly<Record<string, string | undefined>> = {
  Orphan: 'orphan',
  Foreground: 'foregroundDeletion',
};

/** Keeps the deadline within the years that a timestamp can hold. */
const LONGEST_GRACE_SECONDS = 100 * 365 * 24 * 3600;

export function checkPreconditions(
  kind: Kind,
  { metadata }: { metadata: ObjectMeta },
  wanted: Preconditions = {},
): void {
  for (const [key, label] of [
    ['uid', 'UID'],
    ['resourceVersion', 'ResourceVersion'],
  ] as const) {
    if (wanted[key] === undefined || wanted[key] === metadata[key]) continue;
    const why = `Precondition failed: ${label} in precondition: ${wanted[key]}, ${label} in object meta: ${metadata[key]}`;
    throw conflict(subjectOf(kind), metadata.name ?? '', why);
  }
}

/** Kubernetes words the refusal of a DELETE in another way, and names the kind in it. */
export function checkDeletePreconditions(kind: Kind, { metadata }: KubeObject, wanted: Preconditions = {}): void {
  // The kind that holds its objects back, the Namespace, has a deletion of its own there.
  if (kind.deletion?.isHeld) checkPreconditions(kind, { metadata }, wanted);
  for (const [key, label, cause] of [
    ['uid', 'UID', 'deleted and then recreated'],
    ['resourceVersion', 'ResourceVersion', 'modified'],
  ] as const) {
    if (wanted[key] === undefined || wanted[key] === metadata[key]) continue;
    const why = `the ${label} in the precondition (${wanted[key]}) does not match the ${label} in record (${metadata[key]}). The object might have been ${cause}`;
    throw conflict(
      { group: groupOf({ resource: kind.conversion?.storedAs ?? kind.resource }), resource: kind.resource.kind },
      metadata.name,
      why,
    );
  }
}

/** A DELETE that removes an object at once answers with it as it was. Only a kind with a grace is seen marked. */
export function lastStateOf({ kind, options }: Call, object: KubeObject, old: KubeObject | undefined): KubeObject {
  return old && options?.kind === 'DeleteOptions' && !kind.deletion?.gracePeriod ? old : object;
}

/** Whether a deletion has begun and nothing holds it up: no grace, no finalizer, nothing of the kind's own. */
export function isReadyToGo({ deletion }: Kind, object: KubeObject): boolean {
  const { deletionTimestamp, deletionGracePeriodSeconds, finalizers } = object.metadata;
  return (
    Boolean(deletionTimestamp) && !deletionGracePeriodSeconds && !finalizers?.length && !deletion?.isHeld?.(object)
  );
}

/** Marks the object as being deleted. A later DELETE may shorten its grace, or change the policy. */
export function markForDeletion(kind: Kind, object: KubeObject, options: DeleteOptions, now: number): void {
  const { metadata } = object;
  const requested = requestedGrace(options);
  const isHeld = kind.deletion?.isHeld?.(object);
  if (metadata.deletionTimestamp && isHeld) return;
  const policy = policyOf(kind, metadata, options);
  if (metadata.deletionTimestamp) {
    const granted = Number(metadata.deletionGracePeriodSeconds ?? 0);
    const begunAt = Date.parse(metadata.deletionTimestamp) - granted * 1000;
    if (requested !== undefined && requested < granted) setDeadline(metadata, begunAt, requested);
  } else {
    kind.deletion?.begin?.(object, options);
    setDeadline(metadata, now, kind.deletion?.gracePeriod?.(object, requested) ?? 0);
    if (isHeld) metadata.deletionGracePeriodSeconds = undefined;
    if (metadata.generation) metadata.generation++;
  }
  metadata.finalizers = withPolicyFinalizer(metadata.finalizers ?? [], policy);
}

function requestedGrace({ gracePeriodSeconds }: DeleteOptions): number | undefined {
  if (gracePeriodSeconds === undefined) return undefined;
  return gracePeriodSeconds < 0 ? 1 : Number(gracePeriodSeconds);
}

function setDeadline(metadata: ObjectMeta, begunAt: number, seconds: number): void {
  const grace = Math.min(seconds, LONGEST_GRACE_SECONDS);
  metadata.deletionGracePeriodSeconds = grace;
  metadata.deletionTimestamp = timestamp(begunAt + grace * 1000);
}

/** The request decides, else a finalizer that the object already has, else the kind. */
function policyOf(kind: Kind, { finalizers = [], deletionTimestamp }: ObjectMeta, options: DeleteOptions): string {
  // The garbage collector does not watch Events, so nobody would take a finalizer off one.
  if (!kind.customSchema && kind.resource.kind === 'Event') return 'Background';
  if (options.orphanDependents) return 'Orphan';
  if (options.orphanDependents === false) return (!deletionTimestamp && kind.deletion?.unlessOrphaned) || 'Background';
  const present = Object.keys(POLICY_FINALIZERS).find((policy) => finalizers.includes(POLICY_FINALIZERS[policy] ?? ''));
  return options.propagationPolicy ?? present ?? kind.deletion?.propagation ?? 'Background';
}

function withPolicyFinalizer(finalizers: string[], policy: string): string[] {
  const wanted = POLICY_FINALIZERS[policy];
  const kept = finalizers.filter((name) => name === wanted || !Object.values(POLICY_FINALIZERS).includes(name));
  return wanted && !kept.includes(wanted) ? [...kept, wanted] : kept;
}

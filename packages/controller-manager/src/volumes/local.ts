// Volumes that are a folder on one node. The node's agent makes the folder, and removes it when told to.
import {
  type Draft,
  LOCAL_PROVISIONER,
  localVolumePath,
  type Node,
  type PersistentVolume,
  type PersistentVolumeClaim,
  PersistentVolumeClaims,
  type StorageClass,
  StorageClasses,
} from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { afterSync, atStart, wakeAt } from '../framework/reconciling.ts';
import { DEFAULT_CLASS, STANDARD_CLASS } from './matching.ts';

export const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
/** Holds a volume until its node has been told what to do with the data. */
export const RECLAIM_FINALIZER = 'coracle.dev/local-volume';
const HOSTNAME = 'kubernetes.io/hostname';

export function claimReference({ apiVersion, kind, metadata: { namespace, name, uid } }: PersistentVolumeClaim) {
  return { apiVersion, kind, namespace, name, uid };
}

export function localVolume(
  claim: PersistentVolumeClaim,
  storageClass: StorageClass,
  node: Node,
): Draft<PersistentVolume> {
  const name = `pvc-${claim.metadata.uid}`;
  const hostname = node.metadata.labels?.[HOSTNAME];
  const term = hostname
    ? { matchExpressions: [{ key: HOSTNAME, operator: 'In', values: [hostname] }] }
    : { matchFields: [{ key: 'metadata.name', operator: 'In', values: [node.metadata.name] }] };
  return {
    metadata: { name, annotations: { [PROVISIONED_BY]: LOCAL_PROVISIONER }, finalizers: [RECLAIM_FINALIZER] },
    spec: {
      capacity: { storage: claim.spec.resources?.requests?.storage },
      accessModes: claim.spec.accessModes,
      storageClassName: storageClass.metadata.name,
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy ?? 'Delete',
      claimRef: claimReference(claim),
      local: { path: localVolumePath(name) },
      nodeAffinity: { required: { nodeSelectorTerms: [term] } },
    },
  };
}

const localClass = (name: string, isDefault: boolean): Draft<StorageClass> => ({
  metadata: { name, annotations: { [DEFAULT_CLASS]: `${isDefault}` } },
  provisioner: LOCAL_PROVISIONER,
  reclaimPolicy: 'Delete',
  volumeBindingMode: 'WaitForFirstConsumer',
});

/** Creates the StorageClass `local` on start if it is missing. It is the default unless another class is. */
export function localClassInstaller({ informers }: Context): Reconciler {
  const classes = informers.of(StorageClasses);
  return {
    triggers: [afterSync(classes), atStart('local')],
    async reconcile(name, { client }) {
      if (classes.get(name)) return;
      const hasDefault = classes.list().some(({ metadata }) => metadata.annotations?.[DEFAULT_CLASS] === 'true');
      await client.create(StorageClasses, localClass(name, !hasDefault));
    },
  };
}

/** One `kubectl apply` may bring a claim first, and then its class or its volume. */
const OWN_CLASS_GRACE_MS = 2000;

/**
 * Creates kind's StorageClass, `standard`, once a claim waits for it. Made any earlier, it would stand in the way of a
 * user's own class of that name, since a class's provisioner cannot be changed.
 */
export function standardClassInstaller({ informers }: Context): Reconciler {
  const [classes, claims] = [informers.of(StorageClasses), informers.of(PersistentVolumeClaims)];
  const classAwaitedBy = ({ spec }: PersistentVolumeClaim) =>
    spec.storageClassName === STANDARD_CLASS && !spec.volumeName ? [STANDARD_CLASS] : [];
  const waitingFor = claims.index(classAwaitedBy);
  let missedSince: number | undefined;
  return {
    triggers: [onChange(classes, () => [STANDARD_CLASS]), onChange(claims, () => [STANDARD_CLASS])],
    async reconcile(name, turn) {
      const isMissed = !classes.get(name) && waitingFor(name).length > 0;
      missedSince = isMissed ? (missedSince ?? Date.now()) : undefined;
      if (missedSince === undefined) return;
      if (Date.now() < missedSince + OWN_CLASS_GRACE_MS) return wakeAt(turn, missedSince + OWN_CLASS_GRACE_MS);
      await turn.client.create(StorageClasses, localClass(name, false));
    },
  };
}

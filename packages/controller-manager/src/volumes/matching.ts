import {
  isFreeFor,
  isReachableFrom,
  isReservedFor,
  LOCAL_PROVISIONER,
  matchesClaim,
  type Node,
  oldestFirst,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type StorageClass,
  satisfiesClaim,
  volumeCapacity,
} from '@coracle/api';

export const BIND_COMPLETED = 'pv.kubernetes.io/bind-completed';
export const DEFAULT_CLASS = 'storageclass.kubernetes.io/is-default-class';
/** The name of the default class in kind and minikube, which many manifests spell out. */
export const STANDARD_CLASS = 'standard';

export type ClaimPlan =
  | { action: 'bind'; volume: PersistentVolume }
  | { action: 'setClass'; name: string }
  | { action: 'provision'; storageClass: StorageClass; node: Node }
  | { action: 'delegate'; provisioner: string }
  | { action: 'lose' }
  | { action: 'wait'; type: 'Normal' | 'Warning'; reason: string; message: string };

export interface Storage {
  readonly volumes: readonly PersistentVolume[];
  readonly classes: readonly StorageClass[];
  /** The node that the scheduler chose for the claim's first pod. */
  readonly node: Node | undefined;
}

const wait = (type: 'Normal' | 'Warning', reason: string, message: string): ClaimPlan => ({
  action: 'wait',
  type,
  reason,
  message,
});

export function planClaim(claim: PersistentVolumeClaim, storage: Storage): ClaimPlan {
  const { volumeName, storageClassName } = claim.spec;
  if (volumeName)
    return planNamedVolume(
      claim,
      storage.volumes.find((volume) => volume.metadata.name === volumeName),
    );
  const reserved = storage.volumes.find((volume) => isReservedFor(volume, claim) && satisfiesClaim(volume, claim));
  if (reserved) return { action: 'bind', volume: reserved };

  const storageClass = storage.classes.find(({ metadata }) => metadata.name === storageClassName);
  if (storageClass?.volumeBindingMode === 'WaitForFirstConsumer' && !storage.node) {
    return wait('Normal', 'WaitForFirstConsumer', 'waiting for first consumer to be created before binding');
  }
  const volume = smallestFit(claim, storage);
  if (volume) return { action: 'bind', volume };
  if (storageClass) return planProvisioning(claim, storageClass, storage.node);
  if (storageClassName === STANDARD_CLASS)
    return wait('Normal', 'FailedBinding', `waiting for the StorageClass "${STANDARD_CLASS}" to be created`);
  if (storageClassName)
    return wait('Warning', 'ProvisioningFailed', `storageclass.storage.k8s.io "${storageClassName}" not found`);

  const fallback = storage.classes
    .filter(({ metadata }) => metadata.annotations?.[DEFAULT_CLASS] === 'true')
    .sort(oldestFirst)
    .at(-1);
  if (fallback && storageClassName === undefined) return { action: 'setClass', name: fallback.metadata.name };
  return wait('Normal', 'FailedBinding', 'no persistent volumes available for this claim and no storage class is set');
}

function planNamedVolume(claim: PersistentVolumeClaim, volume: PersistentVolume | undefined): ClaimPlan {
  if (volume && (isReservedFor(volume, claim) || isFreeFor(volume, claim))) return { action: 'bind', volume };
  // A claim that is restored from a copy has lost its status, but not its annotations.
  const wasBound =
    claim.metadata.annotations?.[BIND_COMPLETED] !== undefined ||
    claim.status.phase === 'Bound' ||
    claim.status.phase === 'Lost';
  if (wasBound) return { action: 'lose' };
  const subject = `volume "${claim.spec.volumeName}"`;
  if (!volume) return wait('Normal', 'FailedBinding', `${subject} does not exist yet`);
  if (volume.spec.claimRef) return wait('Warning', 'FailedBinding', `${subject} already bound to a different claim.`);
  return wait(
    'Warning',
    'VolumeMismatch',
    `Cannot bind to requested ${subject}: its class, size or modes do not match`,
  );
}

function smallestFit(claim: PersistentVolumeClaim, { volumes, node }: Storage): PersistentVolume | undefined {
  return volumes
    .filter((volume) => matchesClaim(volume, claim) && (!node || isReachableFrom(volume, node)))
    .sort((a, b) => volumeCapacity(a).compare(volumeCapacity(b)) || oldestFirst(a, b))[0];
}

function planProvisioning(
  { spec }: PersistentVolumeClaim,
  storageClass: StorageClass,
  node: Node | undefined,
): ClaimPlan {
  const { provisioner } = storageClass;
  if (provisioner !== LOCAL_PROVISIONER) return { action: 'delegate', provisioner };
  const refuse = (why: string) => wait('Warning', 'ProvisioningFailed', `${LOCAL_PROVISIONER} ${why}`);
  if (!node) return refuse('needs a StorageClass with volumeBindingMode: WaitForFirstConsumer');
  if (spec.volumeMode === 'Block') return refuse('makes folders, not block devices');
  if (spec.selector || spec.dataSource || spec.dataSourceRef) return refuse('takes no selector and no data source');
  return { action: 'provision', storageClass, node };
}

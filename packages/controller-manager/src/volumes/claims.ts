import {
  isDeleting,
  Nodes,
  objectKey,
  type PersistentVolume,
  type PersistentVolumeClaim,
  PersistentVolumeClaims,
  PersistentVolumes,
  SELECTED_NODE,
  StorageClasses,
} from '@coracle/api';
import { onChange, type Turn } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { afterSync, keysOf, reconcileEach, writeStatus } from '../framework/reconciling.ts';
import { claimReference, localVolume } from './local.ts';
import { BIND_COMPLETED, type ClaimPlan, planClaim } from './matching.ts';

const BOUND_BY_CONTROLLER = { 'pv.kubernetes.io/bound-by-controller': 'yes' };
const OLD_PROVISIONER = 'volume.beta.kubernetes.io/storage-provisioner';
const PROVISIONER = 'volume.kubernetes.io/storage-provisioner';

/** Finds or makes a volume for each claim. */
export function claimController({ informers, events }: Context): Reconciler {
  const [claims, volumes] = [informers.of(PersistentVolumeClaims), informers.of(PersistentVolumes)];
  const [classes, nodes] = [informers.of(StorageClasses), informers.of(Nodes)];
  const unbound = claims.index(({ status }) => (status.phase === 'Bound' ? [] : ['']));
  const onVolume = onChange(
    volumes,
    ({
      object: {
        spec: { claimRef },
      },
    }) => (claimRef ? [objectKey({ name: '', ...claimRef })] : keysOf(unbound(''))),
  );

  function amend(
    { client }: Turn,
    { metadata }: PersistentVolumeClaim,
    spec: object,
    annotations?: Record<string, string | null>,
  ) {
    return client.patch(PersistentVolumeClaims, metadata, {
      metadata: { resourceVersion: metadata.resourceVersion, annotations },
      spec,
    });
  }

  /** The volume is written first, by its version, so that two claims can never both have it. */
  async function bind(turn: Turn, claim: PersistentVolumeClaim, volume: PersistentVolume): Promise<void> {
    const { accessModes, capacity, claimRef } = volume.spec;
    if (!claimRef?.uid)
      await turn.client.update(PersistentVolumes, {
        ...volume,
        metadata: {
          ...volume.metadata,
          annotations: { ...volume.metadata.annotations, ...(!claimRef && BOUND_BY_CONTROLLER) },
        },
        spec: { ...volume.spec, claimRef: claimReference(claim) },
      });
    const isNamed = claim.spec.volumeName && claim.metadata.annotations?.[BIND_COMPLETED];
    const named = isNamed
      ? claim
      : await amend(
          turn,
          claim,
          { volumeName: volume.metadata.name },
          { [BIND_COMPLETED]: 'yes', ...(!claim.spec.volumeName && BOUND_BY_CONTROLLER) },
        );
    await writeStatus(turn, claims, named, { ...named.status, phase: 'Bound', accessModes, capacity });
  }

  async function carryOut(turn: Turn, claim: PersistentVolumeClaim, plan: ClaimPlan): Promise<unknown> {
    switch (plan.action) {
      case 'bind':
        return bind(turn, claim, plan.volume);
      case 'setClass':
        return amend(turn, claim, { storageClassName: plan.name });
      case 'provision': {
        const volume = await turn.client.create(PersistentVolumes, localVolume(claim, plan.storageClass, plan.node));
        return events.normal(claim, 'ProvisioningSucceeded', `Successfully provisioned volume ${volume.metadata.name}`);
      }
      case 'delegate':
        events.normal(
          claim,
          'ExternalProvisioning',
          `Waiting for a volume to be created either by the external provisioner '${plan.provisioner}' or manually by the system administrator.`,
        );
        return (
          claim.metadata.annotations?.[PROVISIONER] ||
          amend(turn, claim, {}, { [PROVISIONER]: plan.provisioner, [OLD_PROVISIONER]: plan.provisioner })
        );
      case 'lose':
        if (claim.status.phase !== 'Lost')
          events.warning(claim, 'ClaimLost', 'Bound claim has lost its PersistentVolume. Data on the volume is lost!');
        return writeStatus(turn, claims, claim, { phase: 'Lost' });
      case 'wait':
        return plan.type === 'Normal'
          ? events.normal(claim, plan.reason, plan.message)
          : events.warning(claim, plan.reason, plan.message);
    }
  }

  return reconcileEach(
    claims,
    [onVolume, onChange(classes, () => keysOf(unbound(''))), afterSync(nodes)],
    async (claim, turn) => {
      if (isDeleting(claim)) return;
      const name = claim.spec.volumeName ? undefined : claim.metadata.annotations?.[SELECTED_NODE];
      const node = name ? (nodes.get(name) ?? (await turn.client.find(Nodes, { name }))) : undefined;
      // The node that was chosen is gone, so the scheduler must choose again.
      if (name && !node) return amend(turn, claim, {}, { [SELECTED_NODE]: null });
      return carryOut(turn, claim, planClaim(claim, { volumes: volumes.list(), classes: classes.list(), node }));
    },
  );
}

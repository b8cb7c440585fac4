import {
  Nodes,
  type PersistentVolume,
  type PersistentVolumeClaim,
  PersistentVolumeClaims,
  PersistentVolumes,
} from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { afterSync, keysOf, reconcileEach, writeStatus } from '../framework/reconciling.ts';
import { PROVISIONED_BY } from './local.ts';
import { reclaim } from './reclaim.ts';

/** `claim` is whatever now has the name in the volume's `claimRef`. */
export function volumePhase({ metadata, spec }: PersistentVolume, claim: PersistentVolumeClaim | undefined): string {
  if (!spec.claimRef?.uid) return 'Available';
  const isHeld =
    claim?.metadata.uid === spec.claimRef.uid && (claim.spec.volumeName ?? metadata.name) === metadata.name;
  return isHeld ? 'Bound' : 'Released';
}

/** Why nobody will carry out the policy of a volume that has lost its claim. */
function reclaimProblem({ metadata, spec }: PersistentVolume): string | undefined {
  const policy = spec.persistentVolumeReclaimPolicy;
  if (policy === 'Recycle') return 'the Recycle policy is not supported; empty and delete the volume yourself';
  const isHandMade = !metadata.annotations?.[PROVISIONED_BY];
  return policy === 'Delete' && isHandMade ? 'no provisioner made this volume, so none can delete it' : undefined;
}

/** Keeps each volume's phase, and deletes a local one whose claim has gone, if its policy says so. */
export function volumeController({ informers, events }: Context): Reconciler {
  const [claims, volumes] = [informers.of(PersistentVolumeClaims), informers.of(PersistentVolumes)];
  const nodes = informers.of(Nodes);
  const claimedBy = volumes.index(({ spec }) => [spec.claimRef?.uid]);

  return reconcileEach(
    volumes,
    [onChange(claims, ({ object }) => keysOf(claimedBy(object.metadata.uid))), afterSync(nodes)],
    async (observed, turn) => {
      const { claimRef, persistentVolumeReclaimPolicy } = observed.spec;
      const name = { name: '', ...claimRef };
      let phase = volumePhase(observed, claims.get(name));
      // Data is at stake, and the cache may simply not have the claim yet.
      if (phase === 'Released') phase = volumePhase(observed, await turn.client.find(PersistentVolumeClaims, name));
      const message = phase === 'Released' ? reclaimProblem(observed) : undefined;
      if (message && observed.status.phase !== 'Failed')
        events.warning(observed, `VolumeFailed${persistentVolumeReclaimPolicy}`, message);
      if (message) phase = 'Failed';
      // A message that someone else has written stays for as long as the phase that it is about.
      const kept = phase === observed.status.phase ? observed.status.message : undefined;
      const volume = await writeStatus(turn, volumes, observed, {
        ...observed.status,
        phase,
        message: message ?? kept,
      });
      await reclaim(turn.client, volume, () => nodes.list());
    },
  );
}

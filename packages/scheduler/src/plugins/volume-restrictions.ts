import { objectKey } from '@coracle/api';
import type { FilterPlugin } from './plugin.ts';

const REASON = 'node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode';

/** A ReadWriteOncePod claim serves one pod in the whole cluster. */
export const volumeRestrictions: FilterPlugin = {
  name: 'VolumeRestrictions',
  retryOn: ['assignedPodDeleted', 'storageChanged'],
  preFilter({ podInfo: { claims, traits } }, { lookups, claimUsers }) {
    const { namespace } = traits;
    const claim = claims.find(
      (name) =>
        claimUsers.has(objectKey({ namespace, name })) &&
        lookups.claim(namespace, name)?.spec.accessModes?.includes('ReadWriteOncePod'),
    );
    return claim === undefined ? undefined : () => [{ reason: REASON, figures: { claim }, isPreemptible: true }];
  },
};

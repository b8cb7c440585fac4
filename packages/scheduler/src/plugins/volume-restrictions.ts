import { objectKey } from '@coracle/api';
import type { Filter } from './plugin.ts';

const reason = 'node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode';

/** A ReadWriteOncePod claim serves one pod in the whole cluster. */
export const volumeRestrictions: Filter = {
  name: 'VolumeRestrictions',
  retryOn: ['podLeft', 'storageChanged'],
  prepare({ tenant: { claims, traits } }, { lookups, claimUsers }) {
    const { namespace } = traits;
    const claim = claims.find(
      (name) =>
        claimUsers.has(objectKey({ namespace, name })) &&
        lookups.claim(namespace, name)?.spec.accessModes?.includes('ReadWriteOncePod'),
    );
    return claim === undefined ? undefined : () => [{ reason, figures: { claim }, isPreemptible: true }];
  },
};

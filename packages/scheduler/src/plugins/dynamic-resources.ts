import type { Filter } from './plugin.ts';

/** Coracle allocates no devices, and a pod must not start without the ones it claims. */
export const dynamicResources: Filter = {
  name: 'DynamicResources',
  retryOn: [],
  prepare: ({ pod }) =>
    pod.spec.resourceClaims?.length ? { reason: 'this scheduler does not allocate spec.resourceClaims' } : undefined,
};

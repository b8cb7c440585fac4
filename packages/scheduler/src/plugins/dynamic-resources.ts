import type { FilterPlugin } from './plugin.ts';

/** Coracle allocates no devices, and a pod must not start without the ones it claims. */
export const dynamicResources: FilterPlugin = {
  name: 'DynamicResources',
  retryOn: [],
  preFilter: ({ pod }) =>
    pod.spec.resourceClaims?.length ? { reason: 'this scheduler does not allocate spec.resourceClaims' } : undefined,
};

import { type EndpointSlice, EndpointSlices, objectKey, SERVICE_NAME_LABEL } from '@coracle/api';
import { type Client, onChange } from '@coracle/client';
import type { Context } from '../framework/context.ts';
import { MAX_WRITES } from '../workloads/pods/slow-start.ts';
import { MANAGED_BY, planSlices, type WantedSlices } from './slice-plan.ts';

/** Keeps the EndpointSlices that bear one manager's label. Their keys are those of their Services. */
export function sliceKeeper({ informers }: Context, manager: string) {
  const slices = informers.of(EndpointSlices);
  const serviceKeys = (slice: EndpointSlice | undefined) => {
    const name = slice?.metadata.labels?.[MANAGED_BY] === manager && slice.metadata.labels[SERVICE_NAME_LABEL];
    return name ? [objectKey({ namespace: slice.metadata.namespace, name })] : [];
  };
  const slicesOf = slices.index(serviceKeys);

  async function keep(client: Client, key: string, wanted: Omit<WantedSlices, 'manager'> | undefined): Promise<void> {
    const existing = slicesOf(key);
    const plan = wanted ? planSlices({ ...wanted, manager }, existing) : { create: [], update: [], remove: existing };
    for (const slice of plan.create.slice(0, MAX_WRITES)) await client.create(EndpointSlices, slice);
    for (const slice of plan.update.slice(0, MAX_WRITES)) await client.update(EndpointSlices, slice);
    // An endpoint that moves must be in its new slice before it leaves the old.
    if (Math.max(plan.create.length, plan.update.length) > MAX_WRITES) return;
    for (const slice of plan.remove.slice(0, MAX_WRITES)) await client.delete(EndpointSlices, slice.metadata);
  }
  return {
    onSlice: onChange(slices, ({ object, previous }) => [...serviceKeys(object), ...serviceKeys(previous)]),
    keep,
  };
}

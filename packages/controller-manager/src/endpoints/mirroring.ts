import { isIPv4 } from 'node:net';
import { type Endpoint, type EndpointAddress, type EndpointSubset, Endpoints, Services } from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';

import { hasManagedEndpoints, portsKey } from './pod-endpoints.ts';
import { sliceKeeper } from './slice-keeper.ts';
import type { SliceContent } from './slice-plan.ts';

/** Nodes read only EndpointSlices, so the Endpoints that a user writes for a Service are copied into some. */
export function mirroringController(context: Context): Reconciler {
  const [services, endpoints] = [context.informers.of(Services), context.informers.of(Endpoints)];
  const { onSlice, keep } = sliceKeeper(context, 'endpointslicemirroring-controller.k8s.io');
  return {
    triggers: [onChange(services), onChange(endpoints), onSlice],
    async reconcile(key, { client }) {
      const [service, owner] = [services.get(key), endpoints.get(key)];
      const labels = owner?.metadata.labels ?? {};
      const isSkipped = labels['endpointslice.kubernetes.io/skip-mirror'] === 'true' || key === 'default/kubernetes';
      const isMirrored = service && owner?.subsets?.length && !hasManagedEndpoints(service) && !isSkipped;
      await keep(client, key, isMirrored ? { owner, labels, groups: groupSubsets(owner.subsets ?? []) } : undefined);
    },
  };
}

function groupSubsets(subsets: readonly EndpointSubset[]): SliceContent[] {
  const listed = (addresses: EndpointAddress[] = [], ready: boolean): Endpoint[] =>
    addresses
      .filter(({ ip }) => isIPv4(ip))
      .map(({ ip, ...rest }) => ({ ...rest, addresses: [ip], conditions: { ready } }));
  const groups = new Map<string, SliceContent>();
  for (const { ports = [], addresses, notReadyAddresses } of subsets) {
    const group = groups.get(portsKey(ports)) ?? { ports, endpoints: [] };
    groups.set(portsKey(ports), group);
    for (const endpoint of [...listed(addresses, true), ...listed(notReadyAddresses, false)])
      group.endpoints.push(endpoint);
  }
  return [...groups.values()];
}

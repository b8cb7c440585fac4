// The older form of a Service's addresses, which `kubectl get endpoints` and some charts still read.
import { type EndpointSubset, Endpoints, equalJson, isDeleting, objectKey, Services } from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { sameContent } from '../framework/reconciling.ts';
import {
  groupEndpoints,
  hasManagedEndpoints,
  inheritedLabels,
  type PodEndpoint,
  type PodEndpointGroup,
} from './pod-endpoints.ts';
import { serviceSelection } from './selection.ts';

const ENDPOINTS_MANAGED_BY = 'endpoints.kubernetes.io/managed-by';
const MANAGER = 'endpoint-controller';
const OVER_CAPACITY = 'endpoints.kubernetes.io/over-capacity';
const MAX_ADDRESSES = 1000;

export function endpointsController(context: Context): Reconciler {
  const [services, endpoints] = [context.informers.of(Services), context.informers.of(Endpoints)];
  const { onPod, podsOf } = context.shared(serviceSelection);
  /** The uids of hand-written Endpoints whose Service has just been deleted. Others may be waiting for theirs. */
  const bereft = new Map<string, string | undefined>();
  const onService = onChange(services, ({ type, object }) => {
    const key = objectKey(object.metadata);
    if (type === 'deleted') bereft.set(key, endpoints.get(key)?.metadata.uid);
    return [key];
  });

  return {
    triggers: [onService, onChange(endpoints), onPod],
    async reconcile(key, { client }) {
      const [service, existing] = [services.get(key), endpoints.get(key)];
      if (!service && existing) {
        const { labels, uid } = existing.metadata;
        if (labels?.[ENDPOINTS_MANAGED_BY] === MANAGER || bereft.get(key) === uid)
          await client.delete(Endpoints, existing.metadata);
      }
      bereft.delete(key);
      if (!service || !hasManagedEndpoints(service) || isDeleting(service)) return;

      const pods = podsOf(service);
      const isReachable = ({ ports }: PodEndpointGroup) => ports.length > 0 || !service.spec.ports?.length;
      const subsets = subsetsOf(groupEndpoints(service, pods).filter(isReachable));
      const { name, namespace } = service.metadata;
      const labels = { ...inheritedLabels(service), [ENDPOINTS_MANAGED_BY]: MANAGER };
      const annotations = {
        ...existing?.metadata.annotations,
        [OVER_CAPACITY]: pods.length > MAX_ADDRESSES ? 'truncated' : undefined,
      };
      const wanted = { metadata: { ...existing?.metadata, name, namespace, labels, annotations }, subsets };
      if (!existing) await client.create(Endpoints, wanted);
      else if (!equalJson(existing.metadata.labels, labels) || !sameContent(existing.subsets, subsets))
        await client.update(Endpoints, wanted);
    },
  };
}

function subsetsOf(groups: readonly PodEndpointGroup[]): EndpointSubset[] {
  let room = MAX_ADDRESSES;
  const take = (podEndpoints: PodEndpoint[]) => {
    const taken = podEndpoints.slice(0, room);
    room -= taken.length;
    return taken.map(({ address, hostname, nodeName, targetRef }) => ({ ip: address, hostname, nodeName, targetRef }));
  };
  return groups
    .map(({ ports, podEndpoints }) => ({
      ports,
      addresses: take(podEndpoints.filter(({ ready }) => ready)),
      notReadyAddresses: take(podEndpoints.filter(({ ready, terminating }) => !ready && !terminating)),
    }))
    .filter(({ addresses, notReadyAddresses }) => addresses.length + notReadyAddresses.length > 0);
}

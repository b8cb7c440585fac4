// A Service is one lasting address for pods that come and go. Its EndpointSlices list the addresses of the pods that it
// selects, and whether each is ready. This controller works that list out once, so that the nodes, which route the
// traffic, need not each watch every pod. The list is cut into slices so that a change to one pod sends one small
// object to every node, and not the whole list.
//
// Upstream: pkg/controller/endpointslice.
import { type Endpoint, isDeleting, Nodes, objectKey, Services } from '@coracle/api';
import type { Context, Reconciler } from '../framework/context.ts';
import { afterSync, reconcileEach } from '../framework/reconciling.ts';
import { groupEndpoints, hasManagedEndpoints, inheritedLabels, type PodEndpoint } from './pod-endpoints.ts';
import { serviceSelection } from './selection.ts';
import { sliceKeeper } from './slice-keeper.ts';

/** Kubernetes' own value, so that either controller manager takes over the other's slices. */
const MANAGER = 'endpointslice-controller.k8s.io';

export function endpointSliceController(context: Context): Reconciler {
  const [services, nodes] = [context.informers.of(Services), context.informers.of(Nodes)];
  const { onPod, podsOf } = context.shared(serviceSelection);
  const { onSlice, keep } = sliceKeeper(context, MANAGER);

  function endpointOf({ address, hostname, nodeName, targetRef, ...conditions }: PodEndpoint): Endpoint {
    const zone = nodes.get(nodeName ?? '')?.metadata.labels?.['topology.kubernetes.io/zone'];
    return { addresses: [address], conditions, hostname, nodeName, targetRef, zone };
  }

  return reconcileEach(services, [onPod, onSlice, afterSync(nodes)], async (service, { client }) => {
    // As in Kubernetes, a Service that loses its selector keeps its slices: they are the user's from then on.
    if (isDeleting(service) || !hasManagedEndpoints(service)) return;
    const groups = groupEndpoints(service, podsOf(service)).map(({ ports, podEndpoints }) => ({
      ports,
      endpoints: podEndpoints.map(endpointOf),
    }));
    const wanted = { owner: service, labels: inheritedLabels(service), groups };
    await keep(client, objectKey(service.metadata), wanted);
  });
}

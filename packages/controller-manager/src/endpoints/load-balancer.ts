import { cidrAddress, cidrContains, parseIpv4, Services } from '@coracle/api';
import type { Context, Reconciler } from '../framework/context.ts';
import { reconcileEach, writeStatus } from '../framework/reconciling.ts';

/**
 * A LoadBalancer Service gets the address that lies as far into the load-balancer range as its cluster IP
 * lies into the Service range. Cluster IPs are unique, so nothing has to be allocated.
 */
export function loadBalancerController({ informers, events, settings }: Context): Reconciler | undefined {
  const { loadBalancerRange, serviceClusterIpRange } = settings;
  if (!loadBalancerRange || !serviceClusterIpRange) return undefined;
  const services = informers.of(Services);

  return reconcileEach(services, [], async (service, turn) => {
    const { type, loadBalancerClass, clusterIP = '' } = service.spec;
    if (type !== 'LoadBalancer' || loadBalancerClass) return;
    const address = parseIpv4(clusterIP);
    if (address === undefined || !cidrContains(serviceClusterIpRange, address)) {
      return events.warning(
        service,
        'SyncLoadBalancerFailed',
        `cluster IP ${clusterIP} is outside --service-cluster-ip-range`,
      );
    }
    const ip = cidrAddress(loadBalancerRange, address - serviceClusterIpRange.first);
    if (service.status.loadBalancer?.ingress?.[0]?.ip === ip) return;
    await writeStatus(turn, services, service, {
      ...service.status,
      loadBalancer: { ingress: [{ ip, ipMode: 'VIP' }] },
    });
    events.normal(service, 'EnsuredLoadBalancer', `Ensured load balancer at ${ip}`);
  });
}

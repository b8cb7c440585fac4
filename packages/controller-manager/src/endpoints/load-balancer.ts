import {
  type Cidr,
  cidrAddress,
  cidrContains,
  formatCidr,
  INGRESS_PROXY,
  ingressAddress,
  objectKey,
  oldestFirst,
  parseIpv4,
  type Service,
  Services,
} from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { keysOf, reconcileEach, writeStatus } from '../framework/reconciling.ts';

export interface AddressPool {
  readonly range: Cidr;
  readonly serviceRange: Cidr;
  /** The Services whose status shows this address. */
  holdersOf(address: string): readonly Service[];
}

const addressOf = ({ status }: Service) => status.loadBalancer?.ingress?.[0]?.ip;
const wantsAddress = ({ spec }: Service) => spec.type === 'LoadBalancer' && !spec.loadBalancerClass;

/**
 * The Service's `loadBalancerIP`, or else the address that it has, or else the one that lies as far into the range as its
 * cluster IP lies into the Service range. No Service is ever made to give an address up for another.
 */
export function chooseAddress(service: Service, pool: AddressPool): { ip: string } | { fault: string } {
  const { loadBalancerIP: asked, clusterIP = '' } = service.spec;
  if (asked) {
    const obstacle = obstacleTo(service, asked, pool);
    return obstacle ? { fault: `loadBalancerIP ${asked} ${obstacle}` } : { ip: asked };
  }
  const { range, serviceRange } = pool;
  const number = parseIpv4(clusterIP);
  if (number === undefined || !cidrContains(serviceRange, number))
    return { fault: `cluster IP ${clusterIP} is outside --service-cluster-ip-range` };
  const present = addressOf(service);
  if (present && !obstacleTo(service, present, pool)) return { ip: present };
  for (let step = 0; step < range.size; step++) {
    const ip = cidrAddress(range, (number - serviceRange.first + step) % range.size);
    if (!obstacleTo(service, ip, pool)) return { ip };
  }
  return { fault: `no address in ${formatCidr(range)} is free` };
}

function obstacleTo(service: Service, address: string, { range, holdersOf }: AddressPool): string | undefined {
  const offset = (parseIpv4(address) ?? -1) - range.first;
  if (offset < 1 || offset > range.size - 2) return `is not an address in the range ${formatCidr(range)}`;
  if (address === ingressAddress(range))
    return objectKey(service.metadata) === objectKey(INGRESS_PROXY) ? undefined : 'is kept for Ingresses';
  const [holder = service] = holdersOf(address).toSorted(oldestFirst);
  return holder.metadata.uid === service.metadata.uid ? undefined : `belongs to ${objectKey(holder.metadata)}`;
}

export function loadBalancerController({ informers, events, settings }: Context): Reconciler | undefined {
  const { loadBalancerRange: range, serviceClusterIpRange: serviceRange } = settings;
  if (!range || !serviceRange) return undefined;
  const services = informers.of(Services);
  const holdersOf = services.index((service) => [addressOf(service)]);
  const askingFor = services.index(({ spec }) => [spec.loadBalancerIP]);
  const onRelease = onChange(services, ({ object, previous = object }) => keysOf(askingFor(addressOf(previous) ?? '')));

  const reconciler = reconcileEach(services, [onRelease], async (service, turn) => {
    if (!wantsAddress(service)) return;
    const choice = chooseAddress(service, { range, serviceRange, holdersOf });
    const ip = 'ip' in choice ? choice.ip : undefined;
    if ('fault' in choice) events.warning(service, 'SyncLoadBalancerFailed', choice.fault);
    if (addressOf(service) === ip) return;
    const loadBalancer = ip ? { ingress: [{ ip, ipMode: 'VIP' }] } : {};
    await writeStatus(turn, services, service, { ...service.status, loadBalancer });
    if (ip) events.normal(service, 'EnsuredLoadBalancer', `Ensured load balancer at ${ip}`);
  });
  // One at a time, so that each turn sees the addresses that the others gave out.
  return { ...reconciler, concurrency: 1 };
}

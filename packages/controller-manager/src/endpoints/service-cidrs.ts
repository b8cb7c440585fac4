import {
  type Cidr,
  type Condition,
  cidrContains,
  DEFAULT_SERVICE_CIDR,
  ipv4RangesOf,
  isDeleting,
  parseIpv4,
  type Service,
  type ServiceCIDR,
  ServiceCIDRs,
  Services,
  setCondition,
} from '@coracle/api';
import { addFinalizer, onChange, removeFinalizer, type Turn } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { keysOf, reconcileEach, wakeAt, writeStatus } from '../framework/reconciling.ts';

const FINALIZER = 'networking.k8s.io/service-cidr-finalizer';
/** A Service that got its address just before the deletion began has this long to be stored and seen. */
const GRACE_MS = 5000;

type Readiness = Pick<Condition, 'status' | 'reason' | 'message'>;

const READY: Readiness = { status: 'True', reason: '', message: 'Kubernetes Service CIDR is ready' };
const UNUSED: Readiness = { status: 'False', reason: 'NoIPv4Range', message: 'Services get only IPv4 addresses' };
const TERMINATING: Readiness = {
  status: 'False',
  reason: 'Terminating',
  message: 'It gives out no more addresses, and goes once no Service has one that lies in no other ServiceCIDR',
};

function readinessOf(serviceCidr: ServiceCIDR): Readiness {
  if (isDeleting(serviceCidr)) return TERMINATING;
  return ipv4RangesOf(serviceCidr).length > 0 ? READY : UNUSED;
}

/** Whether some Service's address would lie in no range without this one. Others that are going do not count. */
function isNeeded(going: ServiceCIDR, all: readonly ServiceCIDR[], services: readonly Service[]): boolean {
  const own = ipv4RangesOf(going);
  const staying = all.filter((each) => !isDeleting(each)).flatMap(ipv4RangesOf);
  const liesIn = (ranges: Cidr[], address: number) => ranges.some((range) => cidrContains(range, address));
  return services
    .flatMap(({ spec }) => parseIpv4(spec.clusterIP ?? '') ?? [])
    .some((address) => liesIn(own, address) && !liesIn(staying, address));
}

/** Says whether each ServiceCIDR gives out addresses, and puts off its deletion while Services need it. */
export function serviceCidrController({ informers }: Context): Reconciler {
  const [serviceCidrs, services] = [informers.of(ServiceCIDRs), informers.of(Services)];
  const going = () => keysOf(serviceCidrs.list().filter(isDeleting));

  async function release(serviceCidr: ServiceCIDR, turn: Turn): Promise<void> {
    const graceEnds = Date.parse(serviceCidr.metadata.deletionTimestamp ?? '') + GRACE_MS;
    if (Date.now() < graceEnds) return wakeAt(turn, graceEnds);
    if (isNeeded(serviceCidr, serviceCidrs.list(), services.list())) return;
    await removeFinalizer(turn.client, ServiceCIDRs, serviceCidr, FINALIZER);
  }

  const triggers = [onChange(serviceCidrs, going), onChange(services, going)];
  return reconcileEach(serviceCidrs, triggers, async (observed, turn) => {
    // The API server makes its own again, so that one needs no protection. This comes before Ready, which invites use.
    const needsFinalizer = !isDeleting(observed) && observed.metadata.name !== DEFAULT_SERVICE_CIDR;
    const held = needsFinalizer ? await addFinalizer(turn.client, ServiceCIDRs, observed, FINALIZER) : observed;
    const conditions = setCondition(held.status.conditions, { type: 'Ready', ...readinessOf(held) });
    const serviceCidr = await writeStatus(turn, serviceCidrs, held, { conditions });
    if (isDeleting(serviceCidr)) await release(serviceCidr, turn);
  });
}

// No process listens at a Service's address. Every node has rules in its kernel that redirect a connection for that
// address to one of the Service's ready pods, so traffic has no central proxy to pass or to lose. This file keeps those
// rules in line with the Services and EndpointSlices, and tells a Service that it cannot serve.
// Upstream's counterpart is kube-proxy, in pkg/proxy/nftables.
import { objectKey, RULES_EVENTS } from '@coracle/api';
import type { EventRecorder } from '@coracle/client';
import type { ServicePlan } from './plans.ts';
import { noRules } from './service-rules.ts';
import type { NftTable } from './table.ts';
import type { UdpDestination, UdpFlows } from './udp-flows.ts';

/** A refused Service is tried again this often, since the kernel may only have been short of memory. */
export const RETRY_MS = 60_000;

type Flows = Pick<UdpFlows, 'follow' | 'forgetMissed'>;

interface RejectedPlan {
  plan: ServicePlan;
  at: number;
}

export class ServiceProxy {
  readonly #table: NftTable;
  readonly #flows: Flows;
  readonly #events: Pick<EventRecorder, 'normal' | 'warning'>;
  /** By the Service's uid. */
  #refusals = new Map<string, RejectedPlan>();

  constructor(table: NftTable, flows: Flows, events: Pick<EventRecorder, 'normal' | 'warning'>) {
    this.#table = table;
    this.#flows = flows;
    this.#events = events;
  }

  /** Call it one at a time. */
  async sync(plans: readonly ServicePlan[]): Promise<void> {
    const now = Date.now();
    const refusals = new Map<string, RejectedPlan>();
    for (const plan of plans) {
      const earlier = this.#refusals.get(uidOf(plan));
      if (earlier?.plan === plan && now - earlier.at < RETRY_MS) refusals.set(uidOf(plan), earlier);
    }
    const isRefused = (plan: ServicePlan) => refusals.has(uidOf(plan));
    const refused = await this.#table.load(
      plans.map((plan) => (isRefused(plan) ? noRules(plan.rules.clusterIp) : plan.rules)),
    );

    for (const plan of plans.filter((each) => !isRefused(each))) {
      const kernels = refused.get(plan.rules);
      const reason = plan.excess ?? (kernels && `nftables refused its rules: ${kernels}`);
      if (reason) {
        refusals.set(uidOf(plan), { plan, at: now });
        this.#events.warning(plan.service, RULES_EVENTS.failed, `The Service gets no traffic, because ${reason}`);
      } else if (this.#refusals.has(uidOf(plan))) {
        this.#events.normal(plan.service, RULES_EVENTS.loaded, 'The Service gets traffic again');
      }
    }
    this.#refusals = refusals;
    this.#flows.follow(plans.flatMap((plan) => (isRefused(plan) ? [] : plan.ports)));
    if (this.#table.wasReplaced) this.#flows.forgetMissed(plans.flatMap(udpDestinations));
  }
}

function udpDestinations({ service, rules }: ServicePlan): UdpDestination[] {
  return rules.frontends.flatMap(({ address, port }) => {
    const [protocol, number] = port.split(' . ');
    return protocol === 'udp' ? { owner: objectKey(service.metadata), address, port: Number(number) } : [];
  });
}

const uidOf = ({ service }: ServicePlan) => service.metadata.uid;

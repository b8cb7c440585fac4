import type { Placement } from '@coracle/api';
import type { Cluster } from '../cluster/cluster.ts';
import type { Host } from '../cluster/host.ts';
import { OutOfTime } from '../cluster/stopwatch.ts';
import type { Tenant } from '../cluster/tenant.ts';
import type { Candidate } from '../plugins/plugin.ts';
import { type ClaimPlan, planClaims } from '../plugins/volume-binding.ts';
import { type Judge, prepareFilters, type Refusal } from './filter.ts';
import { type Preemption, planPreemption } from './preempt.ts';
import { rank } from './rank.ts';

/** Room held on a node for a pod that has preempted others there. */
export interface Nomination {
  readonly tenant: Tenant;
  readonly nodeName: string;
  /** The uids of the pods that it has asked to leave. Unknown if an earlier scheduler did. */
  readonly victims?: readonly string[];
}

export interface Bind {
  readonly action: 'bind';
  readonly nodeName: string;
  readonly ranking: Placement['ranking'];
  readonly claims: readonly ClaimPlan[];
}

export interface Wait {
  readonly action: 'wait';
  readonly refusals: ReadonlyMap<Host, Refusal>;
  readonly podRefusal?: Refusal;
  /** A plan, or why there is none. */
  readonly preemption?: Preemption | 'forbidden' | 'underWay' | 'noVictims';
}

export interface Circumstances {
  /** By the nominated pod's uid. */
  readonly nominations: ReadonlyMap<string, Nomination>;
  /** Where in the list of nodes the search starts. Varying it gives every node its turn. */
  readonly offset: number;
  /** Of the processor's time. */
  readonly timeLimitMs: number;
}

/** In a large cluster the best of this many suitable nodes is good enough. */
const enoughHosts = 100;

const tooSlow: Refusal = {
  filter: { name: 'TimeLimit', retryOn: [], prepare: () => undefined },
  objections: [{ reason: "the pod's scheduling rules take too long to evaluate" }],
};

/** Where a pod goes, or why it must wait. It does no I/O and leaves the cluster as it found it. */
export function decide(candidate: Candidate, cluster: Cluster, circumstances: Circumstances): Bind | Wait {
  const { nominations, offset, timeLimitMs } = circumstances;
  const { uid, priority } = candidate.tenant;
  const ahead = [...nominations.values()].filter(({ tenant }) => tenant.uid !== uid && tenant.priority >= priority);
  for (const { tenant, nodeName } of ahead) {
    cluster.place({ ...tenant, traits: { ...tenant.traits, presence: 'nominated' } }, nodeName);
  }
  cluster.stopwatch.start(timeLimitMs);
  try {
    return search(candidate, cluster, nominations.get(uid), offset);
  } catch (error) {
    if (!(error instanceof OutOfTime)) throw error;
    return { action: 'wait', refusals: new Map(), podRefusal: tooSlow };
  } finally {
    for (const { tenant } of ahead) cluster.remove(tenant.uid);
  }
}

function search(
  candidate: Candidate,
  cluster: Cluster,
  nomination: Nomination | undefined,
  offset: number,
): Bind | Wait {
  const judge = prepareFilters(candidate, cluster);
  if (typeof judge !== 'function') return { action: 'wait', refusals: new Map(), podRefusal: judge };

  const nominated = nomination && cluster.host(nomination.nodeName);
  const { suitable, refusals } = sift(nominated && !judge(nominated) ? [nominated] : cluster.hosts, judge, offset);
  const ranking = suitable.length > 0 ? rank(candidate, suitable, cluster) : [];
  const best = ranking[0] && cluster.host(ranking[0].node);
  if (best) return { action: 'bind', nodeName: best.name, ranking, claims: planClaims(candidate, best, cluster) };

  if (candidate.pod.spec.preemptionPolicy === 'Never') return { action: 'wait', refusals, preemption: 'forbidden' };
  const hopeful = [...refusals].filter(([, refusal]) => isPreemptible(refusal)).map(([host]) => host);
  if (nominated && hopeful.includes(nominated) && hasVictimsLeft(nomination, nominated)) {
    return { action: 'wait', refusals, preemption: 'underWay' };
  }
  return { action: 'wait', refusals, preemption: planPreemption(candidate, hopeful, cluster) ?? 'noVictims' };
}

function sift(hosts: readonly Host[], judge: Judge, offset: number) {
  const suitable: Host[] = [];
  const refusals = new Map<Host, Refusal>();
  for (let step = 0; step < hosts.length && suitable.length < enoughHosts; step++) {
    const host = hosts[(offset + step) % hosts.length];
    if (!host) continue;
    const refusal = judge(host);
    if (refusal) refusals.set(host, refusal);
    else suitable.push(host);
  }
  return { suitable, refusals };
}

export const isPreemptible = ({ objections }: Refusal): boolean => objections.every((each) => each.isPreemptible);

function hasVictimsLeft({ tenant, victims }: Nomination, host: Host): boolean {
  return [...host.occupancy.tenants].some(({ uid, priority, traits }) =>
    victims ? victims.includes(uid) : priority < tenant.priority && traits.presence === 'leaving',
  );
}

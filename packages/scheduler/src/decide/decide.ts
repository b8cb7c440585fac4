// A node is chosen in two steps. Filters rule out the nodes on which the pod cannot run, and scores rank the rest,
// which keeps what a pod needs apart from what it prefers. If no node is left, pods of lower priority may have to make
// room.
// Upstream: schedulePod in pkg/scheduler/schedule_one.go.
import type { Placement } from '@coracle/api';
import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/node-info.ts';
import type { PodInfo } from '../cluster/pod-info.ts';
import { OutOfTime } from '../cluster/stopwatch.ts';
import type { PendingPod } from '../plugins/plugin.ts';
import { type ClaimPlan, planClaims } from '../plugins/volume-binding.ts';
import { type Refusal, type RunFilters, runPreFilters } from './filter.ts';
import { type Preemption, planPreemption } from './preempt.ts';
import { scoreNodes } from './score.ts';

/** Room held on a node for a pod that has preempted others there. */
export interface Nomination {
  readonly podInfo: PodInfo;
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
  readonly refusals: ReadonlyMap<NodeInfo, Refusal>;
  readonly podRefusal?: Refusal;
  /** A plan, or why there is none. */
  readonly preemption?: Preemption | 'forbidden' | 'underWay' | 'noVictims';
}

export interface DecisionOptions {
  /** By the nominated pod's uid. */
  readonly nominations: ReadonlyMap<string, Nomination>;
  /** Where in the list of nodes the search starts. Varying it gives every node its turn. */
  readonly offset: number;
  /** Of the processor's time. */
  readonly timeLimitMs: number;
}

/** In a large cluster the best of this many feasible nodes is good enough. */
const MAX_FEASIBLE_NODES = 100;

const TOO_SLOW: Refusal = {
  plugin: { name: 'TimeLimit', retryOn: [], preFilter: () => undefined },
  reasons: [{ reason: "the pod's scheduling rules take too long to evaluate" }],
};

/** Where a pod goes, or why it must wait. It does no I/O and leaves the cluster as it found it. */
export function decide(pending: PendingPod, cluster: Cluster, options: DecisionOptions): Bind | Wait {
  const { nominations, offset, timeLimitMs } = options;
  const { uid, priority } = pending.podInfo;
  const ahead = [...nominations.values()].filter(({ podInfo }) => podInfo.uid !== uid && podInfo.priority >= priority);
  for (const { podInfo, nodeName } of ahead) {
    cluster.place({ ...podInfo, traits: { ...podInfo.traits, presence: 'nominated' } }, nodeName);
  }
  cluster.stopwatch.start(timeLimitMs);
  try {
    return search(pending, cluster, nominations.get(uid), offset);
  } catch (error) {
    if (!(error instanceof OutOfTime)) throw error;
    return { action: 'wait', refusals: new Map(), podRefusal: TOO_SLOW };
  } finally {
    for (const { podInfo } of ahead) cluster.remove(podInfo.uid);
  }
}

function search(
  pending: PendingPod,
  cluster: Cluster,
  nomination: Nomination | undefined,
  offset: number,
): Bind | Wait {
  const runFilters = runPreFilters(pending, cluster);
  if (typeof runFilters !== 'function') return { action: 'wait', refusals: new Map(), podRefusal: runFilters };

  const nominated = nomination && cluster.nodeInfo(nomination.nodeName);
  const searched = nominated && !runFilters(nominated) ? [nominated] : cluster.nodeInfos;
  const { feasible, refusals } = findFeasibleNodes(searched, runFilters, offset);
  const ranking = feasible.length > 0 ? scoreNodes(pending, feasible, cluster) : [];
  const best = ranking[0] && cluster.nodeInfo(ranking[0].node);
  if (best) return { action: 'bind', nodeName: best.name, ranking, claims: planClaims(pending, best, cluster) };

  if (pending.pod.spec.preemptionPolicy === 'Never') return { action: 'wait', refusals, preemption: 'forbidden' };
  const hopeful = [...refusals].filter(([, refusal]) => isPreemptible(refusal)).map(([nodeInfo]) => nodeInfo);
  if (nominated && hopeful.includes(nominated) && hasVictimsLeft(nomination, nominated)) {
    return { action: 'wait', refusals, preemption: 'underWay' };
  }
  return { action: 'wait', refusals, preemption: planPreemption(pending, hopeful, cluster) ?? 'noVictims' };
}

function findFeasibleNodes(nodeInfos: readonly NodeInfo[], runFilters: RunFilters, offset: number) {
  const feasible: NodeInfo[] = [];
  const refusals = new Map<NodeInfo, Refusal>();
  for (let step = 0; step < nodeInfos.length && feasible.length < MAX_FEASIBLE_NODES; step++) {
    const nodeInfo = nodeInfos[(offset + step) % nodeInfos.length];
    if (!nodeInfo) continue;
    const refusal = runFilters(nodeInfo);
    if (refusal) refusals.set(nodeInfo, refusal);
    else feasible.push(nodeInfo);
  }
  return { feasible, refusals };
}

export const isPreemptible = ({ reasons }: Refusal): boolean => reasons.every((each) => each.isPreemptible);

function hasVictimsLeft({ podInfo, victims }: Nomination, nodeInfo: NodeInfo): boolean {
  return [...nodeInfo.usage.podInfos].some(({ uid, priority, traits }) =>
    victims ? victims.includes(uid) : priority < podInfo.priority && traits.presence === 'terminating',
  );
}

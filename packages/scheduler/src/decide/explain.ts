import type { Placement, Pod, Verdict } from '@coracle/api';
import { count } from '../cluster/amounts.ts';
import type { ClusterEvent } from '../plugins/plugin.ts';
import { type Bind, isPreemptible, type Wait } from './decide.ts';
import type { Refusal } from './filter.ts';

/** The most nodes that a Placement lists as refused. */
const SAMPLE_SIZE = 20;

/** The message of the PodScheduled condition, in the words that people search for. */
export function describeWait({ refusals, podRefusal, preemption }: Wait, nodeCount: number): string {
  if (nodeCount === 0) return 'no nodes available to schedule pods';
  const available = `0/${nodeCount} nodes are available`;
  if (podRefusal) return `${available}: ${podRefusal.reasons.map(({ reason }) => reason).join(', ')}.`;

  const all = [...refusals.values()];
  const message = `${available}: ${histogram(all.flatMap(({ reasons }) => reasons.map(({ reason }) => reason)))}.`;
  if (preemption === 'forbidden') return `${message} preemption: not eligible due to preemptionPolicy=Never.`;
  if (preemption !== 'noVictims') return message;
  const outcomes = all.map((refusal) =>
    isPreemptible(refusal)
      ? 'No preemption victims found for incoming pod'
      : 'Preemption is not helpful for scheduling',
  );
  return `${message} preemption: ${available}: ${histogram(outcomes)}.`;
}

function histogram(reasons: readonly string[]): string {
  const counts = new Map<string, number>();
  for (const reason of reasons) count(counts, reason, 1);
  const parts = [...counts].map(([reason, nodes]) => `${nodes} ${reason}`).sort();
  return parts.slice(0, SAMPLE_SIZE).join(', ') + (parts.length > SAMPLE_SIZE ? ', and more' : '');
}

/** What could change the minds of the filters that refused. */
export function worthRetryingOn({ refusals, podRefusal }: Wait): Set<ClusterEvent> {
  const plugins = new Set([...refusals.values(), ...(podRefusal ? [podRefusal] : [])].map(({ plugin }) => plugin));
  return new Set(['nodeChanged', ...[...plugins].flatMap((plugin) => plugin.retryOn)]);
}

export function toPlacement({ metadata }: Pod, decision: Bind | Wait, nodeCount: number): Placement {
  const about = { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid, nodeCount };
  if (decision.action === 'bind') return { ...about, ranking: decision.ranking, refused: [] };
  const podVerdict = decision.podRefusal && toVerdicts(decision.podRefusal)[0];
  return { ...about, ranking: [], refused: sample(decision), podVerdict };
}

function toVerdicts({ plugin, reasons }: Refusal): Verdict[] {
  return reasons.map(({ reason, figures }) => ({ plugin: plugin.name, reason, figures }));
}

/** Reasons take turns, so that a rare one is not crowded out. */
function sample({ refusals }: Wait): Placement['refused'] {
  const seen = new Map<string | undefined, number>();
  const turns = [...refusals].map(([nodeInfo, refusal]) => {
    const reason = refusal.reasons[0]?.reason;
    count(seen, reason, 1);
    return { node: nodeInfo.name, refusal, turn: seen.get(reason) ?? 0 };
  });
  return turns
    .filter(({ turn }) => turn <= SAMPLE_SIZE)
    .sort((a, b) => a.turn - b.turn)
    .slice(0, SAMPLE_SIZE)
    .sort((a, b) => a.node.localeCompare(b.node, 'en', { numeric: true }))
    .map(({ node, refusal }) => ({ node, verdicts: toVerdicts(refusal) }));
}

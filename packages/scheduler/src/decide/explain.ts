import type { Placement, Pod, Verdict } from '@coracle/api';
import { count } from '../cluster/amounts.ts';
import type { Happening } from '../plugins/plugin.ts';
import { type Bind, isPreemptible, type Wait } from './decide.ts';
import type { Refusal } from './filter.ts';

/** The most nodes that a Placement lists as refused. */
const sampleSize = 20;

/** The message of the PodScheduled condition, in the words that people search for. */
export function describeWait({ refusals, podRefusal, preemption }: Wait, nodeCount: number): string {
  if (nodeCount === 0) return 'no nodes available to schedule pods';
  const available = `0/${nodeCount} nodes are available`;
  if (podRefusal) return `${available}: ${podRefusal.objections.map(({ reason }) => reason).join(', ')}.`;

  const all = [...refusals.values()];
  const message = `${available}: ${histogram(all.flatMap(({ objections }) => objections.map(({ reason }) => reason)))}.`;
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
  return parts.slice(0, sampleSize).join(', ') + (parts.length > sampleSize ? ', and more' : '');
}

/** What could change the minds of the filters that refused. */
export function worthRetryingOn({ refusals, podRefusal }: Wait): Set<Happening> {
  const filters = new Set([...refusals.values(), ...(podRefusal ? [podRefusal] : [])].map(({ filter }) => filter));
  return new Set(['nodeChanged', ...[...filters].flatMap((filter) => filter.retryOn)]);
}

export function toPlacement({ metadata }: Pod, decision: Bind | Wait, nodeCount: number): Placement {
  const about = { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid, nodeCount };
  if (decision.action === 'bind') return { ...about, ranking: decision.ranking, refused: [] };
  const podVerdict = decision.podRefusal && toVerdicts(decision.podRefusal)[0];
  return { ...about, ranking: [], refused: sample(decision), podVerdict };
}

function toVerdicts({ filter, objections }: Refusal): Verdict[] {
  return objections.map(({ reason, figures }) => ({ plugin: filter.name, reason, figures }));
}

/** Reasons take turns, so that a rare one is not crowded out. */
function sample({ refusals }: Wait): Placement['refused'] {
  const seen = new Map<string | undefined, number>();
  const turns = [...refusals].map(([host, refusal]) => {
    const reason = refusal.objections[0]?.reason;
    count(seen, reason, 1);
    return { node: host.name, refusal, turn: seen.get(reason) ?? 0 };
  });
  return turns
    .filter(({ turn }) => turn <= sampleSize)
    .sort((a, b) => a.turn - b.turn)
    .slice(0, sampleSize)
    .sort((a, b) => a.node.localeCompare(b.node, 'en', { numeric: true }))
    .map(({ node, refusal }) => ({ node, verdicts: toVerdicts(refusal) }));
}

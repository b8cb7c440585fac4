import { setImmediate } from 'node:timers/promises';
import {
  type DaemonSet,
  DaemonSets,
  equalJson,
  matchesSelector,
  type Node,
  Nodes,
  objectKey,
  Pods,
} from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from '../../framework/context.ts';
import { keysOf, reconcileEach, wakeAt, writeStatus } from '../../framework/reconciling.ts';
import { nextMoment } from '../../framework/time.ts';
import { historyKeeper } from '../pods/history.ts';
import { ownership } from '../pods/ownership.ts';
import { podWriter } from '../pods/pod-writer.ts';
import { nextAvailability, removableAt } from '../pods/pods.ts';
import { REVISION_HASH } from '../pods/revisions.ts';
import { daemonPod, type Eligibility, eligibility, targetNode } from './eligibility.ts';
import { daemonSetStatus, daemonsByNode, planDaemons } from './plan.ts';

const eligibilityFacts = (node: Node | undefined) => [node?.metadata.labels, node?.spec.taints];

const SLICE_MS = 20;

/** A huge affinity takes long on many nodes, so the other controllers get their turns in between. */
async function eligibilityOf(nodes: readonly Node[], set: DaemonSet): Promise<Map<string, Eligibility>> {
  const eligibilities = new Map<string, Eligibility>();
  let sliceEnd = performance.now() + SLICE_MS;
  for (const node of nodes) {
    eligibilities.set(node.metadata.name, eligibility(set, node));
    if (performance.now() < sliceEnd) continue;
    await setImmediate();
    sliceEnd = performance.now() + SLICE_MS;
  }
  return eligibilities;
}

export function daemonSetController(context: Context): Reconciler {
  const { informers, events } = context;
  const [sets, nodes] = [informers.of(DaemonSets), informers.of(Nodes)];
  const history = historyKeeper(context, sets);
  const daemons = ownership(sets, informers.of(Pods), (set, pod) =>
    matchesSelector(set.spec.selector, pod.metadata.labels),
  );
  const onNode = onChange(nodes, ({ type, object, previous }) =>
    type === 'modified' && equalJson(eligibilityFacts(object), eligibilityFacts(previous)) ? [] : keysOf(sets.list()),
  );

  return reconcileEach(sets, [...daemons.triggers, ...history.triggers, onNode], async (set, turn) => {
    const pods = await daemons.claim(set, turn.client);
    const revisions = pods && (await history.record(set, pods, turn));
    if (!pods || !revisions) return;
    const { labels, name } = revisions.latest.metadata;
    const hash = labels?.[REVISION_HASH] ?? name.slice(name.lastIndexOf('-') + 1);
    const byNode = daemonsByNode(await eligibilityOf(nodes.list(), set), pods);
    const now = Date.now();
    const plan = planDaemons(set, byNode, hash, now);
    wakeAt(
      turn,
      nextMoment([nextAvailability(pods, set.spec.minReadySeconds, now), ...plan.remove.map(removableAt)], now),
    );

    await writeStatus(turn, sets, set, daemonSetStatus(set, byNode, hash, now));
    const writer = podWriter(turn.client, events, set);
    const removable = plan.remove.filter((pod) => removableAt(pod) <= now);
    for (const pod of removable.filter(({ status }) => status.phase === 'Failed')) {
      events.warning(
        set,
        'FailedDaemonPod',
        `Found failed daemon pod ${objectKey(pod.metadata)} on node ${targetNode(pod)}, will try to kill it`,
      );
    }
    await writer.delete(removable);
    await writer.create(plan.create.map((node) => daemonPod(set, node, hash)));
  });
}

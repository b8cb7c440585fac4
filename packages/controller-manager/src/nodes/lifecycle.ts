// A node that has died cannot say so. This controller goes by its silence: when the node's Lease is not renewed in
// time, its readiness becomes Unknown, its pods leave their Services, and it is tainted. The scheduler and eviction.ts
// then need to understand only taints, and not each way in which a node can fail.
// Upstream: pkg/controller/nodelifecycle.
import {
  equalJson,
  findCondition,
  isPodReady,
  isSimulatedAway,
  type Lease,
  Leases,
  type Node,
  Nodes,
  Pods,
  setCondition,
} from '@coracle/api';
import { type Change, onChange, type Turn } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { keysOf, reconcileWoken, writeStatus } from '../framework/reconciling.ts';
import { slowStart } from '../workloads/pods/slow-start.ts';
import { podsByNode } from './pods-by-node.ts';
import { isEvicting, mayEvictFrom, readiness, unknownConditions } from './silence.ts';
import { conditionTaints } from './taints.ts';

const LEASE_NAMESPACE = 'kube-node-lease';
const STARTUP_GRACE_MS = 60_000;
/** The last share of a node's grace period, which begins only once the API server has answered. */
const LAST_CHANCE = 0.1;

const isFailing = (node: Node) => (readiness(node) ?? 'True') !== 'True';
const heartbeat = (node: Node | undefined) => findCondition(node?.status.conditions, 'Ready')?.lastHeartbeatTime;

/** Notices nodes that fall silent, and mirrors each node's conditions as taints. */
export function nodeLifecycleController(context: Context): Reconciler {
  const {
    informers,
    events,
    settings: { nodeMonitorGracePeriod: grace },
  } = context;
  const [nodes, leases, pods] = [informers.of(Nodes), informers.of(Leases), informers.of(Pods)];
  const podsOn = context.shared(podsByNode);
  const failing = nodes.index((node) => (isFailing(node) ? [''] : []));
  const awaitingWitness = nodes.index((node) => (isFailing(node) && !isEvicting(node) ? [''] : []));
  /** By this process's own clock, so that a node's wrong one does not matter. A restart gives every node a new grace period. */
  const heard = new Map<string, number>();
  /** When the API server first confirmed a node's silence, and since when it had been silent. */
  const suspected = new Map<string, { at: number; silentSince: number }>();
  // A simulated node that is told to go away spares a test the grace period.
  const heardAt = (node: Node) =>
    isSimulatedAway(node) ? -Infinity : (heard.get(node.metadata.name) ?? performance.now());

  function onNode({ type, object, previous }: Change<Node>): string[] {
    const { name } = object.metadata;
    if (type === 'deleted') {
      heard.delete(name);
      suspected.delete(name);
    } else if (
      !previous ||
      isSimulatedAway(previous) ||
      (heartbeat(object) !== heartbeat(previous) && readiness(object) !== 'Unknown')
    )
      heard.set(name, performance.now());
    return type === 'deleted' || readiness(object) !== readiness(previous) ? [name, ...keysOf(failing(''))] : [name];
  }

  function onLease({ type, object: { metadata, spec }, previous }: Change<Lease>): string[] {
    if (type === 'deleted' || metadata.namespace !== LEASE_NAMESPACE || !nodes.get(metadata.name)) return [];
    if (spec.renewTime !== previous?.spec.renewTime) heard.set(metadata.name, performance.now());
    return keysOf(awaitingWitness(''));
  }

  /** A watch that lags, or an API server that is away, is no silence of the node's. */
  async function isReallySilent({ client }: Turn, { metadata: { name } }: Node): Promise<boolean> {
    const lease = { namespace: LEASE_NAMESPACE, name };
    const seen = leases.get(lease)?.spec.renewTime;
    let isSilent = false;
    try {
      isSilent = (await client.find(Leases, lease, { timeoutMs: 5000 }))?.spec.renewTime === seen;
    } finally {
      if (!isSilent) heard.set(name, performance.now());
    }
    return isSilent;
  }

  /** How much longer to wait for the node. An API server that has only just come back has given it no time to renew. */
  async function patienceWith(turn: Turn, node: Node): Promise<number> {
    const { name } = node.metadata;
    const silentSince = heardAt(node);
    const left = silentSince + (readiness(node) ? grace : Math.max(grace, STARTUP_GRACE_MS)) - performance.now();
    if (readiness(node) === 'Unknown' || isSimulatedAway(node)) return left;

    const lastChance = grace * LAST_CHANCE;
    if (left > lastChance) return left - lastChance;
    const suspicion = suspected.get(name);
    if (suspicion?.silentSince === silentSince) return suspicion.at + lastChance - performance.now();
    if (await isReallySilent(turn, node)) suspected.set(name, { at: performance.now(), silentSince });
    return lastChance;
  }

  async function updateTaints({ client }: Turn, node: Node): Promise<void> {
    const mayEvict = isFailing(node) && mayEvictFrom(node, nodes.list(), heardAt, grace);
    const taints = conditionTaints(node, mayEvict, Date.now());
    if (equalJson(taints, node.spec.taints ?? [])) return;
    const { resourceVersion } = node.metadata;
    await client.patch(Nodes, node.metadata, {
      metadata: { resourceVersion },
      spec: { taints: taints.length > 0 ? taints : null },
    });
  }

  /** Takes the node's pods out of their Services. */
  function markPodsUnready(turn: Turn, node: Node): Promise<void> {
    return slowStart(podsOn(node.metadata.name).filter(isPodReady), async (pod) => {
      const conditions = setCondition(pod.status.conditions, { type: 'Ready', status: 'False' });
      await writeStatus(turn, pods, pod, { ...pod.status, conditions });
      events.warning(pod, 'NodeNotReady', 'Node is not ready');
    });
  }

  const onReadyPod = onChange(
    pods,
    ({
      object: {
        spec: { nodeName = '' },
      },
    }) => (readiness(nodes.get(nodeName)) === 'Unknown' ? [nodeName] : []),
  );

  return reconcileWoken(nodes, [onChange(nodes, onNode), onChange(leases, onLease), onReadyPod], async (node, turn) => {
    const patience = await patienceWith(turn, node);
    if (patience <= 0 && readiness(node) !== 'Unknown') {
      if (!(await isReallySilent(turn, node))) return turn.requeueAfter(0);
      await writeStatus(turn, nodes, node, { ...node.status, conditions: unknownConditions(node, Date.now()) });
      return events.normal(node, 'NodeNotReady', `Node ${node.metadata.name} status is now: NodeNotReady`);
    }
    if (patience > 0) turn.requeueAfter(patience);
    await updateTaints(turn, node);
    if (patience <= 0) await markPodsUnready(turn, node);
  });
}

// The facts that no list holds, and that cost a request each. All are asked for with the reader's own rights.
import {
  ApiError,
  controllerOf,
  findCondition,
  Ingresses,
  isDeleting,
  isNodeReady,
  type KubeObject,
  type Placement,
  type Pod,
  Secrets,
} from '@coracle/api';
import { type Client, Semaphore } from '@coracle/client';
import { is, travels } from '../subject.ts';
import { type Facts, groupBy, servicesBefore } from './facts.ts';
import { awaitHeartbeat } from './heartbeat.ts';
import { fetchAllRefusals, fetchPlacement } from './journal.ts';
import { fetchSockets, type Sockets } from './sockets.ts';

/** An object in question, with the pods on which its health depends. */
export interface Focus {
  object: KubeObject;
  pods: readonly Pod[];
}

const MAX_PODS_PER_OBJECT = 10;
const MAX_PODS = 200;
const MAX_PLACEMENTS = 20;
/** Shared by all callers, so that a look at many namespaces does not flood the nodes. */
const seats = new Semaphore(16);

async function inTurn<Item, Result>(ask: (item: Item) => Promise<Result>, item: Item): Promise<Result> {
  const leave = await seats.take();
  return ask(item).finally(leave);
}

export async function lookCloser(client: Client, focus: readonly Focus[], facts: Facts): Promise<Facts> {
  const objects = focus.map(({ object }) => object);
  const mayHaveOperator = objects.some((object) => !travels(object) || isDeleting(object));
  const [sockets, placements, tlsSecrets, refusals] = await Promise.all([
    askNodes(client, focus, facts),
    askScheduler(client, focus),
    findTlsSecrets(client, objects),
    facts.refusals ?? (mayHaveOperator ? fetchAllRefusals(client) : undefined),
  ]);

  const nodesWhere = (test: (seen: Sockets) => boolean) =>
    new Set([...sockets].filter(([, seen]) => test(seen)).map(([pod]) => pod.spec.nodeName ?? ''));
  const answered = nodesWhere((seen) => 'sockets' in seen);
  const unreachable = nodesWhere((seen) => 'notChecked' in seen && seen.isUnreachable === true);
  const silences = new Map(facts.silences);
  for (const name of answered) silences.delete(name);
  await Promise.all(
    [...unreachable].map(async (name) => {
      const lease = facts.nodeLeases.get(name);
      if (lease && !answered.has(name)) silences.set(name, (await awaitHeartbeat(client, lease)).silenceMs);
    }),
  );
  const byUid = new Map([...sockets].map(([pod, seen]) => [pod.metadata.uid, seen]));
  return { ...facts, sockets: byUid, placements, tlsSecrets, refusals, silences };
}

async function askNodes(client: Client, focus: readonly Focus[], facts: Facts): Promise<Map<Pod, Sockets>> {
  const isAskable = ({ spec: { nodeName = '' }, status }: Pod) => {
    const node = facts.nodes?.get(nodeName);
    return status.phase === 'Running' && (!node || isNodeReady(node));
  };
  const samples = focus.map(({ pods }) => {
    const running = pods.filter(isAskable);
    const byNode = groupBy(running, ({ spec }) => spec.nodeName);
    // Where no Service sends traffic, one pod is enough to show that its node lives.
    if (servicesBefore(running, facts).length === 0) return [...byNode.values()].flatMap((same) => same.slice(0, 1));
    const byOwner = groupBy(takeTurns([...byNode.values()]), (pod) => controllerOf(pod)?.uid);
    return takeTurns([...byOwner.values()]);
  });
  const pods = [...new Set(takeTurns(samples.map((each) => each.slice(0, MAX_PODS_PER_OBJECT))))].slice(0, MAX_PODS);

  // A dead node takes seconds to fail, which it need not do for each of its pods.
  const failures = new Map<string | undefined, Sockets>();
  const ask = async (pod: Pod): Promise<[Pod, Sockets]> => {
    const seen = failures.get(pod.spec.nodeName) ?? (await fetchSockets(client, pod));
    if ('notChecked' in seen && seen.isUnreachable) failures.set(pod.spec.nodeName, seen);
    return [pod, seen];
  };
  return new Map(await Promise.all(pods.map((pod) => inTurn(ask, pod))));
}

/** The first of each group, then the second of each, and so on. */
function takeTurns<T>(groups: readonly (readonly T[])[]): T[] {
  return groups
    .flatMap((group) => group.map((item, turn) => ({ item, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ item }) => item);
}

async function askScheduler(client: Client, focus: readonly Focus[]): Promise<Map<string, Placement>> {
  const pending = focus.flatMap(({ pods }) => pods).filter((pod) => !pod.spec.nodeName);
  const alike = groupBy(pending, (pod) =>
    [controllerOf(pod)?.uid ?? pod.metadata.uid, findCondition(pod.status.conditions, 'PodScheduled')?.message].join(),
  );
  const placements = new Map<string, Placement>();
  for (const pods of [...alike.values()].slice(0, MAX_PLACEMENTS)) {
    const placement = pods[0] && (await fetchPlacement(client, pods[0]));
    if (placement) for (const pod of pods) placements.set(pod.metadata.uid, placement);
  }
  return placements;
}

/** Only their metadata is fetched. One that the reader may not list is left out. */
async function findTlsSecrets(client: Client, objects: readonly KubeObject[]): Promise<Facts['tlsSecrets']> {
  const ingresses = objects.filter((object) => is(Ingresses, object));
  const names = new Set(ingresses.flatMap(({ spec }) => spec.tls?.flatMap(({ secretName }) => secretName || []) ?? []));
  const namespace = ingresses[0]?.metadata.namespace;
  const found = new Map<string, KubeObject | 'missing'>();
  const find = async (name: string) => {
    try {
      const options = { namespace, fieldSelector: `metadata.name=${name}`, metadataOnly: true };
      found.set(name, (await client.list(Secrets, options)).items[0] ?? 'missing');
    } catch (error) {
      if (!(error instanceof ApiError) || ![400, 403].includes(error.code)) throw error;
    }
  };
  await Promise.all([...names].map((name) => inTurn(find, name)));
  return found;
}

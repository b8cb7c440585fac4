import {
  ApiError,
  controllerOf,
  DaemonSets,
  Deployments,
  type EndpointSlice,
  EndpointSlices,
  type Event,
  Events,
  Jobs,
  type KubeObject,
  type Lease,
  Leases,
  type Node,
  Nodes,
  type PersistentVolumeClaim,
  PersistentVolumeClaims,
  type Placement,
  type Pod,
  Pods,
  ReplicaSets,
  type Resource,
  type Service,
  Services,
  StatefulSets,
} from '@coracle/api';
import { is, qualifiedName } from '../subject.ts';
import type { Source } from './source.ts';

/** What surrounds an object, read once so that diagnosing is a pure function. A list is absent if it was refused. */
export interface Facts {
  readonly now: number;
  readonly pods?: readonly Pod[];
  readonly services?: readonly Service[];
  readonly slices?: readonly EndpointSlice[];
  readonly claims?: readonly PersistentVolumeClaim[];
  readonly nodes?: ReadonlyMap<string, Node>;
  /** Those of kube-system. */
  readonly leases?: readonly Lease[];
  /** Deployments, StatefulSets and DaemonSets. */
  readonly workloads: readonly KubeObject[];
  /** The workloads and pods that an object controls. */
  childrenOf(owner: KubeObject): readonly KubeObject[];
  /** The latest first. */
  eventsOf(object: KubeObject): readonly Event[];
  /** By the pod's uid. */
  readonly placements: ReadonlyMap<string, Placement>;
  readonly unseen: readonly string[];
}

export const timeOf = (event: Event): number =>
  Date.parse(
    event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp,
  );

export async function gatherFacts(source: Source, namespace: string): Promise<Facts> {
  const refused = new Map<string, string[]>();
  async function list<T extends KubeObject>(resource: Resource<T>, where = namespace) {
    try {
      return await source.list(resource, where);
    } catch (error) {
      if (!(error instanceof ApiError) || ![403, 404].includes(error.code)) throw error;
      const why = error.code === 403 ? 'you may not list them' : 'the cluster does not serve them';
      refused.set(why, [...(refused.get(why) ?? []), qualifiedName(resource)]);
      return undefined;
    }
  }
  const listAll = async (resources: Resource[]) =>
    (await Promise.all(resources.map((resource) => list(resource)))).flatMap((objects) => objects ?? []);

  const [pods, services, slices, claims, events, nodes, leases, workloads, sets, jobs] = await Promise.all([
    list(Pods),
    list(Services),
    list(EndpointSlices),
    list(PersistentVolumeClaims),
    list(Events),
    list(Nodes, ''),
    list(Leases, 'kube-system'),
    listAll([Deployments, StatefulSets, DaemonSets]),
    list(ReplicaSets),
    listAll([Jobs]),
  ]);
  const children = groupBy(
    [...workloads, ...(sets ?? []), ...jobs, ...(pods ?? [])],
    (object) => controllerOf(object)?.uid,
  );
  const ownPods = (deployment: KubeObject) => pods?.filter((pod) => isMadeFor(pod, deployment)) ?? [];
  const eventsByUid = groupBy(events ?? [], (event) => event.involvedObject.uid);
  const latestFirst = (a: Event, b: Event) => timeOf(b) - timeOf(a) || b.metadata.name.localeCompare(a.metadata.name);
  return {
    now: Date.now(),
    pods,
    services,
    slices,
    claims,
    nodes: nodes && new Map(nodes.map((node) => [node.metadata.name, node])),
    leases,
    workloads,
    childrenOf: (owner) =>
      !sets && is(Deployments, owner) ? ownPods(owner) : (children.get(owner.metadata.uid) ?? []),
    eventsOf: (object) => eventsByUid.get(object.metadata.uid)?.sort(latestFirst) ?? [],
    placements: new Map(),
    unseen: [...refused].map(([why, names]) => `${names.sort().join(', ')}: ${why}`),
  };
}

/** For a reader who may not see the ReplicaSet between the two, whose name is the Deployment's and the hash. */
const isMadeFor = (pod: Pod, { metadata }: KubeObject) =>
  controllerOf(pod)?.name === `${metadata.name}-${pod.metadata.labels?.['pod-template-hash']}`;

/** The pods that an object is, or controls through any number of others. */
export function podsOf(object: KubeObject, facts: Facts, depth = 0): Pod[] {
  if (is(Pods, object)) return [object];
  // Owner references can be made to form a loop.
  return depth > 3 ? [] : facts.childrenOf(object).flatMap((child) => podsOf(child, facts, depth + 1));
}

export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

export const ageOf = ({ metadata }: KubeObject, { now }: Facts): number => now - Date.parse(metadata.creationTimestamp);

/** Unknown if the Leases cannot be read. */
export function isLeaseHeld(name: string, { leases, now }: Facts): boolean | undefined {
  if (!leases) return undefined;
  const {
    holderIdentity,
    renewTime = '',
    leaseDurationSeconds = 0,
  } = leases.find((each) => each.metadata.name === name)?.spec ?? {};
  return Boolean(holderIdentity) && Date.parse(renewTime) + leaseDurationSeconds * 1000 > now;
}

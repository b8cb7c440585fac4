import {
  ApiError,
  ControllerRevisions,
  controllerOf,
  DaemonSets,
  Deployments,
  type EndpointSlice,
  EndpointSlices,
  type Event,
  Events,
  findCondition,
  INGRESS_PROXY,
  type Ingress,
  type IngressClass,
  IngressClasses,
  Ingresses,
  isPodActive,
  Jobs,
  type KubeObject,
  type Labels,
  type Lease,
  Leases,
  matchesLabels,
  NetworkPolicies,
  type NetworkPolicy,
  type Node,
  Nodes,
  type PersistentVolumeClaim,
  PersistentVolumeClaims,
  type Placement,
  type Pod,
  Pods,
  type PodTemplateSpec,
  type RefusedRequest,
  ReplicaSets,
  type Resource,
  SERVICE_NAME_LABEL,
  type Service,
  Services,
  StatefulSets,
} from '@coracle/api';
import { is, qualifiedName } from '../subject.ts';
import { NODE_LEASES, overdueSilenceMs } from './heartbeat.ts';
import type { Sockets } from './sockets.ts';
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
  /** By the node's name. */
  readonly nodeLeases: ReadonlyMap<string, Lease>;
  /** For the nodes whose heartbeat is overdue, the milliseconds since the last. */
  readonly silences: ReadonlyMap<string, number | undefined>;
  readonly policies: readonly NetworkPolicy[];
  /** Of all namespaces, if the reader may see that, since they compete for hosts. */
  readonly ingresses: readonly Ingress[];
  readonly ingressClasses?: readonly IngressClass[];
  /** Whether Coracle's own proxy for Ingresses has a ready endpoint. */
  readonly isProxyReady?: boolean;
  /** Deployments, StatefulSets and DaemonSets. */
  readonly workloads: readonly KubeObject[];
  /** The workloads and pods that an object controls. */
  childrenOf(owner: KubeObject): readonly KubeObject[];
  /** The latest first. */
  eventsOf(object: KubeObject): readonly Event[];
  /** The workload that controls it. */
  ownerOf(object: KubeObject): KubeObject | undefined;
  revisionsOf(workload: KubeObject): readonly KubeObject[];
  slicesOf(service: Service): readonly EndpointSlice[];
  podsLabelled(key: string, value: string): readonly Pod[];
  /** Those whose selector starts with this pair. */
  servicesSelecting(key: string, value: string): readonly Service[];
  wasListed(resource: Resource): boolean;
  readonly unseen: readonly string[];

  // The rest is empty until `lookCloser` has asked for it.
  /** By the pod's uid. */
  readonly placements: ReadonlyMap<string, Placement>;
  /** By the pod's uid. */
  readonly sockets: ReadonlyMap<string, Sockets>;
  /** The metadata of those that Ingresses name, by name. */
  readonly tlsSecrets: ReadonlyMap<string, KubeObject | 'missing'>;
  /** Of all namespaces. */
  readonly refusals?: readonly RefusedRequest[];
}

export const timeOf = (event: Event): number =>
  Date.parse(
    event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp,
  );

export async function gatherFacts(source: Source, namespace: string): Promise<Facts> {
  // A Lease's age is counted up to here, so that a slow answer does not make it look overdue.
  const asked = Date.now();
  const refused = new Map<string, Set<string>>();
  async function list<T extends KubeObject>(resource: Resource<T>, where = namespace, { isNeeded = true } = {}) {
    try {
      return await source.list(resource, where);
    } catch (error) {
      if (!(error instanceof ApiError) || ![403, 404].includes(error.code)) throw error;
      const why = error.code === 403 ? 'you may not list them' : 'the cluster does not serve them';
      if (isNeeded) refused.set(why, (refused.get(why) ?? new Set()).add(qualifiedName(resource)));
      return undefined;
    }
  }
  const extra = <T extends KubeObject>(resource: Resource<T>, where = namespace) =>
    list(resource, where, { isNeeded: false });
  const listAll = async (resources: Resource[]) =>
    (await Promise.all(resources.map((resource) => list(resource)))).flatMap((objects) => objects ?? []);

  const [
    pods,
    services,
    slices,
    claims,
    events,
    nodes,
    leases,
    workloads,
    sets,
    jobs,
    heartbeats,
    policies,
    ownIngresses,
  ] = await Promise.all([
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
    list(Leases, NODE_LEASES),
    extra(NetworkPolicies),
    extra(Ingresses),
  ]);
  const [revisions, ingresses, ingressClasses, systemSlices] = await Promise.all([
    workloads.some((workload) => !is(Deployments, workload)) ? extra(ControllerRevisions) : undefined,
    ownIngresses?.length ? extra(Ingresses, '') : undefined,
    ownIngresses?.length ? extra(IngressClasses, '') : undefined,
    ownIngresses?.length ? extra(EndpointSlices, INGRESS_PROXY.namespace) : undefined,
  ]);
  const now = Date.now();
  const owners = new Map([...workloads, ...(sets ?? []), ...jobs].map((each) => [each.metadata.uid, each]));
  const revisionsByOwner = groupBy(revisions ?? [], (revision) => controllerOf(revision)?.uid);
  const slicesByService = groupBy(slices ?? [], ({ metadata }) => metadata.labels?.[SERVICE_NAME_LABEL]);
  const labels = (pods ?? []).flatMap((pod) =>
    Object.entries(pod.metadata.labels ?? {}).map((pair) => ({ pod, pair })),
  );
  const podsByLabel = groupBy(labels, ({ pair }) => pair.join('='));
  const servicesByLabel = groupBy(services ?? [], ({ spec }) => Object.entries(spec.selector ?? {})[0]?.join('='));
  const nodeLeases = new Map(heartbeats?.map((lease) => [lease.metadata.name, lease]));
  const children = groupBy(
    [...workloads, ...(sets ?? []), ...jobs, ...(pods ?? [])],
    (object) => controllerOf(object)?.uid,
  );
  const ownPods = (deployment: KubeObject) => pods?.filter((pod) => isMadeFor(pod, deployment)) ?? [];
  const eventsByUid = groupBy(events ?? [], (event) => event.involvedObject.uid);
  const latestFirst = (a: Event, b: Event) => timeOf(b) - timeOf(a) || b.metadata.name.localeCompare(a.metadata.name);
  return {
    now,
    pods,
    services,
    slices,
    claims,
    nodes: nodes && new Map(nodes.map((node) => [node.metadata.name, node])),
    leases,
    nodeLeases,
    silences: new Map([...nodeLeases].map(([name, lease]) => [name, overdueSilenceMs(lease, asked)])),
    policies: policies ?? [],
    ingresses: ingresses ?? ownIngresses ?? [],
    ingressClasses,
    isProxyReady: systemSlices
      ?.filter(({ metadata }) => metadata.labels?.[SERVICE_NAME_LABEL] === INGRESS_PROXY.name)
      .some(({ endpoints }) => endpoints?.some(({ conditions }) => conditions?.ready !== false)),
    workloads,
    childrenOf: (owner) =>
      !sets && is(Deployments, owner) ? ownPods(owner) : (children.get(owner.metadata.uid) ?? []),
    eventsOf: (object) => eventsByUid.get(object.metadata.uid)?.sort(latestFirst) ?? [],
    ownerOf: (object) => owners.get(controllerOf(object)?.uid ?? ''),
    revisionsOf: ({ metadata }) => revisionsByOwner.get(metadata.uid) ?? [],
    slicesOf: ({ metadata }) => slicesByService.get(metadata.name) ?? [],
    podsLabelled: (key, value) => podsByLabel.get(`${key}=${value}`)?.map(({ pod }) => pod) ?? [],
    servicesSelecting: (key, value) => servicesByLabel.get(`${key}=${value}`) ?? [],
    wasListed: (resource) => ![...refused.values()].some((names) => names.has(qualifiedName(resource))),
    placements: new Map(),
    sockets: new Map(),
    tlsSecrets: new Map(),
    unseen: [...refused].map(([why, names]) => `${[...names].sort().join(', ')}: ${why}`),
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

/** The workload that a user wrote: for a Deployment's pod, the Deployment. */
export function topOwnerOf(object: KubeObject, facts: Facts, depth = 0): KubeObject {
  const owner = depth > 3 ? undefined : facts.ownerOf(object);
  return owner ? topOwnerOf(owner, facts, depth + 1) : object;
}

export function templateOf(workload: KubeObject): PodTemplateSpec | undefined {
  const hasTemplate = is(Deployments, workload) || is(StatefulSets, workload) || is(DaemonSets, workload);
  return hasTemplate ? workload.spec.template : undefined;
}

export const hasSelector = ({ spec }: Service): boolean =>
  spec.type !== 'ExternalName' && Object.keys(spec.selector ?? {}).length > 0;

export const selects = (service: Service, labels: Labels | undefined): boolean =>
  matchesLabels(service.spec.selector, labels) && hasSelector(service);

export function podsBehind(service: Service, facts: Facts): Pod[] {
  const [first] = Object.entries(service.spec.selector ?? {});
  const candidates = first ? facts.podsLabelled(...first) : [];
  return candidates.filter((pod) => isPodActive(pod) && selects(service, pod.metadata.labels));
}

export function servicesBefore(pods: readonly Pod[], facts: Facts): Service[] {
  const services = pods.flatMap(({ metadata: { labels = {} } }) =>
    Object.entries(labels)
      .flatMap((pair) => facts.servicesSelecting(...pair))
      .filter((service) => selects(service, labels)),
  );
  return [...new Set(services)].sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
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

/** Unknown if the Leases cannot be read, or if there is none but the component has been at work. */
export function isLeaseHeld(name: string, facts: Facts): boolean | undefined {
  const lease = facts.leases?.find((each) => each.metadata.name === name);
  // One that runs without leader election has no Lease.
  if (!lease) return facts.leases && !hasLeftTraces(name, facts) ? false : undefined;
  const { holderIdentity, renewTime = '', leaseDurationSeconds = 0 } = lease.spec;
  return Boolean(holderIdentity) && Date.parse(renewTime) + leaseDurationSeconds * 1000 > facts.now;
}

function hasLeftTraces(name: string, { pods = [], slices = [], workloads, childrenOf }: Facts): boolean {
  if (name === 'kube-scheduler') return pods.some(({ status }) => findCondition(status.conditions, 'PodScheduled'));
  if (name !== 'kube-controller-manager') return false;
  return slices.some((slice) => controllerOf(slice)) || workloads.some((each) => childrenOf(each).length > 0);
}

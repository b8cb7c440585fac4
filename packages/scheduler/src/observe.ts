import {
  type Container,
  equalJson,
  isDeleting,
  Namespaces,
  type Node,
  Nodes,
  PersistentVolumeClaims,
  PersistentVolumes,
  type Pod,
  PodDisruptionBudgets,
  Pods,
  StorageClasses,
  specAsCounted,
} from '@coracle/api';
import { type Change, type Environment, Informer } from '@coracle/client';
import { sameAmounts } from './cluster/amounts.ts';
import { Cluster } from './cluster/cluster.ts';
import { toPodInfo } from './cluster/pod-info.ts';
import type { Nomination } from './decide/decide.ts';
import type { PodQueue } from './queue.ts';

/** All that the scheduler knows. A restart rebuilds it from the API server. */
export interface State {
  readonly cluster: Cluster;
  readonly queue: PodQueue;
  /** By the nominated pod's uid. */
  readonly nominations: Map<string, Nomination>;
}

/** Keeps the state up to date from now on, and resolves once it is complete. */
export async function observe(environment: Environment, schedulerName: string, queue: PodQueue): Promise<State> {
  const { client, informers, signal, log } = environment;
  const namespaces = informers.of(Namespaces);
  const claims = informers.of(PersistentVolumeClaims);
  const volumes = informers.of(PersistentVolumes);
  const classes = informers.of(StorageClasses);
  const budgets = informers.of(PodDisruptionBudgets);
  const cluster = new Cluster({
    namespaceLabels: (name) => namespaces.get(name)?.metadata.labels,
    claim: (namespace, name) => claims.get({ namespace, name }),
    volume: (name) => volumes.get(name),
    volumes: () => volumes.list(),
    storageClass: (name) => classes.get(name),
    budgets: () => budgets.list(),
  });
  const state: State = { cluster, queue, nominations: new Map() };

  const fieldSelector = 'status.phase!=Succeeded,status.phase!=Failed';
  const transform = (pod: Pod) => (!pod.spec.nodeName && pod.spec.schedulerName === schedulerName ? pod : shrink(pod));
  const pods = new Informer(client, Pods, { signal, log, fieldSelector, transform });
  pods.subscribe((change) => onPod(state, change, schedulerName));
  informers.of(Nodes).subscribe((change) => onNode(state, change));
  namespaces.subscribe(() => queue.notify('namespaceChanged'));
  for (const storage of [claims, volumes, classes]) storage.subscribe(() => queue.notify('storageChanged'));
  await Promise.all([pods.synced, informers.synced()]);
  return state;
}

function onNode({ cluster, queue }: State, { type, object: node, previous }: Change<Node>): void {
  if (type === 'deleted') cluster.removeNode(node.metadata.name);
  else cluster.setNode(node);
  const relevant = ({ metadata, spec, status }: Node) => [metadata.labels, spec, status.allocatable];
  const isHeartbeat = type === 'modified' && previous && equalJson(relevant(previous), relevant(node));
  if (!isHeartbeat) queue.notify('nodeChanged');
}

function onPod(state: State, { type, object: pod }: Change<Pod>, schedulerName: string): void {
  const { nodeName, schedulingGates } = pod.spec;
  const isOurs = pod.spec.schedulerName === schedulerName;
  if (type !== 'deleted' && nodeName) noteAssigned(state, pod, nodeName);
  else if (type !== 'deleted' && isOurs && !isDeleting(pod) && !schedulingGates?.length) notePending(state, pod);
  else forget(state, pod.metadata.uid);
}

function noteAssigned(state: State, pod: Pod, nodeName: string): void {
  const { cluster, queue } = state;
  const podInfo = toPodInfo(pod);
  const before = cluster.assigned(podInfo.uid);
  queue.remove(podInfo.uid);
  withdrawNomination(state, podInfo.uid);
  const isSame =
    before?.nodeName === nodeName &&
    sameAmounts(before.podInfo.requests, podInfo.requests) &&
    equalJson(before.podInfo.traits, podInfo.traits);
  if (isSame) return;
  cluster.place(podInfo, nodeName);
  queue.notify('assignedPodAdded');
  if (before) queue.notify('assignedPodDeleted');
}

function notePending({ queue, nominations }: State, pod: Pod): void {
  const podInfo = toPodInfo(pod);
  const before = queue.get(podInfo.uid)?.pod;
  const nodeName = pod.status.nominatedNodeName;
  if (!before && nodeName) nominations.set(podInfo.uid, { podInfo, nodeName });
  queue.set({ pod, podInfo });
  if (before && !equalJson([before.spec, before.metadata.labels], [pod.spec, pod.metadata.labels])) {
    queue.wake(podInfo.uid);
  }
}

function forget(state: State, uid: string): void {
  state.queue.remove(uid);
  withdrawNomination(state, uid);
  if (state.cluster.remove(uid)) state.queue.notify('assignedPodDeleted');
}

export function withdrawNomination({ nominations, queue }: State, uid: string): void {
  if (nominations.delete(uid)) queue.notify('assignedPodDeleted');
}

/** Nearly all pods need no decision, and of those only what `toPodInfo` reads is worth its memory. */
function shrink(pod: Pod): Pod {
  const { nodeName, schedulerName, restartPolicy, priority, affinity, overhead, resources } = pod.spec;
  const shrinkContainer = ({ name, image, resources, restartPolicy, ports }: Container): Container => {
    return { name, image, resources, restartPolicy, ports: ports?.filter((port) => port.hostPort) };
  };
  const counted = specAsCounted(pod);
  const containers = counted.containers.map(shrinkContainer);
  const initContainers = counted.initContainers?.map(shrinkContainer);
  const volumes = pod.spec.volumes?.filter((volume) => volume.persistentVolumeClaim ?? volume.ephemeral);
  const spec = {
    nodeName,
    schedulerName,
    restartPolicy,
    priority,
    affinity,
    overhead,
    resources,
    containers,
    initContainers,
    volumes,
  };
  pod.metadata.annotations = undefined;
  return { ...pod, spec, status: {} };
}

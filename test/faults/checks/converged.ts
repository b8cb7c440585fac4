import {
  Deployments,
  EndpointSlices,
  isDeleting,
  isNodeReady,
  isPodReady,
  matchesLabels,
  matchesSelector,
  Nodes,
  type Pod,
  Pods,
  Services,
  StatefulSets,
} from '@coracle/api';
import { type History, namespaces, State } from '../history.ts';

/** In the end the controllers have made true what was last asked for, and left nothing else. */
export function checkConverged({ commits, ending }: History): string[] {
  const state = new State(commits);
  // As on Kubernetes, a Deployment's evicted pods stay on as a record.
  const pods = state.all(Pods, namespaces.rollouts).filter(({ status }) => status?.reason !== 'Evicted');
  return [
    ...unfinishedRollouts(state, pods),
    ...wrongEndpoints(state, pods),
    ...orphans(state),
    ...wrongProcesses(pods, ending.runningPodUids),
  ];
}

/** Once the faults have stopped everything is ready again, and then nothing but leases is written. */
export function checkQuiet({ commits, ending }: History): string[] {
  const late = commits.filter(
    ({ seenAt, collection }) => seenAt > ending.quietSince && !collection.startsWith('leases.'),
  );
  const unreadyNodes = new State(commits).all(Nodes).filter((node) => !isNodeReady(node) || node.spec.taints?.length);
  return [
    ...ending.unreadyProcesses.map((name) => `${name} is not ready`),
    ...unreadyNodes.map(({ metadata }) => `Node ${metadata.name} is not ready, or is still tainted`),
    ...new Set(late.map(({ writer, collection, path }) => `${writer || 'someone'} still writes ${collection} ${path}`)),
  ];
}

function* unfinishedRollouts(state: State, pods: readonly Pod[]): Iterable<string> {
  for (const { kind, metadata, spec, status } of [...state.all(Deployments), ...state.all(StatefulSets)]) {
    const own = pods.filter((pod) => matchesSelector(spec.selector, pod.metadata.labels));
    const current = own.filter(
      (pod) => isPodReady(pod) && matchesLabels(spec.template.metadata?.labels ?? {}, pod.metadata.labels),
    );
    const subject = `${kind} ${metadata.name} wants ${spec.replicas} pods`;
    if (own.length !== spec.replicas || current.length !== spec.replicas) {
      yield `${subject} and has ${own.length}, of which ${current.length} are current and ready`;
    } else if (status.observedGeneration !== metadata.generation || status.readyReplicas !== spec.replicas) {
      yield `${subject} and has them, but its status is ${JSON.stringify(status)}`;
    }
  }
}

function* wrongEndpoints(state: State, pods: readonly Pod[]): Iterable<string> {
  for (const { metadata, spec } of state.all(Services, namespaces.rollouts)) {
    const selected = pods.filter((pod) => matchesLabels(spec.selector ?? {}, pod.metadata.labels));
    const wanted = selected.flatMap(({ status }) => status.podIP ?? []).sort();
    const listed = state
      .all(EndpointSlices, metadata.namespace)
      .filter((slice) => slice.metadata.labels?.['kubernetes.io/service-name'] === metadata.name)
      .flatMap(({ endpoints }) => endpoints?.flatMap(({ addresses }) => addresses) ?? [])
      .sort();
    if (`${listed}` !== `${wanted}`) yield `Service ${metadata.name} lists [${listed}], and its pods are [${wanted}]`;
  }
}

function* orphans({ objects }: State): Iterable<string> {
  const uids = new Set(objects.map(({ metadata }) => metadata.uid));
  for (const object of objects) {
    const { name, namespace, ownerReferences = [] } = object.metadata;
    const subject = `${object.kind} ${namespace}/${name}`;
    const needsOwner = namespace === namespaces.rollouts && ['Pod', 'ReplicaSet'].includes(object.kind);
    if (isDeleting(object)) yield `${subject} is still being deleted`;
    else if ((needsOwner || ownerReferences.length > 0) && !ownerReferences.some(({ uid }) => uids.has(uid)))
      yield `${subject} is an orphan`;
  }
}

function* wrongProcesses(pods: readonly Pod[], running: readonly string[]): Iterable<string> {
  const uids = pods.map(({ metadata }) => metadata.uid);
  for (const uid of running) if (!uids.includes(uid)) yield `a process runs for pod ${uid}, which does not exist`;
  for (const { metadata } of pods) if (!running.includes(metadata.uid)) yield `pod ${metadata.name} has no process`;
}

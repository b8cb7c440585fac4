import type { ContainerStatus, Pod } from '@coracle/api';
import type { PodSource } from './backend.ts';

/** A request that the agent turns down, with the status code and the words that the user will see. */
export class HttpError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

export interface ContainerRequest {
  namespace: string;
  pod: string;
  container: string;
  query: URLSearchParams;
}

export function findPod(pods: PodSource, { namespace, pod: name }: ContainerRequest): Pod {
  const pod = pods.find(namespace, name);
  if (!pod) throw new HttpError(404, `pod "${name}" does not exist on this node`);
  return pod;
}

export function containerStatuses({ status }: Pod): ContainerStatus[] {
  return [
    ...(status?.containerStatuses ?? []),
    ...(status?.initContainerStatuses ?? []),
    ...(status?.ephemeralContainerStatuses ?? []),
  ];
}

/** A status names a container as `containerd://ID`; the runtime wants the ID. */
export function runtimeId(containerID: string): string {
  return containerID.replace(/^\w+:\/\//, '');
}

const waitingPhrases = new Map([
  ['ErrImagePull', "image can't be pulled"],
  ['ImagePullBackOff', 'trying and failing to pull image'],
]);

/** The run whose log is asked for. A container that waits to be restarted shows its last run. */
export function loggedContainer(pod: Pod, name: string, previous: boolean): string {
  const status = containerStatuses(pod).find((candidate) => candidate.name === name);
  const lastRun = status?.lastState?.terminated?.containerID;
  const { running, terminated, waiting } = status?.state ?? {};
  const thisRun = running ? status?.containerID : terminated?.containerID;
  const chosen = previous ? lastRun : thisRun || lastRun;
  if (chosen) return runtimeId(chosen);
  const container = `container "${name}" in pod "${pod.metadata.name}"`;
  if (previous) throw new HttpError(400, `previous terminated ${container} not found`);
  if (terminated) throw new HttpError(400, `${container} is terminated`);
  const reason = waiting?.reason ?? 'ContainerCreating';
  throw new HttpError(400, `${container} is waiting to start: ${waitingPhrases.get(reason) ?? reason}`);
}

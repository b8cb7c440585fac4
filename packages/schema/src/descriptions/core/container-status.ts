import type { Descriptions } from '../format.ts';

const containerID = "The runtime's name for the container, such as containerd://ID.";

export const containerStatus: Descriptions = {
  ContainerStatus: {
    _: 'How one container is doing.',
    name: "Which container of the pod's `spec` this is about.",
    state: 'What it is doing now.',
    lastState: 'How its previous run ended. Look here to learn why it restarted.',
    ready: 'Whether it runs and passes its readiness probe, if it has one.',
    started: 'Whether it runs and has passed its startup probe, if it has one.',
    restartCount: 'How many times it has been started again.',
    image: 'The image that it runs, as the runtime spells it.',
    imageID: 'The digest of that image, which tells exactly what the tag stood for.',
    containerID,
    allocatedResources: 'The requests that the node has agreed to set aside for it.',
    resources: 'The requests and limits that are in force. During a resize they differ from those in `spec`.',
    volumeMounts: 'How its volumes were in fact mounted.',
    user: 'Whom its first process was started as.',
    allocatedResourcesStatus: 'Alpha. The health of the devices that it was given.',
    stopSignal: 'Alpha. The signal with which it will be told to stop.',
  },
  ContainerState: {
    _: 'One of three states. At most one field is set.',
    waiting: 'Set while it has yet to start, or to start again.',
    running: 'Set while its program runs.',
    terminated: 'Set once its program has exited.',
  },
  ContainerStateWaiting: {
    _: 'Why a container does not run yet.',
    reason: 'One word, such as ContainerCreating, ImagePullBackOff or CrashLoopBackOff.',
    message: 'The particulars, in words for people.',
  },
  ContainerStateRunning: { _: 'A container that runs.', startedAt: 'When this run began.' },
  ContainerStateTerminated: {
    _: 'How a run of a container ended.',
    exitCode: '0 means success. Above 128 it is usually 128 plus a signal, so 137 is SIGKILL.',
    signal: 'The number of the signal that ended it, if the runtime reports that.',
    reason: 'One word, such as Completed, Error or OOMKilled.',
    message: "What it left in `terminationMessagePath`, or the runtime's own explanation.",
    startedAt: 'When the run began.',
    finishedAt: 'When the run ended.',
    containerID,
  },
  VolumeMountStatus: {
    _: 'One mount, as it was made.',
    name: "Which of the pod's `volumes` it is.",
    mountPath: 'Where it is in the container.',
    readOnly: 'Whether the container is kept from writing to it.',
    recursiveReadOnly:
      'For a read-only mount: Enabled if the mounts beneath it are read-only too, and otherwise Disabled.',
  },
  ContainerUser: { _: "The identity of a container's first process.", linux: 'Its user and groups on Linux.' },
  LinuxContainerUser: {
    _: 'A user and groups, by number.',
    uid: 'The user that the process started as.',
    gid: 'The primary group that it started with.',
    supplementalGroups: 'The further groups that it started with.',
  },
  ResourceStatus: {
    _: 'The health of the devices behind one resource.',
    name: 'An extended resource, or claim:CLAIM/REQUEST.',
    resources: 'One entry for each device.',
  },
  ResourceHealth: {
    _: 'The health of one device.',
    resourceID: 'What its driver calls the device.',
    health: 'Healthy, Unhealthy or Unknown.',
  },
};

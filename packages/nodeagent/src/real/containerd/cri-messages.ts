// The answers in proto/ as they are decoded, and their translation into the agent's terms.

import type { ContainerRun, Image, RuntimeInfo, Sandbox } from '../../model/runtime.ts';
import { type Limits, limitsIn } from '../../model/runtime-config.ts';
import type { ContainerSample } from '../server/backend.ts';

type Labels = Record<string, string>;
type SandboxState = 'SANDBOX_READY' | 'SANDBOX_NOTREADY';

export const CONTAINER_STATES = {
  CONTAINER_CREATED: 'created',
  CONTAINER_RUNNING: 'running',
  CONTAINER_EXITED: 'exited',
  CONTAINER_UNKNOWN: 'unknown',
} as const;

interface SandboxStatus {
  id: string;
  metadata: { attempt: number };
  state: SandboxState;
  network: { ip: string } | null;
  labels: Labels;
}

interface ContainerStatus {
  id: string;
  metadata: { name: string; attempt: number };
  state: keyof typeof CONTAINER_STATES;
  startedAt: number;
  finishedAt: number;
  exitCode: number;
  image: { image: string };
  imageRef: string;
  reason: string;
  message: string;
  labels: Labels;
  annotations: Labels;
  logPath: string;
  resources: { linux: Limits | null } | null;
}

interface ContainerStats {
  attributes: { id: string };
  cpu: { timestamp: number; usageCoreNanoSeconds: { value: number } | null } | null;
  memory: { workingSetBytes: { value: number } | null } | null;
}

interface CriImage {
  id: string;
  repoTags: string[];
  repoDigests: string[];
  size: number;
  uid: { value: number } | null;
  username: string;
}

/** The answer of each method. */
export interface CriResponses {
  Version: { runtimeName: string; runtimeVersion: string };
  Status: {
    status: { conditions: { type: string; status: boolean; reason: string; message: string }[] };
    info: Labels;
    runtimeHandlers: { name: string; features: { recursiveReadOnlyMounts: boolean } | null }[];
    features: { supplementalGroupsPolicy: boolean } | null;
  };
  RunPodSandbox: { id: string };
  StopPodSandbox: unknown;
  RemovePodSandbox: unknown;
  PodSandboxStatus: { status: SandboxStatus };
  ListPodSandbox: { items: { id: string; state: SandboxState; createdAt: number; labels: Labels }[] };
  CreateContainer: { id: string };
  StartContainer: unknown;
  UpdateContainerResources: unknown;
  StopContainer: unknown;
  RemoveContainer: unknown;
  Kill: unknown;
  Delete: unknown;
  ContainerStatus: { status: ContainerStatus };
  ListContainers: { containers: { id: string; podSandboxId: string; state: ContainerStatus['state'] }[] };
  ListContainerStats: { stats: ContainerStats[] };
  ReopenContainerLog: unknown;
  ExecSync: { stdout: Buffer; stderr: Buffer; exitCode: number };
  Exec: { url: string };
  Attach: { url: string };
  PortForward: { url: string };
  ListImages: { images: CriImage[] };
  ImageStatus: { image: CriImage | null };
  PullImage: unknown;
  RemoveImage: unknown;
  ImageFsInfo: { imageFilesystems: { fsId: { mountpoint: string } | null }[] };
  'Images.Get': { image: { updatedAt: { seconds: number; nanos: number } } };
  'Containers.Get': {
    container: {
      spec: { value: Buffer };
      snapshotter: string;
      snapshotKey: string;
      extensions: Record<string, { value: Buffer }>;
    };
  };
  Mounts: { mounts: { source: string; options: string[] }[] };
  Stat: { info: { parent: string } };
  Usage: { size: number; inodes: number };
}

const toMilliseconds = (nanoseconds: number) => Math.max(0, Math.floor(nanoseconds / 1e6));

export function toRuntimeInfo(version: CriResponses['Version'], answer: CriResponses['Status']): RuntimeInfo {
  const network = answer.status.conditions.find(({ type, status }) => type === 'NetworkReady' && !status);
  // containerd 1.x tells these two settings only in the dump of its configuration.
  const config = answer.info.config ?? '';
  const defaultHandler = answer.runtimeHandlers.find(({ name }) => name === '');
  return {
    name: version.runtimeName,
    version: version.runtimeVersion.replace(/^v/, ''),
    networkProblem: network && `NetworkReady=false reason:${network.reason} message:${network.message}`,
    cgroupDriver: /"SystemdCgroup":\s*true/.test(config) ? 'systemd' : 'cgroupfs',
    features: {
      strictSupplementalGroups: answer.features?.supplementalGroupsPolicy ?? false,
      recursiveReadOnlyMounts: defaultHandler?.features?.recursiveReadOnlyMounts ?? false,
    },
  };
}

export function toSandbox({ id, metadata, state, network }: SandboxStatus): Sandbox {
  return { id, attempt: metadata.attempt, ready: state === 'SANDBOX_READY', ip: network?.ip || undefined };
}

export function toContainerRun(status: ContainerStatus, sandboxId: string): ContainerRun {
  const { id, metadata, exitCode, reason, message, logPath, annotations } = status;
  return {
    id,
    sandboxId,
    name: metadata.name,
    attempt: metadata.attempt,
    state: CONTAINER_STATES[status.state],
    image: status.image.image,
    imageId: status.imageRef,
    startedAt: toMilliseconds(status.startedAt),
    finishedAt: toMilliseconds(status.finishedAt),
    exitCode,
    reason,
    message,
    logPath,
    annotations,
    limits: status.resources?.linux ? limitsIn(status.resources.linux) : undefined,
  };
}

export function toImage({ id, repoDigests, repoTags, size, uid, username }: CriImage): Image {
  return { id, names: [...repoTags, ...repoDigests], sizeBytes: size, user: uid?.value ?? (username || 0) };
}

/** Nothing for a container that has stopped: the runtime still lists it, without figures. */
export function toUsage({ attributes, cpu, memory }: ContainerStats): ContainerSample[] {
  if (!cpu?.usageCoreNanoSeconds || !memory?.workingSetBytes) return [];
  const cpuNanoseconds = cpu.usageCoreNanoSeconds.value;
  const memoryBytes = memory.workingSetBytes.value;
  return [{ containerId: attributes.id, cpuNanoseconds, memoryBytes, at: toMilliseconds(cpu.timestamp) }];
}

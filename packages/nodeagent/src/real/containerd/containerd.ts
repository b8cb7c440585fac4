import { INGRESS_IMAGE } from '@coracle/api';
import { status } from '@grpc/grpc-js';
import type { ContainerRun, PodState, Runtime, Sandbox } from '../../model/runtime.ts';
import { RUNTIME_LABELS } from '../../model/runtime-config.ts';
import type { SandboxReader } from '../../network/index.ts';
import type { StreamRuntime } from '../server/backend.ts';
import { findContainerFiles } from './container-files.ts';
import { watchContainerd } from './containerd-events.ts';
import { CriConnection, CriError, ignoreNotFound } from './cri-connection.ts';
import { CONTAINER_STATES, toContainerRun, toImage, toRuntimeInfo, toSandbox, toUsage } from './cri-messages.ts';
import { buildIngressImage } from './ingress-image.ts';
import { findNetworkNamespace } from './network-namespace.ts';
import { listPortMappings } from './port-mappings.ts';
import { removeContainer, stopSandbox } from './stray-tasks.ts';

const HOUR_SECONDS = 3600;
const MAX_OUTPUT_BYTES = 10 * 1024;

/** The runtime of a real node: containerd, over CRI. */
export function connectContainerd(endpoint: string): Runtime & StreamRuntime & SandboxReader {
  const cri = new CriConnection(endpoint);
  const ensure = async (call: Promise<unknown>) => void (await call.catch(ignoreNotFound));
  return {
    watch: (listener, signal) => watchContainerd(cri, listener, signal),
    async describe() {
      // One that is gone refuses at once. One that is busy with many pods is slow, and must not make its node NotReady.
      const soon = { timeoutSeconds: 30 };
      const answers = await Promise.all([cri.call('Version', {}, soon), cri.call('Status', { verbose: true }, soon)]);
      return toRuntimeInfo(...answers);
    },

    async listPodUids() {
      const { items } = await cri.call('ListPodSandbox', {});
      return items.flatMap(({ labels }) => labels[RUNTIME_LABELS.podUid] ?? []);
    },
    async observe(podUid, known = { sandboxes: [], containers: [] }) {
      const request = { filter: { labelSelector: { [RUNTIME_LABELS.podUid]: podUid } } };
      const [sandboxes, containers] = await Promise.all([
        readSandboxes(cri, request, known),
        readContainers(cri, request, known),
      ]);
      return { sandboxes, containers };
    },

    async runSandbox(config, runtimeHandler) {
      await cri.call('RunPodSandbox', { config, runtimeHandler }, { timeoutSeconds: 240 });
    },
    stopSandbox: (id) => ensure(stopSandbox(cri, id)),
    removeSandbox: (id) => ensure(cri.call('RemovePodSandbox', { id })),
    async sandboxAddress(id) {
      const answer = await cri.call('PodSandboxStatus', { id }).catch(ignoreNotFound);
      return answer && toSandbox(answer.status).ip;
    },
    listPortMappings: () => listPortMappings(cri),

    async createContainer(podSandboxId, config, sandboxConfig) {
      return (await cri.call('CreateContainer', { podSandboxId, config, sandboxConfig })).id;
    },
    async startContainer(id) {
      await cri.call('StartContainer', { id });
    },
    resizeContainer: (id, linux) => ensure(cri.call('UpdateContainerResources', { id, linux })),
    stopContainer: (id, timeout) =>
      ensure(cri.call('StopContainer', { id, timeout }, { timeoutSeconds: timeout + 120 })),
    removeContainer: (id) => ensure(removeContainer(cri, id)),
    reopenLog: (id) => ensure(cri.call('ReopenContainerLog', { id })),
    async run(containerId, cmd, timeout, signal) {
      try {
        const options = { timeoutSeconds: timeout === 0 ? Number.POSITIVE_INFINITY : timeout + 120, signal };
        const { stdout, stderr, exitCode } = await cri.call('ExecSync', { containerId, cmd, timeout }, options);
        return {
          timedOut: false,
          exitCode,
          output: Buffer.concat([stdout, stderr], Math.min(stdout.length + stderr.length, MAX_OUTPUT_BYTES)).toString(),
        };
      } catch (error) {
        if (error instanceof CriError && error.code === status.DEADLINE_EXCEEDED) return { timedOut: true };
        throw error;
      }
    },
    containerFiles: (run) => findContainerFiles(cri, run),

    listImages: async () => (await cri.call('ListImages', {})).images.map(toImage),
    async findImage(name) {
      const { image } = await cri.call('ImageStatus', { image: { image: name } });
      return image ? toImage(image) : undefined;
    },
    async pullImage(name, auth, signal) {
      if (name === INGRESS_IMAGE) return buildIngressImage(endpoint, () => this.findImage(name), signal);
      await cri.call('PullImage', { image: { image: name }, auth }, { timeoutSeconds: HOUR_SECONDS, signal });
    },
    async imageWrittenAt({ names }) {
      const records = await Promise.all(names.map((name) => cri.call('Images.Get', { name }).catch(ignoreNotFound)));
      const times = records.flatMap((record) => record?.image.updatedAt ?? []);
      return Math.max(0, ...times.map(({ seconds, nanos }) => seconds * 1000 + nanos / 1e6));
    },
    removeImage: (id) => ensure(cri.call('RemoveImage', { image: { image: id } })),
    imageFolder: async () => (await cri.call('ImageFsInfo', {})).imageFilesystems[0]?.fsId?.mountpoint,

    async inspect(id) {
      const answer = await cri.call('ContainerStatus', { id }).catch(ignoreNotFound);
      return answer && { logPath: answer.status.logPath, running: answer.status.state === 'CONTAINER_RUNNING' };
    },
    async findRunning(podUid, name) {
      const labelSelector = { [RUNTIME_LABELS.podUid]: podUid, [RUNTIME_LABELS.containerName]: name };
      const { containers } = await cri.call('ListContainers', { filter: { labelSelector } });
      return containers.find(({ state }) => state === 'CONTAINER_RUNNING')?.id;
    },
    networkNamespace: (sandboxId) => findNetworkNamespace(cri, sandboxId),
    exec: async (request) => (await cri.call('Exec', request)).url,
    attach: async (request) => (await cri.call('Attach', request)).url,
    portForward: async (request) => (await cri.call('PortForward', request)).url,
    usage: async () => (await cri.call('ListContainerStats', {})).stats.flatMap(toUsage),
  };
}

async function readSandboxes(cri: CriConnection, request: object, known: PodState): Promise<Sandbox[]> {
  const { items } = await cri.call('ListPodSandbox', request);
  return newestFirst(
    items.map(async ({ id, state }) => {
      const unchanged = known.sandboxes.find((old) => old.id === id && old.ready === (state === 'SANDBOX_READY'));
      if (unchanged) return unchanged;
      const answer = await cri.call('PodSandboxStatus', { id }).catch(ignoreNotFound);
      return answer && toSandbox(answer.status);
    }),
  );
}

async function readContainers(cri: CriConnection, request: object, known: PodState): Promise<ContainerRun[]> {
  const { containers } = await cri.call('ListContainers', request);
  return newestFirst(
    containers.map(async ({ id, state, podSandboxId }) => {
      const unchanged = known.containers.find((old) => old.id === id && old.state === CONTAINER_STATES[state]);
      if (unchanged) return unchanged;
      const answer = await cri.call('ContainerStatus', { id }).catch(ignoreNotFound);
      return answer && toContainerRun(answer.status, podSandboxId);
    }),
  );
}

async function newestFirst<T extends { attempt: number }>(reads: Promise<T | undefined>[]): Promise<T[]> {
  const found = await Promise.all(reads);
  return found.filter((item) => item !== undefined).sort((a, b) => b.attempt - a.attempt);
}

import { isAbsolute } from 'node:path';
import { messageOf, type VolumeMount } from '@coracle/api';
import type { PodContext } from '../model/context.ts';
import { asProjection, bareId, type ContainerSpec, reportedStatus } from '../model/pod.ts';
import type { Image } from '../model/runtime.ts';
import { type ContainerConfig, type Mount, RUN_ANNOTATIONS, RUNTIME_LABELS } from '../model/runtime-config.ts';
import { containerEnvironment } from './environment.ts';
import { hostsFile } from './names.ts';
import { containerResources } from './resources.ts';
import { podLabels } from './sandbox-config.ts';
import { containerSecurity, requireNoWayOut, unenforceable } from './security.ts';
import type { Variables } from './variables.ts';

const PROPAGATIONS: Record<string, Mount['propagation']> = {
  HostToContainer: 'PROPAGATION_HOST_TO_CONTAINER',
  Bidirectional: 'PROPAGATION_BIDIRECTIONAL',
};

/** Describes one run of a container to the runtime, and prepares the files that it will mount. */
export async function containerConfig(
  context: PodContext,
  container: { spec: ContainerSpec; restartPolicy: string },
  run: { attempt: number; backOffStep: number },
  image: Image,
): Promise<ContainerConfig> {
  const { node, pod, sources } = context;
  const { host } = node;
  const { spec } = container;
  const problem = unenforceable(pod, { ...node.monitor.info.features, appArmor: host.machine.appArmor });
  if (problem) throw new Error(problem);
  if (spec.volumeDevices?.length) throw new Error('this node does not support block volumes');

  const targetId = targetOf(context, spec);
  const securityContext = containerSecurity(pod, spec, { image, targetId, seccompDirectory: host.seccompDirectory });
  const services = [
    ...node.services.inNamespace(pod.metadata.namespace),
    node.services.get('default/kubernetes') ?? [],
  ].flat();
  const allocatable = node.object().status.allocatable ?? {};
  const environment = await containerEnvironment(spec, { pod, sources, services, allocatable });
  const mounts = await mountsOf(context, spec, run.attempt, environment);
  requireNoWayOut(pod, spec, host);
  return {
    metadata: { name: spec.name, attempt: run.attempt },
    image: { image: image.id },
    command: (spec.command ?? []).map((word) => environment.expand(word)),
    args: (spec.args ?? []).map((word) => environment.expand(word)),
    workingDir: spec.workingDir,
    envs: environment.entries().map(([key, value]) => ({ key, value })),
    mounts,
    labels: { ...podLabels(pod), [RUNTIME_LABELS.containerName]: spec.name },
    annotations: {
      [RUN_ANNOTATIONS.image]: spec.image,
      [RUN_ANNOTATIONS.backOffStep]: String(run.backOffStep),
      [RUN_ANNOTATIONS.restartPolicy]: container.restartPolicy,
      [RUN_ANNOTATIONS.resources]: JSON.stringify(spec.resources),
    },
    logPath: `${spec.name}/${run.attempt}.log`,
    stdin: spec.stdin,
    stdinOnce: spec.stdinOnce,
    tty: spec.tty,
    linux: { resources: containerResources(pod, spec, host.machine), securityContext },
  };
}

/** The container whose processes an ephemeral container is to see. */
function targetOf({ pod }: PodContext, { targetContainerName }: ContainerSpec): string | undefined {
  if (!targetContainerName) return undefined;
  const target = reportedStatus(targetContainerName, pod);
  if (!target?.state.running) throw new Error(`unable to find target container ${targetContainerName}`);
  return bareId(target.containerID);
}

async function mountsOf(context: PodContext, spec: ContainerSpec, attempt: number, environment: Variables) {
  const { node, pod } = context;
  const { host } = node;
  const mounts: Mount[] = [];
  for (const [index, mount] of (spec.volumeMounts ?? []).entries()) {
    const volume = pod.spec.volumes?.find(({ name }) => name === mount.name);
    const isReadOnlyVolume = volume && (asProjection(volume) || volume.persistentVolumeClaim?.readOnly);
    const source = await sourceOf(context, mount, spec.name, index, environment);
    mounts.push({
      containerPath: isAbsolute(mount.mountPath) ? mount.mountPath : `/${mount.mountPath}`,
      hostPath: source.path,
      readonly: Boolean(mount.readOnly || isReadOnlyVolume || source.isReadOnly),
      recursiveReadOnly:
        Boolean(mount.recursiveReadOnly && mount.recursiveReadOnly !== 'Disabled') &&
        node.monitor.info.features.recursiveReadOnlyMounts,
      propagation: PROPAGATIONS[mount.mountPropagation ?? ''],
    });
  }
  if (!mounts.some(({ containerPath }) => containerPath === '/etc/hosts')) {
    const hostPath = host.writeHostsFile(pod.metadata.uid, hostsFile(pod, node.settings, host.hostsFile));
    mounts.push({ containerPath: '/etc/hosts', hostPath, readonly: spec.securityContext?.readOnlyRootFilesystem });
  }
  const messageFile = host.prepareRun(pod, spec.name, attempt);
  if (spec.terminationMessagePath) mounts.push({ containerPath: spec.terminationMessagePath, hostPath: messageFile });
  return mounts;
}

async function sourceOf(
  { node, pod, volumes }: PodContext,
  mount: VolumeMount,
  container: string,
  index: number,
  environment: Variables,
) {
  const volumePath = await volumes.pathOf(pod, mount.name);
  const subPath = mount.subPathExpr ? expandWhole(mount.subPathExpr, environment) : (mount.subPath ?? '');
  try {
    if (isAbsolute(subPath) || subPath.split('/').includes('..'))
      throw new Error(`"${subPath}" must be relative, without '..'`);
    return await node.host.pinMount({ podUid: pod.metadata.uid, container, index }, volumePath, subPath);
  } catch (error) {
    throw new Error(
      `failed to prepare ${subPath && 'subPath for '}volumeMount "${mount.name}" of container "${container}": ${messageOf(error)}`,
    );
  }
}

/** An unset variable would silently give the container another part of the volume. */
function expandWhole(expression: string, environment: Variables): string {
  const missing = environment.missingIn(expression);
  if (missing.length > 0) throw new Error(`missing value for ${missing.join(', ')}`);
  return environment.expand(expression);
}

import { join } from 'node:path';
import type { Int64, Pod, SeccompProfile } from '@coracle/api';
import type { Host } from '../model/host.ts';
import { allContainers, type ContainerSpec, describePod } from '../model/pod.ts';
import type { Image, RuntimeInfo } from '../model/runtime.ts';
import type { ContainerSecurity, NamespaceOptions, SandboxSecurity, SecurityProfile } from '../model/runtime-config.ts';

// containerd hides nothing of /proc and /sys unless it is told to.
export const MASKED_PATHS = [
  '/proc/acpi',
  '/proc/asound',
  '/proc/interrupts',
  '/proc/kcore',
  '/proc/keys',
  '/proc/latency_stats',
  '/proc/sched_debug',
  '/proc/scsi',
  '/proc/timer_list',
  '/proc/timer_stats',
  '/sys/devices/virtual/powercap',
  '/sys/firmware',
];
const READONLY_PATHS = ['/proc/bus', '/proc/fs', '/proc/irq', '/proc/sys', '/proc/sysrq-trigger'];

const optionalId = (id: Int64 | undefined) => (id === undefined ? undefined : { value: Number(id) });

/**
 * A setting of the pod that this node cannot enforce. An older runtime would ignore it without a word. As with the
 * kubelet, `seLinuxOptions` is none: it only chooses among the labels of a machine that has SELinux.
 */
export function unenforceable(pod: Pod, features: RuntimeInfo['features'] & { appArmor: boolean }): string | undefined {
  const containers = allContainers(pod);
  const mounts = containers.flatMap(({ volumeMounts = [] }) => volumeMounts);
  if (pod.spec.hostUsers === false) return 'hostUsers: false needs user namespaces, which this node does not support';
  if (
    !features.appArmor &&
    containers.some((each) => (appArmorOf(pod, each)?.profileType ?? 'Unconfined') !== 'Unconfined')
  ) {
    return 'Cannot enforce AppArmor: AppArmor is not enabled on the host';
  }
  if (!features.strictSupplementalGroups && pod.spec.securityContext?.supplementalGroupsPolicy === 'Strict') {
    return 'supplementalGroupsPolicy: Strict is not supported by the container runtime';
  }
  if (!features.recursiveReadOnlyMounts && mounts.some((mount) => mount.recursiveReadOnly === 'Enabled')) {
    return 'recursiveReadOnly: Enabled is not supported by the container runtime';
  }
  return undefined;
}

/**
 * With SYS_PTRACE, a container that sees the node's /proc can enter the agent's root folder, which is the machine's.
 * That is refused unless the pod has asked for the machine outright, by `privileged` or `hostPID`.
 */
export function requireNoWayOut(pod: Pod, container: ContainerSpec, host: Pick<Host, 'showsProcesses'>): void {
  const { hostPID, shareProcessNamespace, initContainers = [], containers } = pod.spec;
  const mayTrace = ({ securityContext }: ContainerSpec) =>
    !securityContext?.privileged &&
    securityContext?.capabilities?.add?.some((name) => /^(SYS_PTRACE|ALL)$/i.test(name));
  const tracer = [container, ...(shareProcessNamespace ? [...initContainers, ...containers] : [])].find(mayTrace);
  // A process that can be traced lends its mounts too.
  const seesOthers = shareProcessNamespace || container.targetContainerName;
  if (hostPID || !tracer || !host.showsProcesses(pod.metadata.uid, seesOthers ? undefined : container.name)) return;
  throw new Error(
    `container "${tracer.name}" has SYS_PTRACE, with which the node's /proc in a hostPath volume would open the whole ` +
      'machine to it; drop the capability, or set hostPID or privileged if that is meant',
  );
}

export function sandboxSecurity(pod: Pod): SandboxSecurity {
  const { runAsUser, runAsGroup, fsGroup, supplementalGroups = [], seLinuxOptions } = pod.spec.securityContext ?? {};
  return {
    namespaceOptions: namespacesOf(pod),
    selinuxOptions: seLinuxOptions,
    runAsUser: optionalId(runAsUser),
    // containerd refuses a group without a user.
    runAsGroup: runAsUser === undefined ? undefined : optionalId(runAsGroup),
    supplementalGroups: [...(fsGroup === undefined ? [] : [fsGroup]), ...supplementalGroups].map(Number),
    privileged: allContainers(pod).some(({ securityContext }) => securityContext?.privileged),
    seccomp: { profileType: 'RuntimeDefault' },
  };
}

/** A container's settings beat the pod's, and both beat the image's. */
export function containerSecurity(
  pod: Pod,
  container: ContainerSpec,
  { image, seccompDirectory, targetId }: { image: Image; seccompDirectory: string; targetId?: string },
): ContainerSecurity {
  const settings = { ...pod.spec.securityContext, ...container.securityContext };
  const user = settings.runAsUser === undefined ? image.user : Number(settings.runAsUser);
  if (settings.runAsNonRoot) requireNonRoot(user, settings.runAsUser !== undefined, pod, container);
  const namespaces = namespacesOf(pod);
  return {
    namespaceOptions:
      targetId && namespaces.pid === 'CONTAINER' ? { ...namespaces, pid: 'TARGET', targetId } : namespaces,
    selinuxOptions: settings.seLinuxOptions,
    ...(typeof user === 'number' ? { runAsUser: { value: user } } : { runAsUsername: user }),
    runAsGroup: optionalId(settings.runAsGroup),
    supplementalGroups: sandboxSecurity(pod).supplementalGroups,
    supplementalGroupsPolicy: settings.supplementalGroupsPolicy,
    privileged: settings.privileged ?? false,
    capabilities: {
      addCapabilities: settings.capabilities?.add ?? [],
      dropCapabilities: settings.capabilities?.drop ?? [],
    },
    readonlyRootfs: settings.readOnlyRootFilesystem ?? false,
    noNewPrivs: settings.allowPrivilegeEscalation === false,
    maskedPaths: MASKED_PATHS,
    readonlyPaths: READONLY_PATHS,
    seccomp: seccompOf(settings.seccompProfile, seccompDirectory),
    apparmor: appArmorOf(pod, container),
  };
}

function namespacesOf({ spec }: Pod): NamespaceOptions {
  return {
    network: spec.hostNetwork ? 'NODE' : 'POD',
    ipc: spec.hostIPC ? 'NODE' : 'POD',
    pid: spec.hostPID ? 'NODE' : spec.shareProcessNamespace ? 'POD' : 'CONTAINER',
  };
}

function requireNonRoot(user: number | string, setByPod: boolean, pod: Pod, container: ContainerSpec): void {
  const where = `(pod: "${describePod(pod)}", container: ${container.name})`;
  if (typeof user === 'string') {
    throw new Error(
      `container has runAsNonRoot and image has non-numeric user (${user}), cannot verify user is non-root ${where}`,
    );
  }
  // The kernel keeps 32 bits of a user id, so a larger one could turn out to be root.
  if (user > 0 && user < 2 ** 31) return;
  const problem = setByPod
    ? "container's runAsUser breaks non-root policy"
    : 'container has runAsNonRoot and image will run as root';
  throw new Error(`${problem} ${where}`);
}

function seccompOf(profile: SeccompProfile | undefined, directory: string): SecurityProfile {
  if (profile?.type !== 'Localhost') return { profileType: profile?.type ?? 'Unconfined' };
  return { profileType: 'Localhost', localhostRef: join(directory, join('/', profile.localhostProfile ?? '')) };
}

function appArmorOf(pod: Pod, container: ContainerSpec): SecurityProfile | undefined {
  const annotation = pod.metadata.annotations?.[`container.apparmor.security.beta.kubernetes.io/${container.name}`];
  const own = container.securityContext?.appArmorProfile;
  if (annotation && !own) {
    if (annotation.startsWith('localhost/')) return { profileType: 'Localhost', localhostRef: annotation.slice(10) };
    return { profileType: annotation === 'unconfined' ? 'Unconfined' : 'RuntimeDefault' };
  }
  const profile = own ?? pod.spec.securityContext?.appArmorProfile;
  return profile && { profileType: profile.type, localhostRef: profile.localhostProfile };
}

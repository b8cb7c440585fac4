// The baseline standard: nothing that is known to break out of a container.
import { type Check, containersWhere, naming, type PodUnderCheck, podOrContainersWhere, quoted } from './check.ts';

const words = (text: string) => new Set(text.split(/\s+/));

const defaultCapabilities = words(`AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE
  SETFCAP SETGID SETPCAP SETUID SYS_CHROOT`);

/** Whether a name is allowed, given the names that each minor version of the standard added. */
const allowedSince = (additions: Record<number, string>) => (name: string, minor: number) =>
  Object.entries(additions).some(([since, names]) => Number(since) <= minor && words(names).has(name));

const isSafeSysctl = allowedSince({
  0: `kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.ip_unprivileged_port_start
    net.ipv4.ping_group_range net.ipv4.tcp_syncookies`,
  27: 'net.ipv4.ip_local_reserved_ports',
  29: 'net.ipv4.tcp_fin_timeout net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_keepalive_time',
  32: 'net.ipv4.tcp_rmem net.ipv4.tcp_wmem',
});
const isSafeSeLinuxType = allowedSince({ 0: 'container_t container_init_t container_kvm_t', 31: 'container_engine_t' });

const isUnconfined = (profile?: { type: string }) => profile && !['RuntimeDefault', 'Localhost'].includes(profile.type);

export function addedCapabilities(pod: PodUnderCheck, allowed: ReadonlySet<string>): string | undefined {
  const excess = (added: string[] = []) => added.filter((capability) => !allowed.has(capability));
  const all = pod.containers.flatMap((container) => excess(container.securityContext?.capabilities?.add));
  const rest = `must not include ${quoted(all.sort())} in securityContext.capabilities.add`;
  return containersWhere(pod, (context) => excess(context.capabilities?.add).length, rest);
}

function remoteHosts({ livenessProbe, readinessProbe, startupProbe, lifecycle }: PodUnderCheck['containers'][number]) {
  const handlers = [livenessProbe, readinessProbe, startupProbe, lifecycle?.postStart, lifecycle?.preStop];
  return handlers.flatMap((handler) => [handler?.httpGet?.host, handler?.tcpSocket?.host]).filter(Boolean);
}

const hostPorts = ({ ports = [] }: PodUnderCheck['containers'][number]) => ports.flatMap((port) => port.hostPort || []);

export const capabilities: Check = {
  reason: 'non-default capabilities',
  find: (pod) => [addedCapabilities(pod, defaultCapabilities)],
};

export const hostPathVolumes: Check = {
  reason: 'hostPath volumes',
  find: ({ spec }) => [naming('volume', spec.volumes?.filter((volume) => volume.hostPath) ?? [])],
};

export const seccomp: Check = {
  reason: 'seccompProfile',
  find: (pod) => [
    podOrContainersWhere(
      pod,
      (context) => isUnconfined(context.seccompProfile),
      'must not set securityContext.seccompProfile.type to "Unconfined"',
    ),
  ],
};

export const baseline: readonly Check[] = [
  {
    reason: 'forbidden AppArmor profile',
    find: (pod) => [
      podOrContainersWhere(
        pod,
        (context) => isUnconfined(context.appArmorProfile),
        'must not set AppArmor profile type to "Unconfined"',
      ),
      ...Object.entries(pod.annotations)
        .filter(([key]) => key.startsWith('container.apparmor.security.beta.kubernetes.io/'))
        .map(
          ([key, value]) => !/^(runtime\/default$|localhost\/|$)/.test(value) && `annotation ${key}=${quoted([value])}`,
        ),
    ],
  },
  capabilities,
  {
    reason: 'host namespaces',
    find: ({ spec }) => [
      (['hostNetwork', 'hostPID', 'hostIPC'] as const)
        .flatMap((field) => (spec[field] ? `${field}=true` : []))
        .join(', '),
    ],
  },
  hostPathVolumes,
  {
    reason: 'hostPort',
    find({ containers }) {
      const culprits = containers.filter((container) => hostPorts(container).length > 0);
      return [
        naming(
          'container',
          culprits,
          `${culprits.length > 1 ? 'use' : 'uses'} hostPort ${quoted(culprits.flatMap(hostPorts))}`,
        ),
      ];
    },
  },
  {
    reason: 'probe or lifecycle host',
    since: 34,
    find({ containers }) {
      const culprits = containers.filter((container) => remoteHosts(container).length > 0);
      return [
        naming('container', culprits, `must not use probe or lifecycle host ${quoted(culprits.flatMap(remoteHosts))}`),
      ];
    },
  },
  {
    reason: 'privileged',
    find: (pod) => [
      containersWhere(pod, (context) => context.privileged, 'must not set securityContext.privileged=true'),
    ],
  },
  {
    reason: 'procMount',
    find: (pod) => [
      containersWhere(
        pod,
        ({ procMount = 'Default' }) => procMount !== 'Default',
        'must not set securityContext.procMount to "Unmasked"',
      ),
    ],
  },
  {
    reason: 'seLinuxOptions',
    find: (pod) => [
      podOrContainersWhere(
        pod,
        ({ seLinuxOptions: { user, role, type } = {} }) =>
          user || role || (type && !isSafeSeLinuxType(type, pod.minor)),
        'set forbidden securityContext.seLinuxOptions',
      ),
    ],
  },
  seccomp,
  {
    reason: 'forbidden sysctls',
    find: ({ spec, minor }) => [
      spec.securityContext?.sysctls?.flatMap(({ name }) => (isSafeSysctl(name, minor) ? [] : name)).join(', '),
    ],
  },
  {
    reason: 'hostProcess',
    find: (pod) => [
      podOrContainersWhere(
        pod,
        (context) => context.windowsOptions?.hostProcess,
        'must not set securityContext.windowsOptions.hostProcess=true',
      ),
    ],
  },
];

// How a sandbox and a container are described to the runtime. These mirror proto/cri.proto.

/** The labels by which crictl, log collectors and a restarted agent find a pod's containers. */
export const RUNTIME_LABELS = {
  podName: 'io.kubernetes.pod.name',
  podNamespace: 'io.kubernetes.pod.namespace',
  podUid: 'io.kubernetes.pod.uid',
  containerName: 'io.kubernetes.container.name',
} as const;

/** What the agent notes on each container, so that it needs no state of its own to survive a restart. */
export const RUN_ANNOTATIONS = {
  /** The image as the pod named it. */
  image: 'v1.coracle.dev/image',
  /** How many short runs came right before this one. */
  backOffStep: 'v1.coracle.dev/back-off-step',
  restartPolicy: 'v1.coracle.dev/restart-policy',
  /** The requests and limits that it was created with, as JSON. */
  resources: 'v1.coracle.dev/resources',
} as const;

export interface SandboxConfig {
  metadata: { name: string; namespace: string; uid: string; attempt: number };
  hostname: string;
  logDirectory: string;
  dnsConfig: DnsConfig;
  portMappings: PortMapping[];
  labels: Record<string, string>;
  annotations: Record<string, string>;
  linux: { cgroupParent: string; securityContext: SandboxSecurity; sysctls: Record<string, string> };
}

export interface PortMapping {
  protocol: string;
  containerPort: number;
  hostPort: number;
  hostIp?: string;
}

export interface DnsConfig {
  servers: string[];
  searches: string[];
  options: string[];
}

export interface ContainerConfig {
  metadata: { name: string; attempt: number };
  image: { image: string };
  command: string[];
  args: string[];
  workingDir?: string;
  envs: { key: string; value: string }[];
  mounts: Mount[];
  labels: Record<string, string>;
  annotations: Record<string, string>;
  /** Relative to the sandbox's log directory. */
  logPath: string;
  stdin?: boolean;
  stdinOnce?: boolean;
  tty?: boolean;
  linux: { resources: Resources; securityContext: ContainerSecurity };
}

export interface Mount {
  containerPath: string;
  hostPath: string;
  readonly?: boolean;
  recursiveReadOnly?: boolean;
  propagation?: 'PROPAGATION_PRIVATE' | 'PROPAGATION_HOST_TO_CONTAINER' | 'PROPAGATION_BIDIRECTIONAL';
}

/** Takes away a quota or limit that is set. */
export const NO_LIMIT = -1;

/** A quota or limit of 0 means that none is set. */
export interface Limits {
  cpuShares: number;
  cpuPeriod: number;
  cpuQuota: number;
  memoryLimitInBytes: number;
}

/** These four alone, and 0 for a limit that was taken away. */
export function limitsIn({ cpuShares, cpuPeriod, cpuQuota, memoryLimitInBytes }: Limits): Limits {
  return { cpuShares, cpuPeriod, cpuQuota: Math.max(cpuQuota, 0), memoryLimitInBytes: Math.max(memoryLimitInBytes, 0) };
}

export interface Resources extends Limits {
  oomScoreAdj: number;
  memorySwapLimitInBytes?: number;
  unified?: Record<string, string>;
}

type NamespaceMode = 'POD' | 'CONTAINER' | 'NODE' | 'TARGET';

export interface NamespaceOptions {
  network: NamespaceMode;
  pid: NamespaceMode;
  ipc: NamespaceMode;
  targetId?: string;
}

export interface SecurityProfile {
  profileType: string;
  localhostRef?: string;
}

export interface SandboxSecurity {
  namespaceOptions: NamespaceOptions;
  selinuxOptions?: { user?: string; role?: string; type?: string; level?: string };
  runAsUser?: { value: number };
  runAsGroup?: { value: number };
  supplementalGroups: number[];
  privileged: boolean;
  seccomp: SecurityProfile;
}

export interface ContainerSecurity extends SandboxSecurity {
  runAsUsername?: string;
  capabilities: { addCapabilities: readonly string[]; dropCapabilities: readonly string[] };
  readonlyRootfs: boolean;
  noNewPrivs: boolean;
  maskedPaths: readonly string[];
  readonlyPaths: readonly string[];
  apparmor?: SecurityProfile;
  supplementalGroupsPolicy?: string;
}

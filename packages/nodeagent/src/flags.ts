import { join } from 'node:path';
import { Quantity } from '@coracle/api';
import { type FlagType, type FlagValues, flag, flagTypes, optionalFlag } from '@coracle/component';
import type { NodeSettings } from './model/settings.ts';
import { networkFlags } from './network/flags.ts';
import {
  DEFAULT_IMAGE_GC_THRESHOLD,
  DEFAULT_THRESHOLDS,
  parseSignal,
  parseThreshold,
} from './pods/eviction/thresholds.ts';

const { duration, file, integer, ipv4, listOf, pairs, path, port, text } = flagTypes;

const taint: FlagType<NodeSettings['taints'][number]> = {
  placeholder: 'key=value:effect',
  parse(given) {
    const [, key, value, effect] = /^([^=:]+)(?:=([^:]*))?:(NoSchedule|PreferNoSchedule|NoExecute)$/.exec(given) ?? [];
    if (key && effect) return { key, value, effect };
    throw new Error(`${JSON.stringify(given)} is not KEY[=VALUE]:NoSchedule, :PreferNoSchedule or :NoExecute`);
  },
};

const bytes: FlagType<number> = {
  placeholder: 'size',
  parse(given) {
    const size = Quantity.tryParse(given)?.value ?? 0;
    if (size > 0) return size;
    throw new Error(`${JSON.stringify(given)} is not a size such as 10Mi`);
  },
};

const threshold = { placeholder: 'size|percent', parse: parseThreshold };
const evictionSignal = { placeholder: 'signal<level', parse: parseSignal };

function atLeast(least: number, words: string, type: FlagType<number>): FlagType<number> {
  return {
    ...type,
    parse(given) {
      if (type.parse(given) < least) throw new Error(`${JSON.stringify(given)} is less than ${words}`);
      return type.parse(given);
    },
  };
}

export const agentFlags = {
  hostnameOverride: optionalFlag(text, "the node's name (default: the machine's)"),
  nodeIp: optionalFlag(ipv4, "the node's address (default: the machine's first)"),
  nodeLabels: flag(pairs, '', 'labels for the Node, when it is first registered'),
  registerWithTaints: flag(listOf(taint), '', 'taints for the Node, when it is first registered'),
  maxPods: flag(integer, '110', 'the most pods to run'),
  nodeStatusUpdateFrequency: flag(atLeast(100, '100ms', duration), '8s', "how often to renew the node's Lease"),
  crashBackOff: flag(atLeast(1, '1ms', duration), '10s', 'the first pause before a crashed container runs again'),
  containerRuntimeEndpoint: flag(text, 'unix:///run/containerd/containerd.sock', "containerd's socket"),
  rootDir: flag(path, '/var/lib/coracle/agent', "where pods' volumes and other files are kept"),
  podLogsDir: flag(path, '/var/log/pods', "where containers' logs are kept"),
  containerLogMaxSize: flag(bytes, '10Mi', "the size at which a container's log is rotated"),
  containerLogMaxFiles: flag(atLeast(2, '2', integer), '5', 'how many log files each run of a container keeps'),
  podMaxPids: flag(integer, '4096', 'the most processes and threads in a pod, or 0 for no limit'),
  evictionHard: flag(listOf(evictionSignal), '', 'levels at which to evict pods, such as memory.available<500Mi'),
  evictionPressureTransitionPeriod: flag(duration, '30s', 'how long a pressure condition outlasts its shortage'),
  imageGcThreshold: optionalFlag(
    threshold,
    'remove unused pulled images below this much free disk (default: the lesser of 5Gi and 15%)',
  ),
  minimumImageTtlDuration: flag(duration, '2m', 'how long an unused image stays, unless the disk is under pressure'),
  cgroupRoot: flag(text, '/', "the cgroup to put the pods' cgroups under"),
  hostPathRoot: flag(path, '/', 'the folder in which hostPath and local volumes resolve'),
  port: flag(port, '10250', 'where to serve logs, exec and metrics'),
  tlsCertFile: optionalFlag(file, 'the certificate for that port (required for a real node)'),
  tlsPrivateKeyFile: optionalFlag(file, 'its key (required for a real node)'),
  clientCaFile: optionalFlag(file, "the authority of callers' client certificates (required for a real node)"),
  shutdownFile: optionalFlag(path, 'once this file exists, stop every pod gracefully; keep it on a tmpfs such as /run'),
  simulated: optionalFlag(path, 'run one simulated node for each NAME.kubeconfig in this folder, and no real one'),
  ...networkFlags,
};

export type AgentFlags = FlagValues<typeof agentFlags>;

export function sharedSettings(flags: AgentFlags): Omit<NodeSettings, 'name' | 'ip' | 'port'> {
  return {
    labels: flags.nodeLabels,
    taints: flags.registerWithTaints,
    maxPods: flags.maxPods,
    heartbeatInterval: flags.nodeStatusUpdateFrequency,
    crashBackOff: flags.crashBackOff,
    clusterDomain: flags.clusterDomain,
    machineAddress: flags.machineAddress,
    eviction: {
      thresholds: { ...DEFAULT_THRESHOLDS, ...Object.fromEntries(flags.evictionHard) },
      pressureTransitionPeriod: flags.evictionPressureTransitionPeriod,
      imageGcThreshold: flags.imageGcThreshold ?? DEFAULT_IMAGE_GC_THRESHOLD,
      minimumImageAge: flags.minimumImageTtlDuration,
    },
    shutdown: flags.shutdownFile
      ? { requestFile: flags.shutdownFile, recordDir: join(flags.rootDir, 'interrupted') }
      : undefined,
  };
}

import { hostPorts, type Pod } from '@coracle/api';
import type { NodeContext } from '../model/context.ts';
import { RUNTIME_LABELS, type SandboxConfig } from '../model/runtime-config.ts';
import { podDns, podHostname } from './names.ts';
import { sandboxSecurity } from './security.ts';

export function podLabels({ metadata }: Pod): Record<string, string> {
  return {
    [RUNTIME_LABELS.podName]: metadata.name,
    [RUNTIME_LABELS.podNamespace]: metadata.namespace,
    [RUNTIME_LABELS.podUid]: metadata.uid,
  };
}

export function sandboxConfig({ host, monitor, settings }: NodeContext, pod: Pod, attempt: number): SandboxConfig {
  const { name, namespace, uid, labels, annotations = {} } = pod.metadata;
  const sysctls = pod.spec.securityContext?.sysctls ?? [];
  return {
    metadata: { name, namespace, uid, attempt },
    hostname: pod.spec.hostNetwork ? '' : podHostname(pod, settings),
    logDirectory: host.logDirectory(pod),
    dnsConfig: podDns(pod, host.resolver(), settings),
    portMappings: hostPorts(pod).map(({ protocol, containerPort, hostPort, hostIP }) => ({
      protocol,
      containerPort,
      hostPort,
      hostIp: hostIP,
    })),
    labels: { ...labels, ...podLabels(pod) },
    annotations,
    linux: {
      cgroupParent: host.cgroupParent(uid, monitor.info.cgroupDriver),
      securityContext: sandboxSecurity(pod),
      sysctls: Object.fromEntries(sysctls.map(({ name, value }) => [name.replaceAll('/', '.'), value])),
    },
  };
}

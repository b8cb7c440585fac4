// What a pod calls itself, and how it finds others: its host name, resolv.conf and hosts file.

import { isLoopback, MACHINE_HOST_NAME, type Pod } from '@coracle/api';
import type { DnsConfig } from '../model/runtime-config.ts';
import type { ClusterNames } from '../model/settings.ts';

const MAX_SERVERS = 3;
const MAX_SEARCHES = 32;
const MAX_KERNEL_HOSTNAME = 64;

export function podDns(pod: Pod, node: DnsConfig, cluster: ClusterNames): DnsConfig {
  const base = dnsOfPolicy(pod, node, cluster);
  const { nameservers = [], searches = [], options = [] } = pod.spec.dnsConfig ?? {};
  const ownOptions = options.map(({ name, value }) => (value === undefined ? `${name}` : `${name}:${value}`));
  const byName = new Map([...base.options, ...ownOptions].map((option) => [option.split(':')[0], option]));
  return {
    servers: [...new Set([...base.servers, ...nameservers])].slice(0, MAX_SERVERS),
    searches: [...new Set([...base.searches, ...searches])].slice(0, MAX_SEARCHES),
    options: [...byName.values()],
  };
}

function dnsOfPolicy({ metadata, spec }: Pod, node: DnsConfig, { clusterDns, clusterDomain }: ClusterNames): DnsConfig {
  if (spec.dnsPolicy === 'None') return { servers: [], searches: [], options: [] };
  if (!clusterDns) return node;
  if (spec.dnsPolicy === 'Default' || (spec.hostNetwork && spec.dnsPolicy !== 'ClusterFirstWithHostNet')) {
    // A resolver on the machine's loopback is out of a pod's reach. The cluster's DNS forwards to it.
    const reachable = node.servers.filter((server) => !isLoopback(server));
    return { ...node, servers: reachable.length > 0 ? reachable : [clusterDns] };
  }
  const searches = [`${metadata.namespace}.svc.${clusterDomain}`, `svc.${clusterDomain}`, clusterDomain];
  return { servers: [clusterDns], searches: [...searches, ...node.searches], options: ['ndots:5'] };
}

function namesOf({ metadata, spec }: Pod, { clusterDomain }: ClusterNames): { short: string; full?: string } {
  const short = (spec.hostname || metadata.name).slice(0, 63).replace(/[-.]+$/, '');
  return { short, full: spec.subdomain && `${short}.${spec.subdomain}.${metadata.namespace}.svc.${clusterDomain}` };
}

export function podHostname(pod: Pod, cluster: ClusterNames): string {
  const { short, full } = namesOf(pod, cluster);
  if (!pod.spec.setHostnameAsFQDN || !full) return short;
  if (full.length <= MAX_KERNEL_HOSTNAME) return full;
  throw new Error(
    `failed to construct FQDN from pod hostname and cluster domain, FQDN ${full} is too long ` +
      `(${MAX_KERNEL_HOSTNAME} characters is the max, ${full.length} characters requested)`,
  );
}

export function hostsFile(pod: Pod, cluster: ClusterNames, readNodeHosts: () => string): string {
  const { short, full } = namesOf(pod, cluster);
  const lines = pod.spec.hostNetwork
    ? ['# Kubernetes-managed hosts file (host network).', readNodeHosts()]
    : [
        '# Kubernetes-managed hosts file.',
        '127.0.0.1\tlocalhost',
        '::1\tlocalhost ip6-localhost ip6-loopback',
        'fe00::0\tip6-localnet',
        'fe00::0\tip6-mcastprefix',
        'fe00::1\tip6-allnodes',
        'fe00::2\tip6-allrouters',
        [pod.status.podIP, full, short].filter(Boolean).join('\t'),
      ];
  // Here it serves every dnsPolicy, and no search domain is tried first.
  const isAliased = pod.spec.hostAliases?.some(({ hostnames }) => hostnames?.includes(MACHINE_HOST_NAME));
  if (cluster.machineAddress && !isAliased) lines.push(`${cluster.machineAddress}\t${MACHINE_HOST_NAME}`);
  const aliases = (pod.spec.hostAliases ?? []).map(({ ip, hostnames = [] }) => [ip, ...hostnames].join('\t'));
  if (aliases.length > 0) lines.push('', '# Entries added by HostAliases.', ...aliases);
  return `${lines.join('\n')}\n`;
}

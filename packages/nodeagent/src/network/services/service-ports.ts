// From Services and EndpointSlices to where each port's traffic goes. Everything that ends up in an
// nftables rule is checked here to be a name, an address or a number.
import {
  type EndpointSlice,
  formatCidr,
  isDnsLabel,
  parseIpv4,
  type Service,
  type ServicePort,
  tryParseCidr,
} from '@coracle/api';

export interface Backend {
  address: string;
  port: number;
  onThisNode: boolean;
}

export interface ProxiedPort {
  /** `namespace/name/tcp/80` */
  id: string;
  protocol: string;
  port: number;
  clusterIp: string;
  nodePort: number | undefined;
  externalIps: string[];
  loadBalancerIps: string[];
  /** If set, only these clients may use the load balancer's addresses. */
  sourceRanges: string[] | undefined;
  backends: Backend[];
  localBackends: Backend[];
  internalLocal: boolean;
  externalLocal: boolean;
  affinitySeconds: number | undefined;
}

const isAddress = (text: string | undefined): text is string => parseIpv4(text ?? '') !== undefined;
const isPort = (port: number | undefined): port is number =>
  Number.isInteger(port) && Number(port) > 0 && Number(port) < 65_536;

export function proxiedPorts(
  { metadata, spec, status }: Service,
  slices: readonly EndpointSlice[],
  node: string,
): ProxiedPort[] {
  const { clusterIP: clusterIp, loadBalancerSourceRanges: sources } = spec;
  const anotherProxys = metadata.labels?.['service.kubernetes.io/service-proxy-name'] !== undefined;
  if (anotherProxys || !isAddress(clusterIp) || !isDnsLabel(metadata.namespace) || !isDnsLabel(metadata.name))
    return [];

  const ingress = spec.type === 'LoadBalancer' ? status.loadBalancer.ingress : undefined;
  const affinitySeconds = Math.trunc(spec.sessionAffinityConfig?.clientIP?.timeoutSeconds ?? 10_800);
  return (spec.ports ?? [])
    .filter(({ protocol, port }) => /^(TCP|UDP|SCTP)$/.test(protocol) && isPort(port))
    .map((port) => {
      const protocol = port.protocol.toLowerCase();
      const candidates = candidatesFor(port, slices, node);
      return {
        id: `${metadata.namespace}/${metadata.name}/${protocol}/${port.port}`,
        protocol,
        port: port.port,
        clusterIp,
        nodePort: isPort(port.nodePort) ? port.nodePort : undefined,
        externalIps: spec.externalIPs?.filter(isAddress) ?? [],
        loadBalancerIps: (ingress ?? []).flatMap(({ ip, ipMode }) => (isAddress(ip) && ipMode !== 'Proxy' ? ip : [])),
        sourceRanges: sources?.length
          ? sources.flatMap((text) => tryParseCidr(text.trim()) ?? []).map(formatCidr)
          : undefined,
        backends: usable(candidates),
        localBackends: usable(candidates.filter(({ backend }) => backend.onThisNode)),
        internalLocal: spec.internalTrafficPolicy === 'Local',
        externalLocal: spec.externalTrafficPolicy === 'Local',
        affinitySeconds: spec.sessionAffinity === 'ClientIP' ? affinitySeconds : undefined,
      };
    });
}

interface Candidate {
  backend: Backend;
  ready: boolean;
  draining: boolean;
}

function candidatesFor(
  { name = '', protocol }: ServicePort,
  slices: readonly EndpointSlice[],
  node: string,
): Candidate[] {
  return slices.flatMap((slice) => {
    const port = slice.ports?.find((each) => (each.name ?? '') === name && (each.protocol ?? 'TCP') === protocol)?.port;
    return (slice.endpoints ?? []).flatMap(({ addresses: [address], conditions, nodeName }) => {
      if (!isAddress(address) || !isPort(port)) return [];
      const { ready = true, serving = true, terminating = false } = conditions ?? {};
      return { backend: { address, port, onThisNode: nodeName === node }, ready, draining: serving && terminating };
    });
  });
}

/** The ready ones or, when there is none, those that still serve while they shut down. Sorted, each once. */
function usable(candidates: Candidate[]): Backend[] {
  const ready = candidates.filter((each) => each.ready);
  const chosen = ready.length > 0 ? ready : candidates.filter((each) => each.draining);
  const unique = new Map(chosen.map(({ backend }) => [`${backend.address}:${backend.port}`, backend]));
  return [...unique].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, backend]) => backend);
}

// From Services and EndpointSlices to where each port's traffic goes. Everything that ends up in an
// nftables rule is checked here to be a name, an address or a number.
import {
  type EndpointConditions,
  type EndpointSlice,
  formatCidr,
  isDnsLabel,
  parseIpv4,
  type Service,
  tryParseCidr,
  unproxiedLabel,
  usableEndpoints,
} from '@coracle/api';

export interface Endpoint {
  address: string;
  port: number;
  onThisNode: boolean;
}

export interface ProxiedService {
  /** `namespace/name` */
  id: string;
  clusterIp: string;
  externalIps: string[];
  loadBalancerIps: string[];
  /** If set, only these clients may use the load balancer's addresses. */
  sourceRanges: string[] | undefined;
  internalLocal: boolean;
  externalLocal: boolean;
  /** Whether a load balancer's traffic can go on to another node with the client's address. */
  repliesReturn?: boolean;
  affinitySeconds: number | undefined;
  ports: ProxiedPort[];
}

export interface ProxiedPort {
  /** `namespace/name/tcp/80` */
  id: string;
  protocol: string;
  port: number;
  nodePort: number | undefined;
  endpoints: Endpoint[];
  localEndpoints: Endpoint[];
}

const isAddress = (text: string | undefined): text is string => parseIpv4(text ?? '') !== undefined;
const isPort = (port: number | undefined): port is number =>
  Number.isInteger(port) && Number(port) > 0 && Number(port) < 65_536;

/** Nothing if the Service has no cluster IP, or a label leaves it to something else. */
export function proxiedService(
  { metadata, spec, status }: Service,
  slices: readonly EndpointSlice[],
  node: string,
): ProxiedService | undefined {
  const { clusterIP: clusterIp, loadBalancerSourceRanges: sources } = spec;
  if (
    unproxiedLabel(metadata) ||
    !isAddress(clusterIp) ||
    !isDnsLabel(metadata.namespace) ||
    !isDnsLabel(metadata.name)
  )
    return undefined;

  const id = `${metadata.namespace}/${metadata.name}`;
  const ingress = spec.type === 'LoadBalancer' ? status.loadBalancer.ingress : undefined;
  const affinitySeconds = Math.trunc(spec.sessionAffinityConfig?.clientIP?.timeoutSeconds ?? 10_800);
  const candidatesByPort = findCandidates(slices, node);
  return {
    id,
    clusterIp,
    externalIps: spec.externalIPs?.filter(isAddress) ?? [],
    loadBalancerIps: (ingress ?? []).flatMap(({ ip, ipMode }) => (isAddress(ip) && ipMode !== 'Proxy' ? ip : [])),
    sourceRanges: sources?.length
      ? sources.flatMap((text) => tryParseCidr(text.trim()) ?? []).map(formatCidr)
      : undefined,
    internalLocal: spec.internalTrafficPolicy === 'Local',
    externalLocal: spec.externalTrafficPolicy === 'Local',
    affinitySeconds: spec.sessionAffinity === 'ClientIP' ? affinitySeconds : undefined,
    ports: (spec.ports ?? [])
      .filter(({ protocol, port }) => /^(TCP|UDP|SCTP)$/.test(protocol) && isPort(port))
      .map((port) => {
        const protocol = port.protocol.toLowerCase();
        const candidates = candidatesByPort.get(portKey(port)) ?? [];
        return {
          id: `${id}/${protocol}/${port.port}`,
          protocol,
          port: port.port,
          nodePort: isPort(port.nodePort) ? port.nodePort : undefined,
          endpoints: usable(candidates),
          localEndpoints: usable(candidates.filter(({ endpoint }) => endpoint.onThisNode)),
        };
      }),
  };
}

interface Candidate {
  endpoint: Endpoint;
  conditions?: EndpointConditions | undefined;
}

const portKey = ({ name = '', protocol = 'TCP' }: { name?: string; protocol?: string }) => `${name}/${protocol}`;

function findCandidates(slices: readonly EndpointSlice[], node: string): Map<string, Candidate[]> {
  const byPort = new Map<string, Candidate[]>();
  for (const { ports, endpoints } of slices) {
    for (const { port, ...named } of ports ?? []) {
      const candidates = byPort.get(portKey(named)) ?? [];
      byPort.set(portKey(named), candidates);
      for (const {
        addresses: [address],
        conditions,
        nodeName,
      } of endpoints ?? []) {
        if (!isAddress(address) || !isPort(port)) continue;
        candidates.push({ endpoint: { address, port, onThisNode: nodeName === node }, conditions });
      }
    }
  }
  return byPort;
}

/** Sorted, each once. */
function usable(candidates: Candidate[]): Endpoint[] {
  const chosen = usableEndpoints(candidates);
  const unique = new Map(chosen.map(({ endpoint }) => [`${endpoint.address}:${endpoint.port}`, endpoint]));
  return [...unique].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, endpoint]) => endpoint);
}

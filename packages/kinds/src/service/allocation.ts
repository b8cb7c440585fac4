// Addresses and ports are only proposed here, from this server's cache. Storage makes them unique: it writes a
// Service together with its claims, and the write starts again if one of them was taken meanwhile.
import {
  type Cidr,
  DEFAULT_SERVICE_CIDR,
  formatCidr,
  formatIpv4,
  type IPAddress,
  internalError,
  ipv4RangesOf,
  isDeleting,
  objectKey,
  parseIpv4,
  recordsClusterIp,
  type Service,
  type ServiceCIDR,
} from '@coracle/api';
import type { Field } from '../validation/field.ts';
import { hasNodePorts, needsClusterIp, needsHealthCheckPort } from './defaults.ts';

export interface Range {
  first: number;
  last: number;
}

export interface ServiceRanges {
  /** That of the flag. ServiceCIDRs add further ones. */
  addresses: Cidr;
  nodePorts: Range;
  /** A cluster that has no DNS keeps no address for it. */
  withoutDns?: boolean;
}

/** Which addresses there are, and who holds each address and port, as far as this server knows. */
export interface Claims {
  /** As `namespace/name`. */
  claimant(claim: string): string | undefined;
  ipAddress(name: string): IPAddress | undefined;
  serviceCidrs(): ServiceCIDR[];
  /** Waits until it knows what other servers have claimed and released. */
  catchUp(): Promise<void>;
}

export const addressClaim = (address: string) => `cluster-ip/${address}`;
const portClaim = (port: number) => `node-port/${port}`;
const contains = ({ first, last }: Range, value: number) => value >= first && value <= last;

/** Without the network and broadcast addresses. */
const usable = ({ first, size }: Cidr): Range => ({ first: first + 1, last: first + size - 2 });

/** Places in the range that every pod knows beforehand: the API server's and the cluster DNS's. */
function reservedFor(address: number, { addresses, withoutDns }: ServiceRanges): string | undefined {
  const offset = address - addresses.first;
  if (offset === 1) return 'default/kubernetes';
  return offset === 10 && !withoutDns ? 'kube-system/kube-dns' : undefined;
}

/** A Service as `namespace/name`, or the name of an IPAddress by which a user keeps the address from all Services. */
function holderOf(address: number, ranges: ServiceRanges, claims: Claims): string | undefined {
  const text = formatIpv4(address);
  const service = reservedFor(address, ranges) ?? claims.claimant(addressClaim(text));
  if (service) return service;
  const record = claims.ipAddress(text);
  // The cluster's own record outlasts its Service by a moment, and holds nothing.
  return record && !recordsClusterIp(record) ? text : undefined;
}

/** The ranges that give out addresses, in the order in which they are used. */
function openRanges(firstRange: Cidr, claims: Claims): Cidr[] {
  const further = claims
    .serviceCidrs()
    .filter((each) => each.metadata.name !== DEFAULT_SERVICE_CIDR && !isDeleting(each));
  return [firstRange, ...further.flatMap(ipv4RangesOf)];
}

export function claimsOf({ spec }: Service): string[] {
  const ports = new Set([...(spec.ports ?? []).map(({ nodePort }) => nodePort), spec.healthCheckNodePort]);
  const claims = [...ports].flatMap((port) => (port ? [portClaim(port)] : []));
  return spec.clusterIP && spec.clusterIP !== 'None' ? [addressClaim(spec.clusterIP), ...claims] : claims;
}

export function allocate(service: Service, ranges: ServiceRanges, claims: Claims, isNew: boolean): void {
  const { addresses, nodePorts } = ranges;
  const { spec } = service;
  if (needsClusterIp(spec) && !spec.clusterIP && !spec.clusterIPs && spec.ipFamilies?.[0] !== 'IPv6') {
    const isFree = (address: number) => !holderOf(address, ranges, claims);
    spec.clusterIP = formatIpv4(pickFree(openRanges(addresses, claims).map(usable), isFree, 'serviceIP'));
  }

  const own = new Set(claimsOf(service));
  const isFree = (port: number) => !own.has(portClaim(port)) && !claims.claimant(portClaim(port));
  const nextPort = () => {
    const port = pickFree([nodePorts], isFree, 'nodePort');
    own.add(portClaim(port));
    return port;
  };
  if (hasNodePorts(spec) && spec.allocateLoadBalancerNodePorts !== false) {
    // In a new Service, one port served over both TCP and UDP gets one node port.
    const byPort = new Map(spec.ports?.flatMap(({ port, nodePort }) => (nodePort ? [[port, nodePort]] : [])));
    for (const port of spec.ports ?? []) {
      port.nodePort ||= (isNew ? byPort.get(port.port) : undefined) ?? nextPort();
      byPort.set(port.port, port.nodePort);
    }
  }
  if (needsHealthCheckPort(spec)) spec.healthCheckNodePort ||= nextPort();
}

/** The parts of a range in the order of their use. The low end comes last, as people pick from there by hand. */
function bandsOf({ first, last }: Range): { start: number; count: number }[] {
  const size = last - first + 1;
  const lowEnd = size <= 16 ? 0 : Math.min(Math.max(16, Math.floor(size / 16)), 256);
  return [
    { start: first + lowEnd, count: size - lowEnd },
    { start: first, count: lowEnd },
  ];
}

/** A random choice keeps concurrent writers apart. */
function pickFree(ranges: readonly Range[], isFree: (value: number) => boolean, what: string): number {
  for (const { start, count } of ranges.flatMap(bandsOf)) {
    const offset = Math.floor(Math.random() * count);
    for (let step = 0; step < count; step++) {
      const value = start + ((offset + step) % count);
      if (isFree(value)) return value;
    }
  }
  throw internalError(`failed to allocate a ${what}: range is full`);
}

/** What a Service already holds stays its own, even if the ranges have since changed. */
export function checkAllocations(
  service: Field<Service>,
  old: Service | undefined,
  serviceRanges: ServiceRanges,
  claims: Claims,
): void {
  const { addresses, nodePorts } = serviceRanges;
  const self = service.value && objectKey(service.value.metadata);
  const held = new Set(old ? claimsOf(old) : []);
  const isAnother = (holder: string | undefined) => holder !== undefined && holder !== self;
  const spec = service.at('spec');

  if (!spec.value || !needsClusterIp(spec.value)) return;
  const address = spec.value.clusterIP ?? 'None';
  // An address that is set cannot change, which validation says.
  if (address !== 'None' && !old?.spec.clusterIP) {
    const number = parseIpv4(address) ?? -1;
    const refuse = (why: string) => spec.at('clusterIPs').invalid(`failed to allocate IP ${address}: ${why}`);
    const ranges = openRanges(addresses, claims);
    if (!ranges.some((range) => contains(usable(range), number))) {
      const valid = ranges.map(formatCidr).join(', ');
      refuse(`the provided IP (${address}) is not in the valid range. The range of valid IPs is ${valid}`);
    } else if (isAnother(holderOf(number, serviceRanges, claims))) refuse('provided IP is already allocated');
  }

  if (!hasNodePorts(spec.value)) return;
  const ports = spec.at('ports').items();
  // On create, only ports of one number may share a node port.
  const sharers = new Map<number | undefined, number | undefined>();
  for (const port of old ? [] : ports) {
    const { nodePort, port: number } = port.value ?? {};
    if (nodePort && (sharers.get(nodePort) ?? number) !== number)
      port.at('nodePort').invalid('provided port is already allocated');
    sharers.set(nodePort, number);
  }
  for (const field of [
    ...ports.map((port) => port.at('nodePort')),
    ...(needsHealthCheckPort(spec.value) ? [spec.at('healthCheckNodePort')] : []),
  ]) {
    const port = field.value;
    if (!port || held.has(portClaim(port))) continue;
    if (!contains(nodePorts, port)) {
      field.invalid(
        `provided port is not in the valid range. The range of valid ports is ${nodePorts.first}-${nodePorts.last}`,
      );
    } else if (claims.claimant(portClaim(port))) field.invalid('provided port is already allocated');
  }
}

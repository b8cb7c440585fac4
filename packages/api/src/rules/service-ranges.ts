// A ServiceCIDR is a range from which Services get their cluster IPs, and an IPAddress says who has one address.
import type { IPAddress, ServiceCIDR } from '../objects/kinds.generated.ts';
import { type Cidr, tryParseCidr } from '../values/ipv4.ts';

/** The ServiceCIDR that shows the API server's `--service-cluster-ip-range`. */
export const DEFAULT_SERVICE_CIDR = 'kubernetes';

const MANAGED_BY = 'ipaddress.kubernetes.io/managed-by';
const ALLOCATOR = 'ipallocator.k8s.io';

export const CLUSTER_IP_LABELS = { 'ipaddress.kubernetes.io/ip-family': 'IPv4', [MANAGED_BY]: ALLOCATOR } as const;

/** Whether it is the cluster's own record of a Service's address. Any other IPAddress is a user's. */
export const recordsClusterIp = ({ metadata }: IPAddress): boolean => metadata.labels?.[MANAGED_BY] === ALLOCATOR;

export const ipv4RangesOf = ({ spec }: ServiceCIDR): Cidr[] =>
  (spec.cidrs ?? []).flatMap((text) => tryParseCidr(text) ?? []);

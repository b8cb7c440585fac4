import { equalJson, ipFamily, type Service, type ServiceSpec } from '@coracle/api';

const THREE_HOURS = 10_800;

export const needsClusterIp = ({ type }: ServiceSpec): boolean => type !== 'ExternalName';

export const hasNodePorts = ({ type }: ServiceSpec): boolean => type === 'NodePort' || type === 'LoadBalancer';

export const isReachableFromOutside = (spec: ServiceSpec): boolean =>
  hasNodePorts(spec) || (spec.type === 'ClusterIP' && Boolean(spec.externalIPs?.length));

export const needsHealthCheckPort = (spec: ServiceSpec): boolean =>
  spec.type === 'LoadBalancer' && spec.externalTrafficPolicy === 'Local';

export function defaultService({ spec, status }: Service): void {
  spec.type ||= 'ClusterIP';
  spec.sessionAffinity ||= 'None';
  if (spec.sessionAffinity === 'None') delete spec.sessionAffinityConfig;
  if (spec.sessionAffinity === 'ClientIP') {
    spec.sessionAffinityConfig = {
      clientIP: { timeoutSeconds: spec.sessionAffinityConfig?.clientIP?.timeoutSeconds ?? THREE_HOURS },
    };
  }
  for (const port of spec.ports ?? []) {
    port.protocol ||= 'TCP';
    port.targetPort ||= port.port;
  }
  if (isReachableFromOutside(spec)) spec.externalTrafficPolicy ||= 'Cluster';
  if (needsClusterIp(spec)) spec.internalTrafficPolicy ??= 'Cluster';
  if (spec.type === 'LoadBalancer') spec.allocateLoadBalancerNodePorts ??= true;
  for (const ingress of (spec.type === 'LoadBalancer' && status?.loadBalancer?.ingress) || [])
    if (ingress.ip) ingress.ipMode ??= 'VIP';
}

/** Coracle's Services are IPv4 only, so the newer plural fields follow from `clusterIP`. */
export function completeAddresses(spec: ServiceSpec): void {
  if (spec.clusterIP) spec.clusterIPs ??= [spec.clusterIP];
  if (!needsClusterIp(spec)) {
    // It means nothing without an address. Only a value that is refused stays.
    if (spec.internalTrafficPolicy === 'Cluster' || spec.internalTrafficPolicy === 'Local')
      delete spec.internalTrafficPolicy;
    return;
  }
  if (ipFamily(spec.clusterIP ?? '') !== 'IPv6') spec.ipFamilies ??= ['IPv4'];
  spec.ipFamilyPolicy ??= 'SingleStack';
}

/** A manifest does not name what the server chose for it. An update keeps that, for as long as it is of use. */
export function carryOver(service: Service, { spec: old }: Service): void {
  const { spec } = service;
  if (needsClusterIp(spec) && needsClusterIp(old)) {
    spec.clusterIP ||= old.clusterIP;
    spec.ipFamilyPolicy ??= old.ipFamilyPolicy;
    // An old client changes only the singular field.
    if (spec.clusterIP !== old.clusterIP && equalJson(spec.clusterIPs, old.clusterIPs)) delete spec.clusterIPs;
  }
  if (hasNodePorts(spec) && spec.allocateLoadBalancerNodePorts !== false) keepNodePorts(spec, old);
  if (needsHealthCheckPort(spec)) spec.healthCheckNodePort ||= old.healthCheckNodePort;
  dropLeftovers(spec, old);
  if (spec.type !== 'LoadBalancer') service.status = { ...service.status, loadBalancer: {} };
}

function keepNodePorts({ ports = [] }: ServiceSpec, old: ServiceSpec): void {
  const asked = new Set(ports.map(({ nodePort }) => nodePort));
  const had = new Map(old.ports?.map(({ name, nodePort }) => [name, nodePort]));
  for (const port of ports) {
    const before = had.get(port.name);
    if (!port.nodePort && before && !asked.has(before)) port.nodePort = before;
  }
}

const isLoadBalancer = ({ type }: ServiceSpec) => type === 'LoadBalancer';

const fieldsByNeed: [isNeeded: (spec: ServiceSpec) => boolean, keys: (keyof ServiceSpec)[]][] = [
  [needsClusterIp, ['clusterIP', 'clusterIPs', 'ipFamilies', 'ipFamilyPolicy', 'internalTrafficPolicy']],
  [isReachableFromOutside, ['externalTrafficPolicy']],
  [needsHealthCheckPort, ['healthCheckNodePort']],
  [isLoadBalancer, ['allocateLoadBalancerNodePorts', 'loadBalancerClass']],
];

/** A change of type clears the fields that only the old type had, unless the user has changed them too. */
function dropLeftovers(spec: ServiceSpec, old: ServiceSpec): void {
  for (const [isNeeded, keys] of fieldsByNeed) {
    if (!isNeeded(old) || isNeeded(spec)) continue;
    for (const key of keys) if (equalJson(spec[key], old[key])) delete spec[key];
  }
  if (hasNodePorts(spec) || !hasNodePorts(old)) return;
  const had = new Set(old.ports?.map(({ nodePort }) => nodePort));
  for (const port of spec.ports ?? []) if (had.has(port.nodePort)) delete port.nodePort;
}

import { ipFamily, type Service, type ServicePort, type ServiceSpec } from '@coracle/api';
import { PROTOCOLS } from '../pod/containers.ts';
import type { Field } from '../validation/field.ts';
import {
  cidr,
  dnsLabel,
  dnsSubdomain,
  ipAddress,
  portNumber,
  portNumberOrName,
  qualifiedName,
} from '../validation/formats.ts';
import { checkLabels } from '../validation/selectors.ts';
import { routableAddress } from '../validation/special-addresses.ts';
import { hasNodePorts, isReachableFromOutside, needsClusterIp, needsHealthCheckPort } from './defaults.ts';

const ONE_DAY = 86_400;
const SINGLE_STACK_ONLY = 'this cluster is not configured for dual-stack services';

export function checkService(spec: Field<ServiceSpec>, old: ServiceSpec | undefined): void {
  const { value } = spec;
  if (!value) return;
  spec.at('type').oneOf(['ClusterIP', 'ExternalName', 'LoadBalancer', 'NodePort']);
  if (!needsClusterIp(value)) checkExternalName(spec);
  else if (value.clusterIP !== 'None') spec.at('ports').required();
  else if (hasNodePorts(value))
    spec.at('clusterIPs').items()[0]?.invalid(`may not be set to 'None' for ${value.type} services`);
  checkPorts(spec.at('ports'), value);
  checkLabels(spec.at('selector'));
  checkAffinity(spec);
  for (const address of spec.at('externalIPs').items()) address.mustBe(routableAddress);
  checkLoadBalancer(spec, value);
  checkTrafficPolicies(spec, value);
  if (old) checkUpdate(spec, value, old);
}

/** What must hold before an address can be allocated: first the form of the fields, then what they ask for. */
export function checkAddresses(spec: Field<ServiceSpec>): void {
  const { value } = spec;
  if (!value || !needsClusterIp(value) || !spec.passes(checkAddressFields)) return;
  const policy = spec.at('ipFamilyPolicy');
  const isCoherent = policy.passes(() => {
    const fault = "must be 'RequireDualStack' or 'PreferDualStack' when multiple";
    if (policy.value === 'SingleStack' && spec.at('clusterIPs').length > 1)
      policy.invalid(`${fault} cluster IPs are specified`);
    if (policy.value === 'SingleStack' && spec.at('ipFamilies').length > 1)
      policy.invalid(`${fault} IP families are specified`);
    for (const address of spec.at('clusterIPs').items().slice(spec.at('ipFamilies').length))
      if (ipFamily(address.value ?? '') === 'IPv6') address.invalid('IPv6 is not configured on this cluster');
  });
  if (!isCoherent) return;
  if (policy.value === 'RequireDualStack' && (value.clusterIP !== 'None' || value.selector))
    policy.invalid(SINGLE_STACK_ONLY);
  if (spec.at('clusterIPs').length > 1) spec.at('clusterIPs').invalid(SINGLE_STACK_ONLY);
  for (const family of spec.at('ipFamilies').items())
    if (family.value === 'IPv6') family.invalid('not configured on this cluster');
}

function checkAddressFields(spec: Field<ServiceSpec>): void {
  const addresses = spec.at('clusterIPs');
  const [first, ...others] = addresses.items();
  if (!spec.value?.clusterIP) addresses.is(() => ['must be empty when `clusterIP` is not specified']);
  else if (first?.value !== spec.value.clusterIP) addresses.invalid('first value must match `clusterIP`');
  if (first?.value !== 'None') first?.mustBe(ipAddress);
  else if (others.length > 0) addresses.invalid("'None' must be the first and only value");
  for (const address of others)
    if (address.value !== 'None' || spec.value?.clusterIP !== 'None') address.mustBe(ipAddress);
  if (others.length > 1) addresses.invalid('may only hold up to 2 values');
  const families = new Set<string>();
  for (const family of spec.at('ipFamilies').items()) family.mustBeOneOf(['IPv4', 'IPv6']).uniqueIn(families);
  spec.at('ipFamilyPolicy').oneOf(['PreferDualStack', 'RequireDualStack', 'SingleStack']);
  checkFamiliesOfAddresses(addresses, spec.value?.ipFamilies ?? []);
}

function checkFamiliesOfAddresses(addresses: Field<string[]>, wanted: string[]): void {
  const found = addresses.value?.map(ipFamily) ?? [];
  if (found.includes(undefined)) return;
  if (found.length > 1 && new Set(found).size === 1)
    addresses.invalid('may specify no more than one IP for each IP family');
  for (const [index, address] of addresses.items().entries()) {
    const family = wanted[index];
    if ((family === 'IPv4' || family === 'IPv6') && family !== found[index])
      address.invalid(`expected an ${family} value as indicated by \`ipFamilies[${index}]\``);
  }
}

export const TOPOLOGY_MODE = 'service.kubernetes.io/topology-mode';
export const TOPOLOGY_HINTS = 'service.kubernetes.io/topology-aware-hints';
const SOURCE_RANGES = 'service.beta.kubernetes.io/load-balancer-source-ranges';

export function checkServiceAnnotations(service: Field<Service>): void {
  const annotations = service.at('metadata').at('annotations');
  const at = (key: string) => annotations.child(`[${key}]`).holding(annotations.value?.[key]);
  const hints = at(TOPOLOGY_HINTS).value;
  if (hints !== undefined && at(TOPOLOGY_MODE).value !== undefined)
    at(TOPOLOGY_MODE).unchanged(hints, `must match annotations[${TOPOLOGY_HINTS}] when both are specified`);

  const ranges = at(SOURCE_RANGES);
  if (ranges.value === undefined || service.value?.spec.loadBalancerSourceRanges) return;
  if (service.value?.spec.type !== 'LoadBalancer') ranges.forbidden("may only be used when `type` is 'LoadBalancer'");
  for (const range of ranges.value.trim() ? ranges.value.split(',') : []) ranges.holding(range.trim()).mustBe(cidr);
}

function checkExternalName(spec: Field<ServiceSpec>): void {
  for (const key of ['clusterIPs', 'ipFamilies', 'ipFamilyPolicy'] as const) {
    if (spec.value?.[key] !== undefined) spec.at(key).forbidden('may not be set for ExternalName services');
  }
  const name = spec.at('externalName');
  name.holding(name.value?.replace(/\.$/, '')).required().is(dnsSubdomain);
}

function checkPorts(ports: Field<ServicePort[]>, spec: ServiceSpec): void {
  const names = new Set<string>();
  const numbers = new Set<string>();
  const nodePorts = new Set<string>();
  for (const port of ports.items()) {
    if (ports.length > 1) port.at('name').required();
    port.at('name').is(dnsLabel).uniqueIn(names);
    const number = port.at('port').or(0).is(portNumber).value;
    const protocol = port.at('protocol').oneOf(PROTOCOLS).value;
    port.at('targetPort').or(0).is(portNumberOrName);
    port.at('appProtocol').is(qualifiedName);
    port.holding(`${number}/${protocol}`).uniqueIn(numbers);
    const nodePort = port.at('nodePort');
    if (!nodePort.value) continue;
    if (spec.type === 'ClusterIP') nodePort.forbidden("may not be used when `type` is 'ClusterIP'");
    nodePort.holding(`${nodePort.value}/${protocol}`).uniqueIn(nodePorts);
    if (nodePort.value === spec.healthCheckNodePort) nodePort.invalid('provided port is already allocated');
  }
}

function checkAffinity(spec: Field<ServiceSpec>): void {
  spec.at('sessionAffinity').oneOf(['ClientIP', 'None']);
  const timeout = spec.at('sessionAffinityConfig').at('clientIP').at('timeoutSeconds');
  timeout.is((seconds) =>
    seconds > 0 && seconds <= ONE_DAY ? [] : [`must be greater than 0 and less than ${ONE_DAY}`],
  );
}

function checkLoadBalancer(spec: Field<ServiceSpec>, value: ServiceSpec): void {
  const ranges = spec.at('loadBalancerSourceRanges').reportedAt(spec.child('LoadBalancerSourceRanges'));
  for (const range of ranges.items()) range.mustBe((text) => cidr(text.trim()));
  if (value.type === 'LoadBalancer') {
    spec.at('loadBalancerClass').is(qualifiedName);
    return;
  }
  for (const field of [ranges, spec.at('allocateLoadBalancerNodePorts'), spec.at('loadBalancerClass')]) {
    if (field.value !== undefined) field.forbidden("may only be used when `type` is 'LoadBalancer'");
  }
}

function checkTrafficPolicies(spec: Field<ServiceSpec>, value: ServiceSpec): void {
  const external = spec.at('externalTrafficPolicy');
  if (isReachableFromOutside(value)) external.oneOf(['Cluster', 'Local']);
  else if (external.isSet) external.invalid('may only be set for externally-accessible services');
  if (value.healthCheckNodePort && !needsHealthCheckPort(value)) {
    spec
      .at('healthCheckNodePort')
      .invalid("may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'");
  }
  spec.at('internalTrafficPolicy').oneOf(['Cluster', 'Local']);
  spec.at('trafficDistribution').oneOf(['PreferClose', 'PreferSameZone', 'PreferSameNode']);
}

function checkUpdate(spec: Field<ServiceSpec>, value: ServiceSpec, old: ServiceSpec): void {
  const refusal = 'may not change once set';
  if (needsClusterIp(value) && old.clusterIP && value.clusterIP !== old.clusterIP) {
    spec.at('clusterIPs').child('[0]').holding(value.clusterIPs).invalid(refusal);
  }
  if (value.type !== 'LoadBalancer' || old.type !== 'LoadBalancer') return;
  spec.at('loadBalancerClass').unchanged(old.loadBalancerClass, refusal);
  if (
    needsHealthCheckPort(value) &&
    needsHealthCheckPort(old) &&
    value.healthCheckNodePort !== old.healthCheckNodePort
  ) {
    spec.at('healthCheckNodePort').forbidden('field is immutable');
  }
}

// The scheduler can be bypassed, or write late after losing its lease, so the node has the last word.

import {
  type ContainerPort,
  getOwn,
  hostPorts,
  matchesNodeAffinity,
  type Node,
  type Pod,
  podResources,
  Quantity,
} from '@coracle/api';
import type { Explanation } from '../../model/pod.ts';
import { excessOf } from './size.ts';

/** These are confined to the pod's own namespaces, and cannot starve the node. */
const SAFE_SYSCTLS = new Set([
  'kernel.shm_rmid_forced',
  'net.ipv4.ip_local_port_range',
  'net.ipv4.ip_local_reserved_ports',
  'net.ipv4.ip_unprivileged_port_start',
  'net.ipv4.ping_group_range',
  'net.ipv4.tcp_fin_timeout',
  'net.ipv4.tcp_keepalive_intvl',
  'net.ipv4.tcp_keepalive_probes',
  'net.ipv4.tcp_keepalive_time',
  'net.ipv4.tcp_rmem',
  'net.ipv4.tcp_syncookies',
  'net.ipv4.tcp_wmem',
]);

/** Why the node will not run this pod beside the others, if it will not. */
export function rejectionOf(pod: Pod, others: readonly Pod[], node: Node): Explanation | undefined {
  if ((pod.spec.os?.name ?? 'linux') !== 'linux') {
    return { reason: 'PodOSNotSupported', message: "Failed to admit pod as the OS field doesn't match node OS" };
  }
  if (!matchesNodeAffinity(pod.spec, node)) {
    const message = "Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selector";
    return { reason: 'NodeAffinity', message };
  }
  return excessOf(pod) ?? forbiddenSysctl(pod) ?? shortage(pod, others, node) ?? portClash(pod, others);
}

function forbiddenSysctl({ spec }: Pod): Explanation | undefined {
  for (const sysctl of spec.securityContext?.sysctls ?? []) {
    const name = sysctl.name.replaceAll('/', '.');
    const refuse = (why: string) => ({ reason: 'SysctlForbidden', message: `forbidden sysctl: "${name}" ${why}` });
    if (!SAFE_SYSCTLS.has(name)) return refuse('not allowlisted');
    if (name.startsWith('net.') && spec.hostNetwork) return refuse('not allowed with host net enabled');
    if (name.startsWith('kernel.') && spec.hostIPC) return refuse('not allowed with host ipc enabled');
  }
  return undefined;
}

/** Every admission adds up all of the node's pods, so each pod's quantities are parsed only once. */
const knownRequests = new WeakMap<Pod, Map<string, number>>();

const count = (resource: string, amount: Quantity) => (resource === 'cpu' ? amount.millis : amount.value);

function requestsOf(pod: Pod): Map<string, number> {
  const known = knownRequests.get(pod);
  if (known) return known;
  const amounts = [...podResources(pod.spec, 'requests')];
  const requests = new Map(amounts.map(([name, amount]) => [name, count(name, amount)])).set('pods', 1);
  knownRequests.set(pod, requests);
  return requests;
}

/** `only` names the resources to look at. */
export function shortage(
  pod: Pod,
  others: readonly Pod[],
  node: Node,
  only?: readonly string[],
): Explanation | undefined {
  const taken = others.map(requestsOf);
  for (const [name, requested] of requestsOf(pod)) {
    if (only && !only.includes(name)) continue;
    const used = taken.reduce((sum, requests) => sum + (requests.get(name) ?? 0), 0);
    const capacity = count(name, Quantity.parse(getOwn(node.status.allocatable, name) ?? 0));
    if (requested === 0 || used + requested <= capacity) continue;
    const message = `Node didn't have enough resource: ${name}, requested: ${requested}, used: ${used}, capacity: ${capacity}`;
    return { reason: `OutOf${name}`, message };
  }
  return undefined;
}

function portClash(pod: Pod, others: readonly Pod[]): Explanation | undefined {
  const overlap = (a: ContainerPort, b: ContainerPort) =>
    a.hostPort === b.hostPort &&
    a.protocol === b.protocol &&
    (a.hostIP === b.hostIP || [a, b].some(({ hostIP }) => !hostIP || hostIP === '0.0.0.0'));
  const wanted = hostPorts(pod);
  if (wanted.length === 0) return undefined;
  const numbers = new Set(wanted.map(({ hostPort }) => hostPort));
  const held = others.flatMap(hostPorts).filter(({ hostPort }) => numbers.has(hostPort));
  if (!wanted.some((port) => held.some((other) => overlap(port, other)))) return undefined;
  return {
    reason: 'NodePorts',
    message: "Predicate NodePorts failed: node(s) didn't have free ports for the requested pod ports",
  };
}

import { isIPv4 } from 'node:net';
import {
  type EndpointPort,
  isDeleting,
  isPodReady,
  isPodTerminal,
  isSidecar,
  type ObjectReference,
  type Pod,
  type Service,
  type ServicePort,
} from '@coracle/api';

/** A pod as its Service sees it. */
export interface PodEndpoint {
  readonly address: string;
  readonly ready: boolean;
  readonly serving: boolean;
  readonly terminating: boolean;
  readonly hostname: string | undefined;
  readonly nodeName: string | undefined;
  readonly targetRef: ObjectReference;
}

/** Pods that listen on the same ports. A named target port can differ from pod to pod. */
export interface PodEndpointGroup {
  readonly ports: EndpointPort[];
  readonly podEndpoints: PodEndpoint[];
}

/** Without a selector, a Service's endpoints are the user's to write. */
export function hasManagedEndpoints({ spec }: Service): boolean {
  return spec.type !== 'ExternalName' && Object.keys(spec.selector ?? {}).length > 0;
}

/** Identifies a set of ports, whatever their order and whichever server stored them. */
export function portsKey(ports: readonly Partial<EndpointPort>[] | undefined): string {
  return (ports ?? [])
    .map((each) => [each.name, each.port, each.protocol, each.appProtocol].join(' '))
    .sort()
    .join();
}

export function groupEndpoints(service: Service, pods: readonly Pod[]): PodEndpointGroup[] {
  const groups = new Map<string, PodEndpointGroup>();
  const targets = new Set(service.spec.ports?.map(({ targetPort, protocol }) => `${targetPort}/${protocol}`));
  for (const pod of pods.toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1))) {
    const address = [pod.status.podIP, ...(pod.status.podIPs ?? []).map(({ ip }) => ip)].find((ip) => ip && isIPv4(ip));
    if (!address || isPodTerminal(pod)) continue;
    // Pods differ only in their named ports, so the Service's own are gone through once for each group.
    const named = namedPorts(pod, targets);
    const key = [...named].sort().join();
    const group = groups.get(key) ?? {
      ports: (service.spec.ports ?? []).flatMap((port) => resolvePort(port, named)),
      podEndpoints: [],
    };
    groups.set(key, group);
    group.podEndpoints.push(memberOf(service, pod, address));
  }
  return [...groups.values()];
}

function memberOf(service: Service, pod: Pod, address: string): PodEndpoint {
  const { name, namespace, uid } = pod.metadata;
  const [serving, terminating] = [isPodReady(pod), isDeleting(pod)];
  return {
    address,
    ready: service.spec.publishNotReadyAddresses === true || (serving && !terminating),
    serving,
    terminating,
    hostname: pod.spec.subdomain === service.metadata.name ? pod.spec.hostname : undefined,
    nodeName: pod.spec.nodeName,
    targetRef: { kind: 'Pod', namespace, name, uid },
  };
}

/** The numbers of those of a pod's ports that are among the targets, by `NAME/PROTOCOL`. The first of a name counts. */
function namedPorts({ spec }: Pod, targets: ReadonlySet<string>): Map<string, number> {
  const ports = [...spec.containers, ...(spec.initContainers ?? []).filter(isSidecar)]
    .flatMap((container) => container.ports ?? [])
    .map(({ name = '', protocol, containerPort }) => [`${name}/${protocol}`, containerPort] as const);
  return new Map(ports.filter(([target]) => targets.has(target)).reverse());
}

function resolvePort(
  { name, protocol, appProtocol, targetPort }: ServicePort,
  named: ReadonlyMap<string, number>,
): EndpointPort[] {
  const port = typeof targetPort === 'number' ? targetPort : named.get(`${targetPort}/${protocol}`);
  return port === undefined ? [] : [{ name, protocol, appProtocol, port }];
}

/** The labels that Endpoints and EndpointSlices take from their Service. */
export function inheritedLabels({ metadata, spec }: Service): Record<string, string> {
  return { ...metadata.labels, ...(spec.clusterIP === 'None' && { 'service.kubernetes.io/headless': '' }) };
}

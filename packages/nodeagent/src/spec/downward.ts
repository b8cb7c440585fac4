// The downward API: a pod's own fields and resources, as text.

import { getOwn, type Pod, Quantity, type ResourceFieldSelector } from '@coracle/api';
import { allContainers } from '../model/pod.ts';

export function podField({ metadata, spec, status }: Pod, path: string): string {
  const [, map, key = ''] = /^metadata\.(labels|annotations)\['(.*)'\]$/s.exec(path) ?? [];
  if (map === 'labels' || map === 'annotations') return getOwn(metadata[map], key) ?? '';
  const fields: Record<string, () => string | undefined> = {
    'metadata.name': () => metadata.name,
    'metadata.namespace': () => metadata.namespace,
    'metadata.uid': () => metadata.uid,
    'metadata.labels': () => formatMap(metadata.labels),
    'metadata.annotations': () => formatMap(metadata.annotations),
    'spec.nodeName': () => spec.nodeName,
    'spec.host': () => spec.nodeName,
    'spec.serviceAccountName': () => spec.serviceAccountName,
    'status.hostIP': () => status.hostIP,
    'status.hostIPs': () => status.hostIP,
    'status.podIP': () => status.podIP,
    'status.podIPs': () => status.podIP,
  };
  const read = getOwn(fields, path);
  if (!read) throw new Error(`unsupported fieldPath: ${path}`);
  return read() ?? '';
}

/** A limit that is not set is the pod's, or else all that the node has. */
export function resourceField(
  pod: Pod,
  { containerName, resource, divisor }: ResourceFieldSelector,
  allocatable: Record<string, string>,
): string {
  const container = allContainers(pod).find(({ name }) => name === containerName);
  if (!container) throw new Error(`container ${containerName} not found`);
  const [which, name = ''] = resource.split('.');
  const candidates =
    which === 'limits'
      ? [container.resources.limits, pod.spec.resources?.limits, allocatable]
      : [container.resources.requests];
  const amount = candidates.map((list) => Quantity.parse(getOwn(list, name) ?? 0).nanos).find(Boolean) ?? 0n;
  const unit = Quantity.parse(divisor ?? 0).nanos || Quantity.fromValue(1).nanos;
  return String((amount + unit - 1n) / unit);
}

/** A pod may ask for its thousands of annotations thousands of times. */
const formatted = new WeakMap<object, string>();

function formatMap(map: Record<string, string> = {}): string {
  const line = (key: string) => `${key}=${JSON.stringify(map[key])}`;
  const text = formatted.get(map) ?? Object.keys(map).sort().map(line).join('\n');
  formatted.set(map, text);
  return text;
}

import {
  controllerOf,
  controllerReference,
  type Draft,
  type Endpoint,
  type EndpointPort,
  type EndpointSlice,
  equalJson,
  generateName,
  type KubeObject,
  SERVICE_NAME_LABEL,
} from '@coracle/api';
import { portsKey } from './pod-endpoints.ts';

export const MANAGED_BY = 'endpointslice.kubernetes.io/managed-by';
const MAX_ENDPOINTS = 100;

export interface SlicePlan {
  readonly create: Draft<EndpointSlice>[];
  readonly update: EndpointSlice[];
  readonly remove: EndpointSlice[];
}

export interface SliceContent {
  readonly ports: EndpointPort[];
  readonly endpoints: Endpoint[];
}

export interface WantedSlices {
  /** The Service, or the Endpoints that are mirrored. */
  readonly owner: KubeObject;
  readonly manager: string;
  readonly labels: Record<string, string>;
  /** One for each set of ports, of any size. */
  readonly groups: readonly SliceContent[];
}

/** An endpoint stays in its slice for as long as it can, so that one pod's change rewrites one slice. */
export function planSlices(wanted: WantedSlices, existing: readonly EndpointSlice[]): SlicePlan {
  const { owner, groups } = wanted;
  const isOwned = (slice: EndpointSlice) =>
    controllerOf(slice)?.uid === owner.metadata.uid && slice.addressType === 'IPv4';
  const owned = existing.filter(isOwned);
  const byPorts = new Map<string, EndpointSlice[]>();
  for (const slice of owned) {
    const key = portsKey(slice.ports);
    if (!byPorts.get(key)?.push(slice)) byPorts.set(key, [slice]);
  }
  const kept = new Map<EndpointSlice, SliceContent>();
  const homeless: SliceContent[] = [];
  for (const { ports, endpoints: all } of groups) {
    const unplaced = new Map(all.map((endpoint) => [identity(endpoint), endpoint]));
    const slices = byPorts.get(portsKey(ports)) ?? [];
    const lists = slices.map((slice) =>
      (slice.endpoints ?? []).flatMap((endpoint) => take(unplaced, identity(endpoint))),
    );
    const rest = [...unplaced.values()];
    for (const [index, slice] of slices.entries()) {
      const endpoints = lists[index] ?? [];
      endpoints.push(...rest.splice(0, Math.max(0, MAX_ENDPOINTS - endpoints.length)));
      if (endpoints.length > 0) kept.set(slice, { ports, endpoints });
    }
    while (rest.length > 0) homeless.push({ ports, endpoints: rest.splice(0, MAX_ENDPOINTS) });
  }
  // An empty slice tells readers that the Service was seen, and has no pods.
  if (groups.length === 0) homeless.push({ ports: [], endpoints: [] });
  for (const slice of owned) {
    const content = kept.has(slice) ? undefined : homeless.pop();
    if (content) kept.set(slice, content);
  }

  const labels = { ...wanted.labels, [SERVICE_NAME_LABEL]: owner.metadata.name, [MANAGED_BY]: wanted.manager };
  const isCurrent = (slice: EndpointSlice, { ports, endpoints }: SliceContent) =>
    portsKey(slice.ports) === portsKey(ports) &&
    equalJson(slice.endpoints ?? [], endpoints) &&
    equalJson(slice.metadata.labels, labels);
  return {
    create: homeless.map((content) => newSlice(owner, labels, content)),
    update: [...kept]
      .filter(([slice, content]) => !isCurrent(slice, content))
      .map(([slice, content]) => ({ ...slice, ...content, metadata: { ...slice.metadata, labels } })),
    remove: existing.filter((slice) => !kept.has(slice)),
  };
}

function take<K, V>(map: Map<K, V>, key: K): V[] {
  const value = map.get(key);
  map.delete(key);
  return value ? [value] : [];
}

const identity = ({ addresses, targetRef }: Endpoint) => targetRef?.uid ?? addresses[0];

function newSlice(owner: KubeObject, labels: Record<string, string>, content: SliceContent): Draft<EndpointSlice> {
  const { name, namespace } = owner.metadata;
  const ownerReferences = [controllerReference(owner)];
  const metadata = { name: generateName(`${name}-`), generateName: `${name}-`, namespace, labels, ownerReferences };
  return { metadata, addressType: 'IPv4', ...content };
}

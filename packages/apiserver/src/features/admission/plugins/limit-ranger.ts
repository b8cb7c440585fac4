import {
  getOwn,
  isDeleting,
  type LimitRangeItem,
  LimitRanges,
  type PersistentVolumeClaim,
  type Pod,
  type PodSpec,
  podResources,
  Quantity,
  type ResourceAmounts,
} from '@coracle/api';
import type { Store } from '../../../core/storage/format/store.ts';
import { type Plugin, refuse, type Write } from '../chain/plugin.ts';

interface Demand {
  readonly requests: ResourceAmounts;
  readonly limits: ResourceAmounts;
}

/** Each amount of a LimitRange meets each container, so the two multiply. */
const MAX_PAIRS = 50_000;
const MAX_REPORTED = 100;

/** A namespace's LimitRanges fill in missing requests and limits, and bound the rest. */
export function limitRanger(store: Store): Plugin[] {
  const itemsIn = (namespace: string) =>
    store.list(LimitRanges, namespace).flatMap((range) => range.object.spec?.limits ?? []);

  function enforce(admission: Write<unknown>, items: LimitRangeItem[], demandsOf: (type: string) => Demand[]): void {
    const demandsByType = new Map([...new Set(items.map(({ type }) => type))].map((type) => [type, demandsOf(type)]));
    const faults = items.flatMap(
      (item) => demandsByType.get(item.type)?.flatMap((demand) => check(item, demand)) ?? [],
    );
    const distinct = [...new Set(faults)].slice(0, MAX_REPORTED).join(', ');
    if (distinct) throw refuse(admission, distinct === faults[0] ? distinct : `[${distinct}]`);
  }

  function itemsForPod(admission: Write<Pod>): LimitRangeItem[] {
    const items = itemsIn(admission.namespace);
    const { containers = [], initContainers = [] } = admission.object.spec;
    const count = containers.length + initContainers.length;
    const pairs = items.reduce((sum, item) => sum + weightOf(item) * (item.type === 'Container' ? count : 1), 0);
    if (pairs <= MAX_PAIRS) return items;
    throw refuse(admission, `the namespace's LimitRanges would put more than ${MAX_PAIRS} amounts on its containers`);
  }

  const pods: Plugin<Write<Pod>> = {
    name: 'LimitRanger',
    targets: ['CREATE pods', 'UPDATE pods/resize'],
    mutate: (admission) => fillIn(admission, itemsForPod(admission)),
    validate: (admission) =>
      enforce(admission, itemsForPod(admission), (type) => podDemands(admission.object.spec, type)),
  };

  const claims: Plugin<Write<PersistentVolumeClaim>> = {
    name: 'LimitRanger',
    targets: ['CREATE persistentvolumeclaims', 'UPDATE persistentvolumeclaims'],
    validate(admission) {
      if (isDeleting(admission.object)) return;
      // A claim has only a request, which both bounds apply to.
      const size = amounts(admission.object.spec.resources?.requests);
      enforce(admission, itemsIn(admission.namespace), (type) =>
        type === 'PersistentVolumeClaim' ? [{ requests: size, limits: size }] : [],
      );
    },
  };

  return [pods, claims];
}

function weightOf({ min, max, default: limits, defaultRequest, maxLimitRequestRatio }: LimitRangeItem): number {
  const lists = [min, max, limits, defaultRequest, maxLimitRequestRatio];
  return lists.reduce((sum, list) => sum + Object.keys(list ?? {}).length, 1);
}

function fillIn({ object: { spec, metadata }, request }: Write<Pod>, all: LimitRangeItem[]): string[] | undefined {
  const items = all.filter((item) => item.type === 'Container');
  if (items.length === 0) return undefined;
  const notes: string[] = [];
  const paths: string[] = [];
  for (const [list, noun] of [
    ['containers', 'container'],
    ['initContainers', 'init container'],
  ] as const) {
    spec[list]?.forEach((container, index) => {
      for (const [side, source] of [
        ['requests', 'defaultRequest'],
        ['limits', 'default'],
      ] as const) {
        const defaults = items.map((item) => item[source]);
        const own = container.resources?.[side];
        const filled: Record<string, string> = Object.assign({}, ...defaults.reverse(), own);
        const added = Object.keys(filled).filter((name) => getOwn(own, name) === undefined);
        if (added.length === 0) continue;
        container.resources = { ...container.resources, [side]: filled };
        notes.push(`${added.sort().join(', ')} ${side.slice(0, -1)} for ${noun} ${container.name}`);
        paths.push(`spec.${list}[${index}].resources.${side}`);
      }
    });
  }
  if (notes.length > 0) {
    const note = `LimitRanger plugin set: ${notes.join('; ')}`;
    metadata.annotations = { ...metadata.annotations, 'kubernetes.io/limit-ranger': note };
    // The note names all that the pod has grown by.
    request.expectLongWork(note.length);
  }
  return paths;
}

function amounts(list: Record<string, string> = {}): ResourceAmounts {
  return new Map(Object.entries(list).map(([name, amount]) => [name, Quantity.parse(amount)]));
}

function podDemands(spec: PodSpec, type: string): Demand[] {
  if (type === 'Pod') return [{ requests: podResources(spec, 'requests'), limits: podResources(spec, 'limits') }];
  if (type !== 'Container') return [];
  return [...spec.containers, ...(spec.initContainers ?? [])].map(({ resources }) => ({
    requests: amounts(resources?.requests),
    limits: amounts(resources?.limits),
  }));
}

function check({ type, min, max, maxLimitRequestRatio }: LimitRangeItem, { requests, limits }: Demand): string[] {
  const faults: string[] = [];
  for (const [name, bound] of amounts(min)) {
    const [request, limit] = [requests.get(name), limits.get(name)];
    const rule = `minimum ${name} usage per ${type} is ${bound}`;
    if (!request) faults.push(`${rule}.  No request is specified`);
    else if (request.compare(bound) < 0) faults.push(`${rule}, but request is ${request}`);
    else if (limit && limit.compare(bound) < 0) faults.push(`${rule}, but limit is ${limit}`);
  }
  for (const [name, bound] of amounts(max)) {
    const [request, limit] = [requests.get(name), limits.get(name)];
    const rule = `maximum ${name} usage per ${type} is ${bound}`;
    if (!limit) faults.push(`${rule}.  No limit is specified`);
    else if (limit.compare(bound) > 0)
      faults.push(`${rule}, but ${limits === requests ? 'request' : 'limit'} is ${limit}`);
    else if (request && request.compare(bound) > 0) faults.push(`${rule}, but request is ${request}`);
  }
  for (const [name, bound] of amounts(maxLimitRequestRatio)) {
    const [request, limit] = [requests.get(name)?.millis, limits.get(name)?.millis];
    const rule = `${name} max limit to request ratio per ${type} is ${bound}`;
    if (!request) faults.push(`${rule}, but no request is specified or request is 0`);
    else if (!limit) faults.push(`${rule}, but no limit is specified or limit is 0`);
    else if (limit * 1000 > request * bound.millis)
      faults.push(`${rule}, but provided ratio is ${(limit / request).toFixed(6)}`);
  }
  return faults;
}

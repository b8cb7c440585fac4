import type { Labels, Node } from '@coracle/api';
import { type Amounts, count, toAmounts } from './amounts.ts';
import type { HostPort, Tenant } from './tenant.ts';

export const zoneLabel = 'topology.kubernetes.io/zone';

/** For scoring, a pod that requests nothing counts as this much, so that such pods still spread out. */
const nominal = { cpu: 100, memory: 200 * 2 ** 20 };

export const loadOf = (tenant: Tenant, resource: 'cpu' | 'memory'): number =>
  tenant.requests.get(resource) ?? nominal[resource];

/** What is taken on one node. It is apart from the Node, because either may be heard of first. */
export class Occupancy {
  readonly tenants = new Set<Tenant>();
  readonly requested: Amounts = new Map();
  readonly hostPorts = new Set<HostPort>();
  readonly load = { cpu: 0, memory: 0 };

  add(tenant: Tenant): void {
    this.tenants.add(tenant);
    for (const port of tenant.hostPorts) this.hostPorts.add(port);
    this.#account(tenant, 1);
  }

  remove(tenant: Tenant): void {
    this.tenants.delete(tenant);
    for (const port of tenant.hostPorts) this.hostPorts.delete(port);
    if (this.#isExact(tenant)) this.#account(tenant, -1);
    else this.#recount();
  }

  /** A pod that names its node may request `1e300`. A sum that large has lost the other pods' share. */
  #isExact({ requests }: Tenant): boolean {
    const sums = [...requests.keys()].map((name) => this.requested.get(name));
    return [this.load.cpu, this.load.memory, ...sums].every(Number.isSafeInteger);
  }

  #recount(): void {
    this.requested.clear();
    Object.assign(this.load, { cpu: 0, memory: 0 });
    for (const tenant of this.tenants) this.#account(tenant, 1);
  }

  #account(tenant: Tenant, sign: 1 | -1): void {
    for (const [name, amount] of tenant.requests) count(this.requested, name, sign * amount);
    this.load.cpu += sign * loadOf(tenant, 'cpu');
    this.load.memory += sign * loadOf(tenant, 'memory');
  }
}

/** A node with its pods. */
export interface Host {
  readonly name: string;
  readonly node: Node;
  readonly labels: Labels;
  readonly allocatable: Amounts;
  /** The part of `allocatable` that every decision reads of every host. */
  readonly room: Readonly<Record<'cpu' | 'memory' | 'pods', number>>;
  readonly zone: string | undefined;
  /** Bytes, by each of an image's names. */
  readonly images: ReadonlyMap<string, number>;
  readonly occupancy: Occupancy;
}

export function toHost(node: Node, occupancy: Occupancy): Host {
  const images = (node.status.images ?? []).flatMap(({ names = [], sizeBytes = 0 }) =>
    names.map((name) => [shortImageName(name), Number(sizeBytes)] as const),
  );
  const allocatable = toAmounts(Object.entries(node.status.allocatable ?? {}));
  const [cpu = 0, memory = 0, pods = 0] = ['cpu', 'memory', 'pods'].map((name) => allocatable.get(name));
  return {
    name: node.metadata.name,
    node,
    // With no prototype, a topology key such as `constructor` finds nothing.
    labels: Object.assign(Object.create(null), node.metadata.labels),
    allocatable,
    room: { cpu, memory, pods },
    zone: node.metadata.labels?.[zoneLabel],
    images: new Map(images),
    occupancy,
  };
}

/** One spelling for `nginx` and `docker.io/library/nginx:latest`. */
export function shortImageName(image: string): string {
  const name = image.replace(/^docker\.io\/(library\/)?/, '');
  return name.lastIndexOf(':') > name.lastIndexOf('/') ? name : `${name}:latest`;
}

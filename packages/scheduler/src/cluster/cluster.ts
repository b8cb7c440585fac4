import {
  type Labels,
  type Node,
  objectKey,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type PodDisruptionBudget,
  type StorageClass,
} from '@coracle/api';
import { count } from './amounts.ts';
import { type Cohort, Cohorts } from './cohorts.ts';
import { type Host, Occupancy, toHost } from './host.ts';
import { Stopwatch } from './stopwatch.ts';
import type { Tenant } from './tenant.ts';

/** The objects besides nodes and pods that a decision looks up. */
export interface Lookups {
  namespaceLabels(name: string): Labels | undefined;
  claim(namespace: string, name: string): PersistentVolumeClaim | undefined;
  volume(name: string): PersistentVolume | undefined;
  volumes(): Iterable<PersistentVolume>;
  storageClass(name: string): StorageClass | undefined;
  budgets(): Iterable<PodDisruptionBudget>;
}

export interface Stay {
  readonly tenant: Tenant;
  readonly nodeName: string;
}

/** The scheduler's picture of the cluster, bindings in flight included. Each change costs the same at any size. */
export class Cluster {
  readonly lookups: Lookups;
  readonly stopwatch = new Stopwatch();
  readonly cohorts = new Cohorts(this.stopwatch);
  /** How many placed pods use each claim, by `namespace/name`. */
  readonly claimUsers = new Map<string, number>();
  /** How many placed pods have each priority. */
  readonly priorities = new Map<number, number>();
  /** The node promised to each claim that is being bound, by the claim's uid. */
  readonly promisedNodes = new Map<string, string>();
  /** The names of the volumes promised to those claims. */
  readonly promisedVolumes = new Set<string>();

  readonly #hosts = new Map<string, Host>();
  readonly #occupancies = new Map<string, Occupancy>();
  readonly #stays = new Map<string, Stay & { readonly cohort: Cohort }>();
  #ordered: Host[] | undefined;

  constructor(lookups: Lookups) {
    this.lookups = lookups;
  }

  /** Zones take turns, so that any stretch of the list samples all of them. */
  get hosts(): readonly Host[] {
    this.#ordered ??= interleaveZones(this.#hosts.values());
    return this.#ordered;
  }

  host(name: string): Host | undefined {
    return this.#hosts.get(name);
  }

  setNode(node: Node): void {
    this.#hosts.set(node.metadata.name, toHost(node, this.#occupancy(node.metadata.name)));
    this.#ordered = undefined;
  }

  removeNode(name: string): void {
    this.#hosts.delete(name);
    this.#ordered = undefined;
    this.#dropIfUnused(name);
  }

  stay(uid: string): Stay | undefined {
    return this.#stays.get(uid);
  }

  /** Replaces whatever was known of the same pod. */
  place(tenant: Tenant, nodeName: string): void {
    this.remove(tenant.uid);
    this.#stays.set(tenant.uid, { tenant, nodeName, cohort: this.cohorts.join(tenant.traits, nodeName) });
    this.#occupancy(nodeName).add(tenant);
    this.#account(tenant, 1);
  }

  /** Returns whether the pod was placed. */
  remove(uid: string): boolean {
    const stay = this.#stays.get(uid);
    if (!stay) return false;
    this.#stays.delete(uid);
    this.cohorts.leave(stay.cohort, stay.nodeName);
    this.#occupancy(stay.nodeName).remove(stay.tenant);
    this.#dropIfUnused(stay.nodeName);
    this.#account(stay.tenant, -1);
    return true;
  }

  /** Adds the pods of a cohort to the count for each value of a node label. */
  countByDomain(cohort: Cohort, topologyKey: string, counts: Map<string, number>, weight = 1): void {
    this.stopwatch.tick();
    for (const [nodeName, pods] of cohort.podsByNode) {
      const domain = this.#hosts.get(nodeName)?.labels[topologyKey];
      if (domain !== undefined) count(counts, domain, pods * weight);
    }
  }

  #account({ priority, claims, traits: { namespace } }: Tenant, sign: 1 | -1): void {
    count(this.priorities, priority, sign);
    for (const name of claims) count(this.claimUsers, objectKey({ namespace, name }), sign);
  }

  #occupancy(nodeName: string): Occupancy {
    const occupancy = this.#occupancies.get(nodeName) ?? new Occupancy();
    this.#occupancies.set(nodeName, occupancy);
    return occupancy;
  }

  #dropIfUnused(nodeName: string): void {
    if (this.#hosts.has(nodeName) || this.#occupancies.get(nodeName)?.tenants.size) return;
    this.#occupancies.delete(nodeName);
  }
}

function interleaveZones(hosts: Iterable<Host>): Host[] {
  const seen = new Map<string | undefined, number>();
  const rounds: Host[][] = [];
  for (const host of hosts) {
    const round = seen.get(host.zone) ?? 0;
    count(seen, host.zone, 1);
    rounds[round] ??= [];
    rounds[round].push(host);
  }
  return rounds.flat();
}

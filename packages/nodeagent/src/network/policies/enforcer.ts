// Keeps the kernel's rules in line with the NetworkPolicies of the node's pods. They stay while the agent restarts.
import {
  type EndpointSlice,
  EndpointSlices,
  equalJson,
  heldAddress,
  isolates,
  isPodTerminal,
  messageOf,
  NetworkPolicies,
  type NetworkPolicy,
  type Pod,
  Pods,
  peerGroupListedBy,
} from '@coracle/api';
import { type Change, type Environment, type Informer, onChange, runController } from '@coracle/client';
import type { Runtime } from '../../model/runtime.ts';
import { runProgram } from '../../system/programs.ts';
import { atMost } from '../../system/timing.ts';
import { deleteTable, loadTable, type Ruleset } from '../nftables.ts';
import { Listings } from './listings.ts';
import { LocalPods } from './local-pods.ts';
import { PolicyPlanner } from './ruleset.ts';

type Observer = Pick<Runtime, 'observe'>;

const TABLE = 'ip coracle-policies';
/** A pod starts on the policies that the node has, if the API server takes longer to say that there are no others. */
const CATCH_UP_MS = 5000;
/** Reloading a firewall may delete every table, which would leave the pods open. */
const CHECK_MS = 10_000;

export class PolicyEnforcer {
  readonly #environment: Environment;
  readonly #policies: Informer<NetworkPolicy>;
  readonly #pods: Informer<Pod>;
  readonly #local = new LocalPods();
  readonly #listings: Listings;
  readonly #planner: PolicyPlanner;
  readonly #slicesOf;
  /** Each list stays the same object until it changes, which tells the planner what it may reuse. */
  readonly #byNamespace = new Map<string, NetworkPolicy[]>();
  /** By namespace, the look for new policies that began after its latest pod came. */
  readonly #catchUps = new Map<string, Promise<void>>();
  readonly #informed: Promise<void>;
  /** What the kernel has: `null` for no table, and `undefined` if that is not known. */
  #present: Ruleset | null | undefined;
  #loading: Promise<void> = Promise.resolve();
  #waiting: Promise<void> | undefined;

  constructor(environment: Environment, node: { name: string; dnsAddress: string; runtime: Observer }) {
    const { informers } = environment;
    const slices = informers.of(EndpointSlices);
    this.#environment = environment;
    this.#policies = informers.of(NetworkPolicies);
    this.#pods = informers.of(Pods, { fieldSelector: `spec.nodeName=${node.name}` });
    this.#listings = new Listings(node.name);
    this.#planner = new PolicyPlanner(node.dnsAddress);
    this.#slicesOf = slices.index((slice) => [peerGroupListedBy(slice)]);
    this.#policies.subscribe(({ object }) => this.#byNamespace.delete(object.metadata.namespace));
    this.#pods.subscribe(({ type, object, previous }) => {
      this.#local.update(object);
      if (type !== 'modified' || previous?.metadata.uid !== object.metadata.uid)
        this.#catchUps.delete(object.metadata.namespace);
    });
    this.#informed = Promise.all([this.#policies.synced, this.#pods.synced, slices.synced]).then(() =>
      this.#findRunning(node.runtime),
    );
  }

  /** Until the signal aborts. */
  async run(): Promise<void> {
    const wakeIf = (condition: unknown) => (condition ? ['all'] : []);
    const isUsed = (id: string | undefined) => id && this.#planner.uses(id);
    const matters = ({ type, object, previous = object }: Change<Pod>) =>
      this.#present !== null &&
      (type !== 'modified' ||
        isPodTerminal(object) !== isPodTerminal(previous) ||
        !equalJson([object.metadata.labels, heldAddress(object)], [previous.metadata.labels, heldAddress(previous)]));
    const listMatters = ({ type, object, previous = object }: Change<EndpointSlice>) =>
      this.#listings.update({ type, object }) || [object, previous].map(peerGroupListedBy).some(isUsed);
    // An agent that was stopped may have left a table that is no longer needed.
    void this.#load().catch((error) =>
      this.#environment.log.warn({ error: messageOf(error) }, 'cannot load NetworkPolicies'),
    );
    await runController(this.#environment, {
      name: 'network-policies',
      triggers: [
        onChange(this.#policies, () => ['all']),
        onChange(this.#pods, (change) => wakeIf(matters(change))),
        onChange(this.#environment.informers.of(EndpointSlices), (change) => wakeIf(listMatters(change))),
      ],
      reconcile: async (_key, { requeueAfter }) => {
        await this.#load();
        if (this.#present) requeueAfter(CHECK_MS);
      },
    });
  }

  /** Comes before a container starts, so that a pod is confined from its first packet. Rejects if it cannot be. */
  async confine(given: Pod, address: string, isNewAddress: boolean): Promise<void> {
    if (!this.#pods.hasSynced) return isNewAddress ? requireNoPolicies() : undefined;
    await this.#informed;
    if (!this.#local.isAt(given, address) || !given.status.containerStatuses?.some(({ containerID }) => containerID)) {
      await atMost(CATCH_UP_MS, this.#catchUp(given.metadata.namespace));
    }
    const latest = this.#pods.get(given.metadata);
    const pod = latest?.metadata.uid === given.metadata.uid ? latest : given;
    this.#local.place(pod, address);
    const isIsolated = (policy: NetworkPolicy) => isolates(policy, pod, 'Ingress') || isolates(policy, pod, 'Egress');
    await this.#load().catch((cause) => {
      if (!this.#policiesIn(pod.metadata.namespace).some(isIsolated)) return;
      throw new Error(`its NetworkPolicies cannot be enforced: ${messageOf(cause)}`, { cause });
    });
  }

  /** A policy that was written just before a pod comes by another watch, and may come later. */
  #catchUp(namespace: string): Promise<void> {
    const catchUp = this.#catchUps.get(namespace) ?? this.#awaitListed(namespace);
    this.#catchUps.set(namespace, catchUp);
    return catchUp;
  }

  async #awaitListed(namespace: string): Promise<void> {
    const { client, log } = this.#environment;
    try {
      const { items } = await client.list(NetworkPolicies, { namespace, metadataOnly: true });
      await Promise.all(items.map((policy) => this.#policies.reflects(policy)));
    } catch (error) {
      this.#catchUps.delete(namespace);
      log.debug({ error: messageOf(error) }, 'cannot look for new NetworkPolicies');
    }
  }

  /** An earlier agent may have started a pod and not yet have reported its address. */
  async #findRunning(runtime: Observer): Promise<void> {
    if (this.#policies.list().length === 0) return;
    for (const pod of this.#pods.list()) {
      const state = await runtime.observe(pod.metadata.uid).catch(() => undefined);
      const address = state?.sandboxes.find(({ ready }) => ready)?.ip;
      if (address) this.#local.place(this.#pods.get(pod.metadata) ?? pod, address);
    }
  }

  #policiesIn(namespace: string): NetworkPolicy[] {
    const policies = this.#byNamespace.get(namespace) ?? this.#policies.inNamespace(namespace);
    if (policies.length > 0) this.#byNamespace.set(namespace, policies);
    return policies;
  }

  /** Resolves once the kernel has all that is known now. Those who ask during one load share the next. */
  #load(): Promise<void> {
    this.#waiting ??= Promise.allSettled([this.#informed, this.#loading]).then(() => {
      this.#waiting = undefined;
      this.#loading = this.#commit();
      return this.#loading;
    });
    return this.#waiting;
  }

  async #commit(): Promise<void> {
    // An informer that was stopped before its first list is empty, and the rules must outlast the agent.
    this.#environment.signal.throwIfAborted();
    const view = {
      pods: this.#local.byAddress,
      mistaken: this.#listings.mistaken(this.#local.byAddress),
      policiesIn: (namespace: string) => this.#policiesIn(namespace),
      slicesOf: this.#slicesOf,
    };
    // With no policies there is no table, and packets pay nothing.
    const wanted = this.#policies.list().length > 0 ? this.#planner.plan(view) : null;
    const before = this.#present;
    // If this fails, the next attempt replaces the whole table.
    this.#present = undefined;
    if (wanted) await loadTable(TABLE, 'leaving', before ?? undefined, wanted);
    else if (before !== null) await deleteTable(TABLE);
    this.#present = wanted;
  }
}

/**
 * For an agent that has yet to hear from the API server. The kernel's rules still confine the addresses that were in
 * use, but nothing tells what a new one is allowed.
 */
async function requireNoPolicies(): Promise<void> {
  if (!(await runProgram('nft', ['list', 'tables'])).split('\n').includes(`table ${TABLE}`)) return;
  throw new Error('its NetworkPolicies cannot be enforced at its new address until the API server is back');
}

import { PersistentVolumes, type Pod, Pods, parseFieldSelector } from '@coracle/api';
import type { Attributes, Decision } from '@coracle/api/access';
import type { Change, Store } from '../storage/format/store.ts';
import { referencesOf } from './pod-references.ts';
import { allow, READ } from './roles/allow.ts';
import { nodeRules } from './roles/components.ts';
import { ruleAllows } from './roles/rules.ts';

const readPods = allow(READ, '', 'pods');
const useLeases = allow(`${READ} create update patch delete`, 'coordination.k8s.io', 'leases');
const throughPods = [
  allow(READ, '', 'configmaps secrets'),
  allow('get', '', 'persistentvolumeclaims persistentvolumes serviceaccounts'),
  allow('create', '', 'serviceaccounts/token'),
];

type Used = Pick<Attributes, 'resource' | 'namespace' | 'name'>;

const ALLOWED: Decision = { allowed: true };

/** Lets a node reach its own pods, and through them only what they use. */
export class NodeAuthorizer {
  readonly #store: Store;
  /** By `namespace/name`, for the pods that have one. */
  readonly #nodeOfPod = new Map<string, string>();
  readonly #podsOfNode = new Map<string, Set<string>>();
  /** Worked out when a node first asks, and forgotten when the pod changes. */
  readonly #references = new Map<string, Set<string>>();

  constructor(store: Store) {
    this.#store = store;
    store.follow(Pods, (change) => this.#index(change));
  }

  decide(node: string, attributes: Attributes): Decision {
    if (nodeRules.some((rule) => ruleAllows(rule, attributes))) return ALLOWED;
    if (ruleAllows(useLeases, attributes)) return decideLease(node, attributes);
    if (ruleAllows(readPods, attributes)) return this.#decidePods(node, attributes);
    if (!throughPods.some((rule) => ruleAllows(rule, attributes))) return { allowed: false };
    if (!attributes.name) return { allowed: false, reason: 'No Object name found' };
    const used = attributes.resource === 'persistentvolumes' ? this.#claimOf(attributes.name) : attributes;
    return used && this.#isUsedOn(node, used) ? ALLOWED : unrelated(node);
  }

  #decidePods(node: string, { verb, namespace, name, fieldSelector }: Attributes): Decision {
    if (verb !== 'get' && selectsNode(fieldSelector, node)) return ALLOWED;
    if (!name) return { allowed: false, reason: 'can only list/watch pods with spec.nodeName field selector' };
    if (this.#nodeOfPod.get(`${namespace}/${name}`) === node) return ALLOWED;
    return unrelated(node);
  }

  /** A pod uses a volume through the claim that the volume is bound to. */
  #claimOf(volume: string): Used | undefined {
    const { namespace, name } = this.#store.get(PersistentVolumes, undefined, volume)?.object.spec.claimRef ?? {};
    return namespace && name ? { resource: 'persistentvolumeclaims', namespace, name } : undefined;
  }

  #isUsedOn(node: string, { resource, namespace, name }: Used): boolean {
    const prefix = `${namespace}/`;
    for (const key of this.#podsOfNode.get(node) ?? []) {
      if (!key.startsWith(prefix)) continue;
      if (!this.#references.has(key)) {
        const pod = this.#store.get(Pods, namespace, key.slice(prefix.length));
        if (pod) this.#references.set(key, referencesOf(pod.decode()));
      }
      if (this.#references.get(key)?.has(`${resource}/${name}`)) return true;
    }
    return false;
  }

  #index({ type, entry }: Change<Pod>): void {
    const key = `${entry.namespace}/${entry.name}`;
    this.#references.delete(key);
    const node = type !== 'DELETED' && entry.nodeName;
    if (node === this.#nodeOfPod.get(key)) return;
    this.#unbind(key);
    if (!node) return;
    this.#nodeOfPod.set(key, node);
    this.#podsOfNode.set(node, (this.#podsOfNode.get(node) ?? new Set<string>()).add(key));
  }

  #unbind(key: string): void {
    const node = this.#nodeOfPod.get(key);
    if (node === undefined) return;
    this.#nodeOfPod.delete(key);
    const pods = this.#podsOfNode.get(node);
    if (pods?.delete(key) && pods.size === 0) this.#podsOfNode.delete(node);
  }
}

function unrelated(node: string): Decision {
  return { allowed: false, reason: `no relationship found between node '${node}' and this object` };
}

/** A create names nothing yet, so NodeRestriction checks its name. */
function decideLease(node: string, { verb, namespace, name }: Attributes): Decision {
  if (namespace !== 'kube-node-lease') {
    return { allowed: false, reason: 'can only access leases in the "kube-node-lease" system namespace' };
  }
  if (verb === 'create' || name === node) return ALLOWED;
  return { allowed: false, reason: 'can only access node lease with the same name as the requesting node' };
}

function selectsNode(fieldSelector: string | undefined, node: string): boolean {
  return parseFieldSelector(fieldSelector ?? '').some(
    ({ field, value, equal }) => field === 'spec.nodeName' && value === node && equal,
  );
}

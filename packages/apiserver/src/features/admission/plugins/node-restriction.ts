import { equalJson, type KubeObject, type Lease, type Node, type Pod, Pods } from '@coracle/api';
import { nodeNameOf } from '@coracle/api/access';
import type { TokenRequestBody } from '../../../core/authentication/token-request.ts';
import type { Store } from '../../../core/storage/format/store.ts';
import { type Plugin, refuse, type Write } from '../chain/plugin.ts';

/** Says why a node may not make a write, if it may not. */
type Restriction<T> = (node: string, admission: Write<T>) => string | undefined;

const judged = new WeakSet<object>();

function restrict<T>(targets: string[], findFault: Restriction<T>): Plugin<Write<T>> {
  return {
    name: 'NodeRestriction',
    targets,
    // In the first phase and only once, so that it judges what the node sent and not what webhooks made of it.
    mutate(admission) {
      const node = nodeNameOf(admission.request.user);
      if (!node || judged.has(admission)) return undefined;
      judged.add(admission);
      const fault = findFault(node, admission);
      if (fault) throw refuse(admission, fault);
      return undefined;
    },
  };
}

/** A node changes only its own Node, Lease and pods, and gets tokens only for those pods. */
export function nodeRestriction(store: Store): Plugin[] {
  const evictions: Restriction<KubeObject> = (node, { namespace, name }) =>
    store.get(Pods, namespace, name)?.decode().spec.nodeName === node
      ? undefined
      : `node ${node} can only evict pods with spec.nodeName set to itself`;

  const tokens: Restriction<TokenRequestBody> = (node, { namespace, object }) => {
    const bound = object.spec.boundObjectRef;
    if (bound?.kind !== 'Pod' || !bound.name) return 'node requested token not bound to a pod';
    if (!bound.uid) return 'node requested token with a pod binding without a uid';
    const pod = store.get(Pods, namespace, bound.name)?.decode();
    if (pod?.metadata.uid !== bound.uid) return 'node requested token bound to a pod that does not exist';
    if (pod.spec.nodeName !== node) return 'node requested token bound to a pod scheduled on a different node';
    const declared = (pod.spec.volumes ?? []).flatMap((volume) => volume.projected?.sources ?? []);
    const isDeclared = (audience: string) =>
      declared.some((source) => source.serviceAccountToken?.audience === audience);
    const foreign = object.spec.audiences?.find((audience) => !isDeclared(audience));
    return foreign === undefined ? undefined : `audience "${foreign}" not found in pod spec volume`;
  };

  return [
    restrict(['CREATE nodes', 'UPDATE nodes', 'UPDATE nodes/status', 'DELETE nodes'], nodes),
    restrict(['CREATE pods', 'UPDATE pods', 'UPDATE pods/status', 'DELETE pods'], pods),
    restrict(
      ['CREATE', 'UPDATE', 'DELETE'].map((operation) => `${operation} leases.coordination.k8s.io`),
      leases,
    ),
    restrict(['CREATE pods/eviction'], evictions),
    restrict(['CREATE serviceaccounts/token'], tokens),
  ];
}

const nodes: Restriction<Node> = (node, { name, operation, subresource, object, oldObject }) => {
  if (name !== node) return `node "${node}" is not allowed to modify node "${name}"`;
  if (operation === 'DELETE') return undefined;
  if (oldObject && !subresource && !equalJson(object.spec?.taints, oldObject.spec?.taints)) {
    return `node "${node}" is not allowed to modify taints`;
  }
  if (object.spec?.configSource && !equalJson(object.spec.configSource, oldObject?.spec?.configSource)) {
    return `node "${node}" is not allowed to set a configSource`;
  }
  if (oldObject && !equalJson(object.metadata.ownerReferences, oldObject.metadata.ownerReferences)) {
    return `node "${node}" is not allowed to modify ownerReferences`;
  }
  const reserved = changedLabels(object, oldObject).filter(isReservedLabel).sort().join(', ');
  if (!reserved) return undefined;
  return oldObject
    ? `is not allowed to modify labels: ${reserved}`
    : `node "${node}" is not allowed to set the following labels: ${reserved}`;
};

const pods: Restriction<Pod> = (node, { operation, subresource, object, oldObject }) => {
  if (operation !== 'DELETE' && !subresource)
    return `node "${node}" can only update the status of pods, or delete them`;
  if (oldObject?.spec.nodeName !== node) {
    const what = operation === 'DELETE' ? 'delete pods' : 'update pod status for pods';
    return `node "${node}" can only ${what} with spec.nodeName set to itself`;
  }
  if (operation === 'DELETE') return undefined;
  if (!equalJson(object.status?.resourceClaimStatuses, oldObject.status.resourceClaimStatuses))
    return `node "${node}" cannot update resource claim statuses`;
  const relabels = changedLabels(object, oldObject).length > 0;
  return relabels ? `node "${node}" cannot update labels through pod status` : undefined;
};

const leases: Restriction<Lease> = (node, { namespace, name }) => {
  if (namespace !== 'kube-node-lease') return 'can only access leases in the "kube-node-lease" system namespace';
  return name === node ? undefined : 'can only access node lease with the same name as the requesting node';
};

function changedLabels(object: KubeObject, old: KubeObject | undefined): string[] {
  const [now = {}, before = {}] = [object.metadata.labels, old?.metadata.labels];
  return Object.keys({ ...now, ...before }).filter((key) => now[key] !== before[key]);
}

const SELF_DESCRIBING = [
  /^([^/]*\.)?(kubelet|node)\.kubernetes\.io\//,
  /^kubernetes\.io\/(hostname|arch|os)$/,
  /^beta\.kubernetes\.io\/(arch|os|instance-type)$/,
  /^(topology|failure-domain\.beta)\.kubernetes\.io\/(region|zone)$/,
];

/** Administrators steer pods with these, so a node must not be able to attract pods by taking one. */
function isReservedLabel(key: string): boolean {
  return /^([^/]*\.)?(kubernetes|k8s)\.io\//.test(key) && !SELF_DESCRIBING.some((pattern) => pattern.test(key));
}

import { ApiError, isDeleting, type KubeObject, type OwnerReference } from '@coracle/api';
import { type Client, removeFinalizer } from '@coracle/client';
import { catalogOf } from '../framework/catalog.ts';
import type { Context, Reconciler } from '../framework/context.ts';
import { setOwners } from '../workloads/pods/ownership.ts';
import { slowStart } from '../workloads/pods/slow-start.ts';
import { OwnerGraph, type Vertex } from './graph.ts';
import { blocksDeletionOf, FOREGROUND, isWaitingOn, ORPHAN, type OwnerState, planCollection } from './plan.ts';

const MAX_WARNINGS = 10;

const isAmongFirst = (reference: OwnerReference, { metadata }: KubeObject) =>
  metadata.ownerReferences?.slice(0, MAX_WARNINGS).includes(reference);

/** Deletes what has lost its owners, and carries out deletions in the foreground and with orphaning. Keys are uids. */
export function garbageCollector(context: Context): Reconciler {
  const catalog = context.shared(catalogOf);
  const graph = new OwnerGraph();

  async function stateOf(client: Client, reference: OwnerReference, dependent: KubeObject): Promise<OwnerState> {
    const { namespace } = dependent.metadata;
    const resource = catalog.byReference(reference)?.resource;
    const cached = graph.get(reference.uid)?.object;
    const isElsewhere = cached?.metadata.namespace !== undefined && cached.metadata.namespace !== namespace;
    const isUnresolvable = resource?.namespaced && !namespace;
    if ((isElsewhere || isUnresolvable) && isAmongFirst(reference, dependent)) {
      const message = `ownerRef [${reference.apiVersion}/${reference.kind}, name: ${reference.name}, uid: ${reference.uid}] does not exist in namespace "${namespace ?? ''}"`;
      context.events.warning(dependent, 'OwnerRefInvalidNamespace', message);
    }
    if (isUnresolvable) return 'present';
    if (graph.wasDeleted(reference.uid)) return 'absent';
    if (!resource) return 'present';

    // The cache may not have the owner yet. Only the server can say that there is none.
    const name = { name: reference.name, namespace: resource.namespaced ? namespace : undefined };
    const owner =
      cached && !isElsewhere && cached.metadata.name === reference.name ? cached : await client.find(resource, name);
    if (owner?.metadata.uid !== reference.uid) return 'absent';
    return isWaitingOn(owner, FOREGROUND) ? 'waiting' : 'present';
  }

  async function collect(client: Client, { resource, object }: Vertex): Promise<void> {
    const { ownerReferences = [], uid, resourceVersion } = object.metadata;
    const states: OwnerState[] = [];
    // One at a time: an object can name tens of thousands of owners, each of which may take a request.
    for (const reference of ownerReferences) states.push(await stateOf(client, reference, object));
    const plan = planCollection(
      object,
      states,
      graph.dependentsOf(object).map((each) => each.object),
    );
    if (plan.action === 'setOwners') await setOwners(client, resource, object, plan.owners);
    if (plan.action !== 'delete') return;
    // The version makes sure that it has not been orphaned or adopted since the cache saw it.
    await client.delete(resource, object.metadata, {
      propagationPolicy: plan.propagationPolicy,
      preconditions: { uid, resourceVersion },
    });
  }

  /** The graph may lack these yet. One that kept its reference would be collected once its owner has gone. */
  async function unseenDependents(client: Client, { metadata: { uid, namespace } }: KubeObject): Promise<Vertex[]> {
    const kinds = (await catalog.laggingKinds()).filter(({ resource }) => resource.namespaced || !namespace);
    const isDependent = ({ metadata }: KubeObject) => metadata.ownerReferences?.some((owner) => owner.uid === uid);
    const dependents = kinds.map(async ({ resource, informer }) => {
      try {
        const { items } = await client.list(resource, { namespace, metadataOnly: true });
        return items.filter(isDependent).map((object) => ({ resource, object }));
      } catch (error) {
        // A kind that nobody can read, as when its conversion webhook is down, must not hold up every owner.
        if (error instanceof ApiError && informer?.lastError instanceof ApiError) return [];
        throw error;
      }
    });
    return (await Promise.all(dependents)).flat();
  }

  async function orphan(client: Client, owner: Vertex): Promise<void> {
    const known = graph.dependentsOf(owner.object);
    const dependents = known.length > 0 ? known : await unseenDependents(client, owner.object);
    await slowStart(dependents, ({ resource, object }) =>
      setOwners(
        client,
        resource,
        object,
        object.metadata.ownerReferences?.filter(({ uid }) => uid !== owner.object.metadata.uid) ?? [],
      ),
    );
    // Their changes bring another turn, which also finds any that were being created meanwhile.
    if (known.length === 0) await removeFinalizer(client, owner.resource, owner.object, ORPHAN);
  }

  return {
    concurrency: 20,
    triggers: [catalog.onObject((change) => graph.apply(change)), catalog.onNewKind(() => graph.unresolved())],
    async reconcile(uid, { client }) {
      const vertex = graph.get(uid);
      if (!vertex) return;
      const { resource, object } = vertex;
      if (!isDeleting(object)) await collect(client, vertex);
      else if (isWaitingOn(object, ORPHAN)) await orphan(client, vertex);
      else if (!graph.dependentsOf(object).some((dependent) => blocksDeletionOf(object, dependent.object))) {
        await removeFinalizer(client, resource, object, FOREGROUND);
      }
    },
  };
}

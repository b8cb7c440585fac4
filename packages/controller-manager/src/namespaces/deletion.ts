import {
  ApiError,
  isDeleting,
  type KubeObject,
  messageOf,
  type Namespace,
  Namespaces,
  splitApiVersion,
} from '@coracle/api';
import { type Client, type DiscoveredResource, onChange, type Turn } from '@coracle/client';
import { type CatalogChange, catalogOf, type ServedKind } from '../framework/catalog.ts';
import type { Context, Reconciler } from '../framework/context.ts';
import { writeStatus } from '../framework/reconciling.ts';
import { slowStart } from '../workloads/pods/slow-start.ts';
import { terminationStatus } from './remains.ts';

const FINALIZER = 'kubernetes';

/** Empties a deleted namespace, and then lets it go. */
export function namespaceController(context: Context): Reconciler {
  const namespaces = context.informers.of(Namespaces);
  const catalog = context.shared(catalogOf);
  const deletable = () =>
    catalog.kinds.filter(
      ({ resource: { namespaced, verbs } }) => namespaced && verbs.includes('list') && verbs.includes('delete'),
    );
  const cachedIn = (name: string) => deletable().filter(({ informer }) => informer?.inNamespace(name).length);

  async function sweep(
    turn: Turn,
    namespace: Namespace,
    kinds: readonly ServedKind[],
    silent: readonly string[] = [],
  ): Promise<boolean> {
    const remains = new Map<string, KubeObject[]>();
    const failures: string[] = [];
    await Promise.all(
      kinds.map(async ({ resource }) => {
        const name = `${resource.plural}.${splitApiVersion(resource.apiVersion).group}`;
        const left = await deleteAll(turn.client, resource, namespace.metadata.name).catch(
          (error) => void failures.push(`${name}: ${messageOf(error)}`),
        );
        if (left?.length) remains.set(name, left);
      }),
    );
    if (remains.size + failures.length + silent.length === 0) return true;
    await writeStatus(
      turn,
      namespaces,
      namespace,
      terminationStatus(namespace.status, { remains, failures, silent }, Date.now()),
    );
    if (failures.length > 0) throw new Error(failures.join('; '));
    // Nothing announces the going of an object whose kind is not followed, or that a server answers again.
    if (silent.length > 0 || kinds.some(({ informer }) => !informer?.hasSynced)) turn.requeueAfter(5000);
    return false;
  }

  async function terminate(turn: Turn, namespace: Namespace): Promise<void> {
    const { name } = namespace.metadata;
    // Pods go first, so that they never run without the policies and Secrets that were made for them.
    const pods = cachedIn(name).filter(({ resource }) => resource.apiVersion === 'v1' && resource.plural === 'pods');
    if (!(await sweep(turn, namespace, pods)) || !(await sweep(turn, namespace, cachedIn(name)))) return;
    // The caches have shown where to look. Only the server can show that nothing is left.
    const silent = await catalog.refresh();
    const answering = deletable().filter(({ resource }) => !silent.includes(resource.apiVersion));
    if (!(await sweep(turn, namespace, answering, silent))) return;
    const finalizers = namespace.spec.finalizers?.filter((each) => each !== FINALIZER);
    await turn.client.update(Namespaces, { ...namespace, spec: { finalizers } }, { subresource: 'finalize' });
  }

  /** A create that was admitted just before the namespace was deleted can be stored just after it is gone. */
  async function removeLatecomers({ client }: Turn, name: string): Promise<void> {
    const late = cachedIn(name).flatMap(({ resource, informer }) =>
      (informer?.inNamespace(name) ?? []).map((object) => ({ resource, object })),
    );
    const undeleted = late.filter(({ object }) => !isDeleting(object));
    if (undeleted.length === 0 || (await client.find(Namespaces, { name }))) return;
    await slowStart(undeleted, ({ resource, object }) =>
      client.delete(resource, object.metadata, { propagationPolicy: 'Background' }),
    );
  }

  function onContent({ object: { metadata } }: CatalogChange): string[] {
    const namespace = metadata.namespace && namespaces.get(metadata.namespace);
    return metadata.namespace && (!namespace || isDeleting(namespace)) ? [metadata.namespace] : [];
  }

  return {
    triggers: [onChange(namespaces), catalog.onObject(onContent)],
    async reconcile(name, turn) {
      const namespace = namespaces.get(name);
      if (!namespace) await removeLatecomers(turn, name);
      else if (isDeleting(namespace) && namespace.spec.finalizers?.includes(FINALIZER))
        await terminate(turn, namespace);
    },
  };
}

/** Resolves to the objects that are left, held by a finalizer or a grace period. */
async function deleteAll(client: Client, resource: DiscoveredResource, namespace: string): Promise<KubeObject[]> {
  const list = async () => (await client.list(resource, { namespace, metadataOnly: true })).items;
  const options = { namespace, propagationPolicy: 'Background' };
  try {
    const objects = await list();
    if (objects.every(isDeleting)) return objects;
    if (resource.verbs.includes('deletecollection')) await client.deleteCollection(resource, options);
    else await slowStart(objects, ({ metadata }) => client.delete(resource, metadata, options));
    return await list();
  } catch (error) {
    // The kind itself has gone.
    if (error instanceof ApiError && error.code === 404) return [];
    throw error;
  }
}

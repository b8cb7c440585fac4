import type { KubeObject, MergePatch, Resource } from '@coracle/api';
import type { Client } from '../rest/client.ts';

/** Holds up the object's deletion until `removeFinalizer`. Writes nothing if it is there already. */
export async function addFinalizer<T extends KubeObject>(
  client: Client,
  resource: Resource<T>,
  object: T,
  finalizer: string,
): Promise<T> {
  const { finalizers = [] } = object.metadata;
  return finalizers.includes(finalizer) ? object : setFinalizers(client, resource, object, [...finalizers, finalizer]);
}

/** Lets the deletion go on. Writes nothing if the finalizer is not there. */
export async function removeFinalizer<T extends KubeObject>(
  client: Client,
  resource: Resource<T>,
  object: T,
  finalizer: string,
): Promise<T> {
  const { finalizers = [] } = object.metadata;
  const others = finalizers.filter((each) => each !== finalizer);
  return others.length === finalizers.length ? object : setFinalizers(client, resource, object, others);
}

/** The patch replaces the whole list, so it names the version that the list was read from. */
function setFinalizers<T extends KubeObject>(
  client: Client,
  resource: Resource<T>,
  { metadata }: T,
  finalizers: string[],
) {
  const patch = { metadata: { resourceVersion: metadata.resourceVersion, finalizers } };
  return client.patch(resource, metadata, patch as MergePatch<T>);
}

// A scenario is what a user does to the cluster, in steps. The operator comes to rest after each.
import { isNotFound, messageOf, type Resource } from '@coracle/api';
import { type Client, resourcesOf } from '@coracle/client';
import { type Manifest, readManifests } from '@coracle/client/manifests';
import { ClusterError } from '../../system/cluster-error.ts';
import type { TestCluster } from '../../testing/index.ts';
import { nameOf } from '../state/reader.ts';

export interface Step {
  /** As `apply site.yaml`. */
  title: string;
  action: 'start' | 'apply' | 'delete';
  manifests: readonly Manifest[];
}

export async function readScenario(paths: readonly string[], thenDelete: boolean): Promise<Step[]> {
  const files = await Promise.all(paths.map(async (path) => ({ path, manifests: await readManifests([path]) })));
  const nameless = files.flatMap(({ manifests }) => manifests).find(({ object }) => !object.metadata.name);
  if (nameless) throw new ClusterError(`${nameless.source}: an object that is applied needs metadata.name`);

  // A later file may be a new version of an earlier one's object, which then goes with the earlier file.
  const identityOf = ({ object: { kind, metadata } }: Manifest) => [kind, metadata.namespace, metadata.name].join();
  const deletions = files.map(({ path, manifests }, index): Step => {
    const earlier = new Set(files.slice(0, index).flatMap((file) => file.manifests.map(identityOf)));
    const own = manifests.filter((manifest) => !earlier.has(identityOf(manifest)));
    return { title: `delete ${path}`, action: 'delete', manifests: own.toReversed() };
  });
  return [
    { title: 'start the operator', action: 'start', manifests: [] },
    ...files.map(({ path, manifests }): Step => ({ title: `apply ${path}`, action: 'apply', manifests })),
    ...(thenDelete ? deletions.filter(({ manifests }) => manifests.length > 0).toReversed() : []),
  ];
}

/** Returns the names of the resources that it wrote. */
export async function perform({ action, manifests }: Step, cluster: TestCluster): Promise<string[]> {
  const { client } = cluster;
  const written: string[] = [];
  for (const manifest of manifests) {
    const { object, source } = manifest;
    try {
      const resource = await resourceOf(client, manifest);
      const namespace = resource.namespaced ? object.metadata.namespace || 'default' : undefined;
      const metadata = { ...object.metadata, name: object.metadata.name ?? '', namespace };
      const options = { fieldManager: 'coracle', force: true, fieldValidation: 'Strict' } as const;
      if (action === 'apply') await client.apply(resource, { ...object, metadata }, options);
      else await client.delete(resource, { name: metadata.name, namespace }, { propagationPolicy: 'Background' });
      if (object.kind === 'CustomResourceDefinition') await cluster.settled();
      written.push(nameOf(resource));
    } catch (cause) {
      throw new ClusterError(`Cannot ${action} ${source}: ${messageOf(cause)}`, { cause });
    }
  }
  return written;
}

async function resourceOf(client: Client, { object: { apiVersion, kind } }: Manifest): Promise<Resource> {
  const served = await resourcesOf(client, apiVersion).catch((error) =>
    isNotFound(error) ? [] : Promise.reject(error),
  );
  const resource = served.find((each) => each.kind === kind);
  if (!resource)
    throw new Error(`the cluster serves no kind ${kind} in ${apiVersion}. Give its definition with --crds.`);
  return resource;
}

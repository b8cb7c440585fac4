import { type CustomResourceDefinition, CustomResourceDefinitions, type Draft } from '@coracle/api';
import type { Client } from '@coracle/client';
import { ClusterError } from '../system/cluster-error.ts';
import { becomesTrue } from '../system/wait.ts';

/** The objects of these kinds in a manifest file or folder. The API server validates them. */
export async function readKinds<T>(path: string, kinds: readonly string[]): Promise<T[]> {
  const { readManifests } = await import('@coracle/client/manifests');
  const found = (await readManifests([path])).filter(({ object }) => kinds.includes(object.kind));
  if (found.length === 0) throw new ClusterError(`${path} holds no ${kinds.join(' or ')}.`);
  return found.map(({ object }) => object as T);
}

export type Definition = Draft<CustomResourceDefinition>;

export async function readDefinitions(crds: readonly (string | Definition)[]): Promise<Definition[]> {
  const read = (crd: string | Definition) =>
    typeof crd === 'string' ? readKinds<Definition>(crd, [CustomResourceDefinitions.kind]) : [crd];
  return (await Promise.all(crds.map(read))).flat();
}

export async function installDefinition(client: Client, definition: Definition): Promise<void> {
  const { metadata } = await client.create(CustomResourceDefinitions, definition);
  const isEstablished = async () => {
    const conditions = (await client.get(CustomResourceDefinitions, metadata)).status?.conditions ?? [];
    const refusal = conditions.find(({ type, status }) => type === 'NamesAccepted' && status === 'False');
    if (refusal) throw new ClusterError(`The definition ${metadata.name} is refused: ${refusal.message}`);
    return conditions.some(({ type, status }) => type === 'Established' && status === 'True');
  };
  if (!(await becomesTrue(isEstablished, 30_000)))
    throw new ClusterError(`The definition ${metadata.name} is not Established after 30 s.`);
}

// One stored object may be served in several versions, and a rule for one of them covers the others.
import { cloneJson, type KubeObject, splitApiVersion } from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import type { Registry } from '../../../core/request/registry.ts';

const known = new WeakMap<Kind, { generation: number; kinds: Kind[] }>();

function storageOf({ conversion, resource }: Kind): string {
  const { apiVersion, plural } = conversion?.storedAs ?? resource;
  return `${plural}.${splitApiVersion(apiVersion).group}`;
}

/** The kind itself, and then the other versions of it. */
export function equivalentKinds(registry: Registry, kind: Kind): Kind[] {
  const cached = known.get(kind);
  if (cached?.generation === registry.generation) return cached.kinds;
  const kinds = [kind, ...registry.all().filter((other) => other !== kind && storageOf(other) === storageOf(kind))];
  known.set(kind, { generation: registry.generation, kinds });
  return kinds;
}

export async function convert(object: KubeObject | undefined, from: Kind, to: Kind): Promise<KubeObject | undefined> {
  if (!object || from === to) return object;
  const [stored] = (await from.conversion?.toStored([cloneJson(object)])) ?? [cloneJson(object)];
  if (!stored || !to.conversion || stored.apiVersion === to.resource.apiVersion) return stored;
  const [converted] = await to.conversion.fromStored([stored]);
  return converted;
}

import {
  controllerOf,
  controllerReference,
  isDeleting,
  type KubeObject,
  type OwnerReference,
  type Resource,
} from '@coracle/api';
import { type Client, type Informer, onChange, onOwned, type Trigger } from '@coracle/client';
import { keysOf } from '../../framework/reconciling.ts';
import { slowStart } from './slow-start.ts';

export interface Ownership<Owner, Dependent> {
  /** Wake an owner when its dependents change, or when an orphan that it selects does. */
  readonly triggers: Trigger[];
  /**
   * The owner's dependents. If there are orphans to adopt, or dependents that it no longer selects, it sees
   * to that and gives undefined: the turn must end there, and the change brings another.
   */
  claim(owner: Owner, client: Client): Promise<Dependent[] | undefined>;
}

export function ownership<Owner extends KubeObject, Dependent extends KubeObject>(
  owners: Informer<Owner>,
  dependents: Informer<Dependent>,
  selects: (owner: Owner, dependent: Dependent) => boolean,
): Ownership<Owner, Dependent> {
  const isOrphan = (dependent: Dependent) => !controllerOf(dependent) && !isDeleting(dependent);
  const orphansIn = dependents.index((dependent) => (isOrphan(dependent) ? [dependent.metadata.namespace] : []));
  const onOrphan = onChange(dependents, ({ object, previous }) => {
    const orphan = [object, previous].find((each) => each && isOrphan(each));
    return orphan
      ? keysOf(owners.inNamespace(orphan.metadata.namespace ?? '').filter((owner) => selects(owner, orphan)))
      : [];
  });

  async function claim(owner: Owner, client: Client) {
    const owned = dependents.controlledBy(owner);
    if (isDeleting(owner)) return owned;
    const strays = owned.filter((dependent) => !selects(owner, dependent));
    const orphans = orphansIn(owner.metadata.namespace ?? '').filter((dependent) => selects(owner, dependent));
    if (strays.length + orphans.length === 0) return owned;

    // Adopting for an owner that the cache wrongly thinks alive would hand the orphans to the garbage collector.
    const live = await client.find(owners.resource, owner.metadata);
    if (live?.metadata.uid !== owner.metadata.uid || isDeleting(live)) return undefined;
    const others = ({ metadata }: Dependent) =>
      metadata.ownerReferences?.filter(({ uid }) => uid !== owner.metadata.uid) ?? [];
    await slowStart(strays, (stray) => setOwners(client, dependents.resource, stray, others(stray)));
    await slowStart(orphans, (orphan) =>
      setOwners(client, dependents.resource, orphan, [...others(orphan), controllerReference(owner)]),
    );
    return undefined;
  }
  return { triggers: [onOwned(dependents, owners.resource), onOrphan], claim };
}

/** The patch replaces the whole list, so it names the version that the list was read from. */
export function setOwners(client: Client, resource: Resource, { metadata }: KubeObject, owners: OwnerReference[]) {
  const ownerReferences = owners.length > 0 ? owners : null;
  return client.patch(resource, metadata, { metadata: { resourceVersion: metadata.resourceVersion, ownerReferences } });
}

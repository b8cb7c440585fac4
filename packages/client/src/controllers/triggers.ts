// A trigger says which keys a change wakes. A controller cares about more than its own kind: when a pod goes, it is the
// pod's ReplicaSet that needs a look, and the pod's owner reference names it.
// Upstream's counterparts are the event handlers in sigs.k8s.io/controller-runtime/pkg/handler.
import { controllerOf, type KubeObject, objectKey, type Resource, splitApiVersion } from '@coracle/api';
import type { Change } from '../informers/cache.ts';
import type { Informer } from '../informers/informer.ts';
import { causeOf } from '../rest/requests.ts';

/** Wakes the keys of a controller. `onChange` and `onOwned` make one from an informer. */
export interface Trigger {
  synced: Promise<void>;
  /** Returns how to stop. */
  subscribe(wake: (key: string, cause: string) => void): () => void;
}

/** Each change wakes the keys that `keysOf` gives: by default the changed object's own. */
export function onChange<T extends KubeObject>(
  informer: Informer<T>,
  keysOf: (change: Change<T>) => Iterable<string> = ({ object }) => [objectKey(object.metadata)],
): Trigger {
  return {
    synced: informer.synced,
    subscribe: (wake) =>
      informer.subscribe((change) => {
        const keys = keysOf(change);
        // A string is an Iterable<string> too, of its letters.
        for (const key of typeof keys === 'string' ? [keys] : keys) wake(key, causeOf(change.object));
      }),
  };
}

/** Each change wakes the object's controller, and the one it had before, if they are of the kind `owner`. */
export function onOwned<T extends KubeObject>(informer: Informer<T>, owner: Resource): Trigger {
  const { group } = splitApiVersion(owner.apiVersion);
  function ownerKeys(object: T | undefined): string[] {
    const reference = object && controllerOf(object);
    if (reference?.kind !== owner.kind || splitApiVersion(reference.apiVersion).group !== group) return [];
    return [objectKey({ name: reference.name, namespace: owner.namespaced ? object?.metadata.namespace : undefined })];
  }
  return onChange(informer, ({ object, previous }) => new Set([...ownerKeys(object), ...ownerKeys(previous)]));
}

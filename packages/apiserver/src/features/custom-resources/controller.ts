// What a definition's own write cannot settle: names that another has since freed, and the deletion of its
// objects. Every API server runs this; each step is harmless to repeat.
import {
  type CustomResourceDefinition,
  CustomResourceDefinitions,
  isConditionTrue,
  isDeleting,
  isNotFound,
  type Resource,
} from '@coracle/api';
import { WorkQueue } from '@coracle/client';
import type { ServerContext } from '../../core/request/context.ts';
import { storedResource } from './custom-kind.ts';
import { acceptNames, CLEANUP_FINALIZER } from './definition/kind.ts';

const DELETIONS_AT_ONCE = 64;
const MAX_REQUEST_MS = 120_000;

export function runDefinitionController(context: ServerContext): void {
  const { store, objects, log, signal } = context;
  const waitingForNames = new Set<string>();
  const terminating = new Set<string>();
  const retired = new Map<string, Resource>();
  const queue = new WorkQueue({
    name: 'customresourcedefinitions',
    signal,
    async work(name) {
      const definition = store.get(CustomResourceDefinitions, undefined, name)?.object;
      const orphaned = retired.get(name);
      if (!definition) return orphaned && deleteObjects(orphaned, context);
      if (terminating.has(name)) return finalize(definition, context);
      await objects.update(CustomResourceDefinitions, { name }, (fresh) => acceptNames(fresh, context));
    },
    onError(err, definition) {
      // Another API server may have finished first.
      if (!isNotFound(err)) log.warn({ err, definition }, 'cannot update a CustomResourceDefinition');
    },
  });

  /** A create that was let in before the deletion began can still commit after the definition has gone. */
  function sweepStragglers(resource: Resource, name: string): void {
    retired.set(name, resource);
    setTimeout(() => retired.get(name) === resource && retired.delete(name), MAX_REQUEST_MS).unref();
    queue.add(name);
  }

  store.follow(CustomResourceDefinitions, ({ type, entry: { name, object } }) => {
    if (type === 'DELETED' && ownsObjects(object)) sweepStragglers(storedResource(object), name);
    waitingForNames.delete(name);
    terminating.delete(name);
    if (type !== 'DELETED' && isDeleting(object)) {
      if (object.metadata.finalizers?.includes(CLEANUP_FINALIZER)) terminating.add(name);
    } else if (type !== 'DELETED' && !isConditionTrue(object.status.conditions, 'NamesAccepted')) {
      waitingForNames.add(name);
    }
    for (const each of [...waitingForNames, ...terminating]) queue.add(each);
  });
  // A collection has its definition's name: `widgets.example.com`.
  store.followAll(({ type, collection }) => {
    if (type !== 'MODIFIED' && (terminating.has(collection) || retired.has(collection))) queue.add(collection);
  });
}

/** A definition that was never established has no objects, though a built-in kind of its name may. */
function ownsObjects({ status }: CustomResourceDefinition): boolean {
  return isConditionTrue(status.conditions, 'Established');
}

async function finalize(definition: CustomResourceDefinition, context: ServerContext): Promise<void> {
  if (ownsObjects(definition)) {
    await deleteObjects(storedResource(definition), context);
    // Objects with finalizers of their own bring the definition back here as they go.
    if (context.store.count(storedResource(definition)) > 0) return;
  }
  await context.objects.update(CustomResourceDefinitions, definition.metadata, ({ metadata }) => {
    if (metadata.uid !== definition.metadata.uid) return;
    metadata.finalizers = metadata.finalizers?.filter((finalizer) => finalizer !== CLEANUP_FINALIZER);
  });
}

async function deleteObjects(resource: Resource, { store, objects }: ServerContext): Promise<void> {
  const remaining = [...store.list(resource)];
  while (remaining.length > 0) {
    const batch = remaining.splice(0, DELETIONS_AT_ONCE).map((entry) => entry.decode());
    // The uid spares a namesake that belongs to a later definition.
    const deletions = batch
      .filter((object) => !isDeleting(object))
      .map(({ metadata }) => objects.delete(resource, metadata, { preconditions: { uid: metadata.uid } }));
    for (const outcome of await Promise.allSettled(deletions)) {
      if (outcome.status === 'rejected' && !isNotFound(outcome.reason)) throw outcome.reason;
    }
  }
}

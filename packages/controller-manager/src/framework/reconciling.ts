// What the shells around the decisions have in common.
import { ApiError, type Draft, equalJson, isPlainObject, type KubeObject, objectKey } from '@coracle/api';
import { type Informer, onChange, type Trigger, type Turn } from '@coracle/client';
import type { Reconciler } from './context.ts';

/** Reconciles each object of a kind when it changes, or when one of `others` names it. A deleted one needs nothing. */
export function reconcileEach<T extends KubeObject>(
  informer: Informer<T>,
  others: Trigger[],
  reconcile: (object: T, turn: Turn) => Promise<unknown>,
): Reconciler {
  return reconcileWoken(informer, [onChange(informer), ...others], reconcile);
}

/** For a numerous kind, of which `triggers` pick the few that need work. */
export function reconcileWoken<T extends KubeObject>(
  informer: Informer<T>,
  triggers: Trigger[],
  reconcile: (object: T, turn: Turn) => Promise<unknown>,
): Reconciler {
  return {
    triggers,
    async reconcile(key, turn) {
      const object = informer.get(key);
      if (object) await reconcile(object, turn);
    },
  };
}

export const keysOf = (objects: readonly KubeObject[]): string[] => objects.map(({ metadata }) => objectKey(metadata));

/** Wakes nothing, but holds the first turn until the informer is synced. */
export const afterSync = ({ synced }: { synced: Promise<void> }): Trigger => ({ synced, subscribe: () => () => {} });

/** Wakes one key as the controller starts. */
export function atStart(key: string): Trigger {
  return {
    synced: Promise.resolve(),
    subscribe(wake) {
      wake(key, '');
      return () => {};
    },
  };
}

export function wakeAt(turn: Turn, moment: number): void {
  if (Number.isFinite(moment)) turn.requeueAfter(moment - Date.now());
}

/** Writes only a status that differs. It names the version that it was computed from, so a stale one is refused. */
export async function writeStatus<T extends KubeObject & { status: object }>(
  turn: Turn,
  { resource }: Informer<T>,
  object: T,
  status: T['status'],
): Promise<T> {
  if (sameContent(object.status, status)) return object;
  // A whole object is a draft of itself, which the compiler cannot see of a generic one.
  return turn.client.updateStatus(resource, { ...object, status } as Draft<T>);
}

/** Equality as stored: an API server may drop a zero, an empty list or an empty map. */
export function sameContent(a: unknown, b: unknown): boolean {
  return equalJson(withoutZeros(a), withoutZeros(b));
}

function withoutZeros(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map(withoutZeros) : undefined;
  if (!isPlainObject(value)) return value || undefined;
  const fields = Object.entries(value)
    .map(([name, field]) => [name, withoutZeros(field)])
    .filter(([, field]) => field);
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}

export function isNamespaceTerminating(error: unknown): boolean {
  return error instanceof ApiError && error.details?.causes?.[0]?.reason === 'NamespaceTerminating';
}

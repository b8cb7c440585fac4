import { isDeleting } from '@coracle/api';
import type { User } from '@coracle/api/access';
import { CONTROLLER_MANAGER, nodeNameOf, SCHEDULER } from '@coracle/api/access';
import type { Plan } from './commit.ts';

/**
 * Whether a write is stored even when etcd is at its quota. The way out of that is to delete, and a deletion often
 * takes updates: a mark on the object, a controller that holds its Lease, a finalizer taken off. So these go on, as
 * does the upkeep of what is running. No client can add an object this way. `user` is absent for the server itself.
 */
export function isEssential({ current, old, object }: Plan, json: Buffer | undefined, user: User | undefined): boolean {
  if (!json || !user) return true;
  if (!current || !old) return false;
  if (user.username === CONTROLLER_MANAGER || user.username === SCHEDULER || nodeNameOf(user)) return true;
  return isDeleting(object) && (!isDeleting(old) || json.length <= current.bytes.length);
}

import { JOURNAL_GROUP } from '@coracle/api';
import type { User } from '@coracle/api/access';
import { attributesOf } from '@coracle/api/access';
import type { Authorizer } from '../../core/request/interfaces.ts';

/** Whoever reads the journal. It shows them nothing that RBAC would not. */
export interface Reader {
  readonly username: string;
  /** `collection` is as in `deployments.apps`. Without a name, whether they may list it. */
  mayRead(collection: string, namespace: string, name?: string): boolean;
  mayWatch(object: { collection: string; namespace: string; name: string }): boolean;
  /** For a subresource of the core group, such as `pods/log`. */
  mayGet(path: string, namespace: string, name: string): boolean;
  /** Whether they may see what a user asked for: their own requests always. */
  mayInspect(username: string, namespace: string): boolean;
}

export function readerOf(user: User, authorizer: Authorizer): Reader {
  const may = (parts: Parameters<typeof attributesOf>[0]) => authorizer.decide(user, attributesOf(parts)).allowed;
  return {
    username: user.username,
    mayRead(collection, namespace, name) {
      const where = placeOf(collection, namespace);
      return (name ? may({ ...where, verb: 'get', name }) : false) || may({ ...where, verb: 'list' });
    },
    mayWatch: ({ collection, namespace, name }) => may({ ...placeOf(collection, namespace), verb: 'watch', name }),
    mayGet(path, namespace, name) {
      const [resource, subresource] = path.split('/');
      return may({ verb: 'get', group: '', resource, subresource, namespace, name });
    },
    mayInspect: (username, namespace) =>
      (username === user.username && username !== 'system:anonymous') ||
      may({ verb: 'inspect', group: JOURNAL_GROUP, resource: 'refusals', namespace }),
  };
}

function placeOf(collection: string, namespace: string) {
  const [resource, ...group] = collection.split('.');
  return { group: group.join('.'), resource, namespace };
}

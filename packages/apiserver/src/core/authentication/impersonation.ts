import type { IncomingMessage } from 'node:http';
import { badRequest } from '@coracle/api';
import type { Attributes, User } from '@coracle/api/access';
import { asAuthenticated, attributesOf, serviceAccountGroups, serviceAccountOf } from '@coracle/api/access';
import type { Authorizer } from '../request/interfaces.ts';
import type { ApiRequest } from '../request/request.ts';

const EXTRA_PREFIX = 'impersonate-extra-';

export function asksToImpersonate({ headers }: IncomingMessage): boolean {
  for (const name in headers) if (name.startsWith('impersonate-')) return true;
  return false;
}

/** Swaps the request's user for the one in its headers, if the sender may impersonate every part of that identity. */
export async function impersonate(request: ApiRequest, authorizer: Authorizer): Promise<void> {
  const wanted = readIdentity(request.incoming);
  if (!wanted) return;
  for (const part of partsOf(wanted))
    await authorizer.authorize(request, attributesOf({ verb: 'impersonate', ...part }));
  const account = serviceAccountOf(wanted.username);
  const groups = account && wanted.groups.length === 0 ? serviceAccountGroups(account.namespace) : wanted.groups;
  request.impersonator = request.user;
  request.user = asAuthenticated({ ...wanted, groups });
}

function readIdentity({ headersDistinct: headers }: IncomingMessage): User | undefined {
  // Node reads header bytes as Latin-1, and clients send UTF-8.
  const read = (name: string) => (headers[name] ?? []).map((value) => Buffer.from(value, 'latin1').toString());
  const [[username], [uid], groups] = [read('impersonate-user'), read('impersonate-uid'), read('impersonate-group')];
  const extras = Object.keys(headers)
    .filter((name) => name.startsWith(EXTRA_PREFIX))
    .map((name) => [unescapeKey(name.slice(EXTRA_PREFIX.length)), read(name)] as const);
  if (username) return { username, uid, groups, extra: extras.length ? Object.fromEntries(extras) : undefined };
  if (!uid && groups.length + extras.length === 0) return undefined;
  throw badRequest('requested a group, uid or extra field without impersonating a user');
}

function unescapeKey(key: string): string {
  try {
    return decodeURIComponent(key);
  } catch {
    throw badRequest(`the header ${EXTRA_PREFIX}${key} has a broken percent escape`);
  }
}

function partsOf({ username, uid, groups, extra = {} }: User): Partial<Attributes>[] {
  const account = serviceAccountOf(username);
  const group = 'authentication.k8s.io';
  return [
    account ? { resource: 'serviceaccounts', ...account } : { resource: 'users', name: username },
    ...groups.map((name) => ({ resource: 'groups', name })),
    ...(uid ? [{ group, resource: 'uids', name: uid }] : []),
    ...Object.entries(extra).flatMap(([subresource, values]) =>
      values.map((name) => ({ group, resource: 'userextras', subresource, name })),
    ),
  ];
}

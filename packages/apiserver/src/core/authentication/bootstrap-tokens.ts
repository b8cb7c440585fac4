import { timingSafeEqual } from 'node:crypto';
import { isDeleting, Secrets } from '@coracle/api';
import { asAuthenticated, BOOTSTRAPPERS } from '@coracle/api/access';
import type { Store } from '../storage/format/store.ts';
import type { Authentication } from './credentials.ts';

/** A token `ID.SECRET` with which a machine joins. It is valid while kube-system has the Secret `bootstrap-token-ID`. */
export function verifyBootstrapToken(store: Store, token: string, now: number): Authentication | undefined {
  const [, id, offered] = /^([a-z0-9]{6})\.([a-z0-9]{16})$/.exec(token) ?? [];
  if (!id || !offered) return undefined;
  const secret = store.get(Secrets, 'kube-system', `bootstrap-token-${id}`)?.object;
  const read = (key: string) => Buffer.from(secret?.data?.[key] ?? '', 'base64').toString();
  const expected = Buffer.from(read('token-secret'));
  const isMatch = expected.length === offered.length && timingSafeEqual(expected, Buffer.from(offered));
  if (secret?.type !== 'bootstrap.kubernetes.io/token' || isDeleting(secret) || read('token-id') !== id || !isMatch) {
    return { refusal: 'the bootstrap token is not known' };
  }
  if (read('expiration') && !(Date.parse(read('expiration')) > now)) {
    return { refusal: 'the bootstrap token has expired' };
  }
  if (read('usage-bootstrap-authentication') !== 'true') {
    return { refusal: 'the bootstrap token is not meant for authentication' };
  }
  const extraGroups = read('auth-extra-groups').split(',').filter(Boolean);
  if (!extraGroups.every((group) => group.startsWith(`${BOOTSTRAPPERS}:`))) {
    return { refusal: `a bootstrap token's groups must start with ${BOOTSTRAPPERS}:` };
  }
  return { user: asAuthenticated({ username: `system:bootstrap:${id}`, groups: [BOOTSTRAPPERS, ...extraGroups] }) };
}

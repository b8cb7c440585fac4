// The headers that say who sends a request.
import type { Connection } from '../config/connection.ts';
import type { HttpRequest } from './messages.ts';

type Headers = HttpRequest['headers'];

export const basicAuthorization = (username: string, password: string) =>
  `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;

/** Those that are the same for every request. */
export function fixedIdentity({ basicAuth, impersonate }: Connection): Headers | undefined {
  if (!basicAuth && !impersonate) return undefined;
  return {
    ...(basicAuth && { authorization: basicAuthorization(basicAuth.username, basicAuth.password) }),
    ...(impersonate && impersonation(impersonate)),
  };
}

function impersonation({ user, uid, groups = [], extra = {} }: NonNullable<Connection['impersonate']>): Headers {
  const headers: Headers = { 'impersonate-user': asHeaderValue(user) };
  if (uid) headers['impersonate-uid'] = asHeaderValue(uid);
  if (groups.length > 0) headers['impersonate-group'] = groups.map(asHeaderValue);
  for (const [key, values] of Object.entries(extra))
    if (values.length > 0) headers[`impersonate-extra-${asHeaderName(key)}`] = values.map(asHeaderValue);
  return headers;
}

/** Node.js writes a header one byte a character, and servers read it as UTF-8. */
const asHeaderValue = (text: string) => Buffer.from(text).toString('latin1');
const asHeaderName = (key: string) => encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29');

// URLs as Go reads them. JavaScript's `URL` differs in both directions: it mends what Go refuses, such as a space
// before the scheme, and rewrites what Go keeps, such as `/a/../b` or the port in `https://a:443`.
import { ipFamily } from '@coracle/api';
import { attempt, Failure, fail } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { cite } from '../values/text.ts';

export interface UrlParts {
  readonly scheme: string;
  /** With the port. */
  readonly host: string;
  /** As it was written. */
  readonly path: string;
  readonly query: string;
}

const PARTS = /^(?:([a-z][a-z\d+.-]*):)?([^?]*)\??(.*)$/is;

/** An absolute URL or path, with no fragment: a `#` is a character like any other. Throws a `Failure`. */
export function readRequestUri(text: string): UrlParts {
  const parts = attempt(() => splitUrl(text));
  return parts instanceof Failure ? fail(`parse ${cite(text)}: ${parts.message}`) : parts;
}

export function isUri(text: string): boolean {
  return !(attempt(() => splitUrl(text)) instanceof Failure);
}

function splitUrl(text: string): UrlParts {
  exert(10 + text.length / 5);
  if (/[^ -~\x80-\uffff]/.test(text)) fail('net/url: invalid control character in URL');
  if (text === '') fail('empty url');
  if (text.startsWith(':')) fail('missing protocol scheme');
  const [, written = '', rest = '', query = ''] = PARTS.exec(text) ?? [];
  const scheme = written.toLowerCase();
  if (text !== '*' && !rest.startsWith('/'))
    return scheme ? { scheme, host: '', path: '', query } : fail('invalid URI for request');
  const [, authority = '', path = rest] = (scheme && /^\/\/([^/]*)(.*)$/s.exec(rest)) || [];
  const host = readAuthority(authority);
  checkEscapes(path);
  return { scheme, host, path, query };
}

function readAuthority(authority: string): string {
  const at = authority.lastIndexOf('@');
  const host = readHost(authority.slice(at + 1));
  const user = authority.slice(0, Math.max(at, 0));
  if (/[^\w.:~!$&'()*+,;=%@-]/.test(user)) fail('net/url: invalid userinfo');
  checkEscapes(user);
  return host;
}

function readHost(host: string): string {
  const isBracketed = host.includes('[');
  if (isBracketed && !host.includes(']')) fail("missing ']' in host");
  const portAt = isBracketed ? host.lastIndexOf(']') + 1 : host.lastIndexOf(':');
  const port = portAt < 0 ? '' : host.slice(portAt);
  if (!/^(:\d*)?$/.test(port)) fail(`invalid port ${cite(port)} after host`);
  const name = isBracketed ? host.slice(host.lastIndexOf('[') + 1, portAt - 1) : host;
  // Only what is not ASCII may be escaped in a name, apart from the `%` that begins a zone.
  const [fault] = /%(?!25|[89a-f][\da-f]).{0,2}|[^\w!$&'()*+,;=:[\]<>"%.~\x80-\uffff-]/is.exec(name) ?? [];
  if (fault)
    fail(fault.startsWith('%') ? `invalid URL escape ${cite(fault)}` : `invalid character ${cite(fault)} in host name`);
  if (isBracketed && ipFamily(name.replace(/%25.+/s, '')) !== 'IPv6') fail('invalid IP-literal');
  return unescapeUrl(isBracketed ? `[${name}]${port}` : host).toString();
}

const BAD_ESCAPE = /%(?![\da-f]{2}).{0,2}/is;

export const hasBadEscape = (text: string): boolean => BAD_ESCAPE.test(text);

export function checkEscapes(text: string): void {
  const [fault] = BAD_ESCAPE.exec(text) ?? [];
  if (fault) fail(`invalid URL escape ${cite(fault)}`);
}

/** To bytes, which need not be UTF-8. */
export function unescapeUrl(text: string): Buffer {
  const bytes = Buffer.from(text).toString('latin1');
  return Buffer.from(
    bytes.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))),
    'latin1',
  );
}

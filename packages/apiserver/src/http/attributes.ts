import { parseFieldSelector } from '@coracle/api';
import type { Attributes } from '../pipeline/request.ts';
import { booleanIn } from '../rest/options.ts';

const VERBS: Readonly<Record<string, string>> = {
  GET: 'get',
  HEAD: 'get',
  POST: 'create',
  PUT: 'update',
  PATCH: 'patch',
  DELETE: 'delete',
};
const NAMESPACE_SUBRESOURCES = ['status', 'finalize'];
const STREAMING_SUBRESOURCES = ['attach', 'exec', 'log', 'portforward', 'proxy'];

/**
 * Reads `/api/v1/…` or `/apis/GROUP/VERSION/…`, followed by `[namespaces/NS/]RESOURCE[/NAME[/SUBRESOURCE[/…]]]`.
 * Authorization and routing both work from the result alone, so they cannot read a path in two ways.
 */
export function attributesOf(method: string, path: string, query: URLSearchParams): Attributes {
  const parts = path.replace(/\/$/, '').split('/').slice(1);
  const root = parts.shift();
  const group = root === 'apis' ? decode(parts.shift()) : '';
  const version = decode(parts.shift());
  if ((root !== 'api' && root !== 'apis') || parts.length === 0) return nonResource(method, path);

  const isWatchPath = parts[0] === 'watch' && parts.length > 1 && VERBS[method] === 'get';
  if (isWatchPath) parts.shift();
  const namespace = parts[0] === 'namespaces' ? decode(parts[1]) : '';
  if (parts[0] === 'namespaces' && parts[2] && !NAMESPACE_SUBRESOURCES.includes(parts[2])) parts.splice(0, 2);
  const name = decode(parts[1]);
  const verb = isWatchPath ? 'watch' : verbOf(method, name, query);
  const isRead = verb === 'list' || verb === 'watch';
  const isSelective = isRead || verb === 'deletecollection';
  const fieldSelector = (isSelective && query.get('fieldSelector')) || undefined;
  const trailingSlash = path.endsWith('/') && parts[2] === 'proxy' ? [''] : [];
  const rest = [...parts.slice(3), ...trailingSlash];
  return {
    verb,
    path,
    isResource: true,
    group,
    version,
    resource: decode(parts[0]),
    subresource: decode(parts[2]),
    namespace,
    name: name || (isRead && fieldSelector ? demandedName(fieldSelector) : ''),
    subpath: rest.length > 0 ? `/${rest.join('/')}` : undefined,
    fieldSelector,
    labelSelector: (isSelective && query.get('labelSelector')) || undefined,
  };
}

export function isLongRunning({ verb, subresource }: Attributes): boolean {
  return verb === 'watch' || STREAMING_SUBRESOURCES.includes(subresource);
}

function nonResource(method: string, path: string): Attributes {
  const verb = method === 'HEAD' ? 'get' : method.toLowerCase();
  return {
    verb,
    path,
    isResource: false,
    group: '',
    version: '',
    resource: '',
    subresource: '',
    namespace: '',
    name: '',
  };
}

function verbOf(method: string, name: string, query: URLSearchParams): string {
  const verb = VERBS[method] ?? '';
  if (name) return verb;
  if (verb === 'get') return booleanIn(query, 'watch') ? 'watch' : 'list';
  return verb === 'delete' ? 'deletecollection' : verb;
}

function demandedName(fieldSelector: string): string {
  try {
    return (
      parseFieldSelector(fieldSelector).find(({ field, equal }) => equal && field === 'metadata.name')?.value ?? ''
    );
  } catch {
    // The verb reports the broken selector, once the request is authorized without a name.
    return '';
  }
}

/** A segment that is not valid percent-encoding stays as it is, and then names nothing. */
function decode(segment = ''): string {
  try {
    return segment.includes('%') ? decodeURIComponent(segment) : segment;
  } catch {
    return segment;
  }
}

// The only place that reads a request's URL. Authorization, audit, fairness, routing, the relay and aggregation all
// work from the result, so a request cannot be authorized on one thing and act on another.
import { unescape as unescapeSegment } from 'node:querystring';
import { type ApiError, badRequest, messageOf, parseDuration, parseFieldSelector } from '@coracle/api';
import type { Attributes } from '@coracle/api/access';
import { booleanIn } from '../request/options.ts';
import type { Target } from '../request/request.ts';
import { noSuchMethod, noSuchPath } from '../rest/handler.ts';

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

/** The parts of `/api/v1` or `/apis/GROUP/VERSION`, then `[/watch][/namespaces/NS]/RESOURCE[/NAME[/SUBRESOURCE[/…]]]`. */
interface ResourcePath {
  readonly group: string;
  readonly version: string;
  readonly isWatch: boolean;
  /** The NS before the resource. An empty one stands for all namespaces. */
  readonly within: string | undefined;
  /** The resource and all that follows it. */
  readonly rest: readonly string[];
}

/** Never throws. A URL that names nothing, or could be read in two ways, comes back with a `fault`. */
export function parseTarget(method: string, url: string): Target {
  const mark = url.includes('?') ? url.indexOf('?') : url.length;
  const [rawPath, search] = [url.slice(0, mark), url.slice(mark)];
  const query = new URLSearchParams(search);
  const endsInSlash = rawPath.endsWith('/');
  const rawSegments = (endsInSlash ? rawPath.slice(0, -1) : rawPath).split('/').slice(1);
  const segments = rawSegments.map(decode);
  const path = ['', ...segments, ...(endsInSlash ? [''] : [])].join('/');
  const parts = resourcePathOf(segments);

  // What follows a subresource belongs to the far end of a proxy.
  const ownLength = segments.length - Math.max((parts?.rest.length ?? 0) - 3, 0);
  const tail = rawSegments.slice(ownLength);
  if (endsInSlash && parts?.rest[2] === 'proxy') tail.push('');
  const subpath = tail.length > 0 ? `/${tail.join('/')}` : undefined;
  const attributes = parts ? resourceAttributes(method, { path, subpath }, parts, query) : nonResource(method, path);
  return {
    attributes,
    segments,
    isInNamespace: parts?.within !== undefined,
    isNamed: (parts?.rest.length ?? 0) > 1,
    query,
    rawPath,
    search,
    fault:
      spellingFault(rawPath, segments) ??
      shapeFault(method, segments.slice(0, ownLength), parts) ??
      timeoutFault(query, attributes),
  };
}

/** The target in the one spelling that another server cannot read in a different way. */
export function canonicalUrl({ segments, rawPath, query }: Target): string {
  const path = segments.map((segment) => `/${encodeURIComponent(segment).replaceAll('%3A', ':')}`).join('');
  return `${path}${rawPath.endsWith('/') ? '/' : ''}${query.size > 0 ? `?${query}` : ''}`;
}

export function isLongRunning({ verb, subresource }: Attributes): boolean {
  return verb === 'watch' || STREAMING_SUBRESOURCES.includes(subresource);
}

function resourcePathOf(segments: readonly string[]): ResourcePath | undefined {
  const [root, ...rest] = segments;
  const group = root === 'apis' ? (rest.shift() ?? '') : '';
  const version = rest.shift() ?? '';
  if ((root !== 'api' && root !== 'apis') || rest.length === 0) return undefined;
  const isWatch = rest[0] === 'watch' && rest.length > 1;
  if (isWatch) rest.shift();
  const isInNamespace = rest[0] === 'namespaces' && rest.length > 2 && !NAMESPACE_SUBRESOURCES.includes(rest[2] ?? '');
  const within = isInNamespace ? rest.splice(0, 2)[1] : undefined;
  return { group, version, isWatch, within, rest };
}

function resourceAttributes(
  method: string,
  { path, subpath }: Pick<Attributes, 'path' | 'subpath'>,
  { group, version, isWatch, within, rest }: ResourcePath,
  query: URLSearchParams,
): Attributes {
  const [resource = '', name = '', subresource = ''] = rest;
  const verb = isWatch ? 'watch' : verbOf(method, name, query);
  const isRead = verb === 'list' || verb === 'watch';
  const isSelective = isRead || verb === 'deletecollection';
  const fieldSelector = (isSelective && query.get('fieldSelector')) || undefined;
  // A Namespace counts as inside itself, so that a RoleBinding can give access to it.
  const isNamespace = group === '' && resource === 'namespaces';
  return {
    verb,
    path,
    isResource: true,
    group,
    version,
    resource,
    subresource,
    namespace: within ?? (isNamespace ? name : ''),
    name: name || (isRead && fieldSelector ? demandedName(fieldSelector) : ''),
    subpath,
    fieldSelector,
    labelSelector: (isSelective && query.get('labelSelector')) || undefined,
  };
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

/** Servers differ on these, and a request may be passed on to one that would take them to lead elsewhere. */
function spellingFault(rawPath: string, segments: readonly string[]): ApiError | undefined {
  if (!rawPath.startsWith('/')) return badRequest('the path must start with a slash');
  if (/%(?![\da-f]{2})/i.test(rawPath)) return badRequest('the path has a broken percent escape');
  const hasDots = segments.some((segment) => /(^|[/\\])\.\.?([/\\]|$)/.test(segment));
  return hasDots ? badRequest("a path may not have '.' or '..' as a segment") : undefined;
}

function shapeFault(method: string, own: readonly string[], parts: ResourcePath | undefined): ApiError | undefined {
  if (own.some((segment) => segment.includes('/'))) return badRequest(`a name may not contain '/'`);
  const mayBeEmpty = parts?.within === '' ? 1 : 0;
  if (own.filter((segment) => segment === '').length > mayBeEmpty) return noSuchPath();
  if (!parts?.isWatch) return undefined;
  if (parts.rest.length > 2) return noSuchPath();
  return VERBS[method] === 'get' ? undefined : noSuchMethod();
}

/** As in Kubernetes, escapes stand for bytes, and what is not UTF-8 then names nothing. */
function decode(segment: string): string {
  return segment.includes('%') ? unescapeSegment(segment) : segment;
}

/** A stream has no timeout, and the query of a proxy is the far end's. */
function timeoutFault(query: URLSearchParams, attributes: Attributes): ApiError | undefined {
  const timeout = query.get('timeout');
  if (!timeout || isLongRunning(attributes)) return undefined;
  try {
    parseDuration(timeout.replace(/^[-+]/, ''));
    return undefined;
  } catch (error) {
    return badRequest(`invalid timeout specified in the request URL - ${messageOf(error).slice(-200)}`);
  }
}

/** The milliseconds that the client gives the server to answer, if it sets a limit that a timer can hold. */
export function timeoutOf({ target: { query, attributes, fault } }: { target: Target }): number | undefined {
  const text = query.get('timeout');
  if (!text || fault || text.startsWith('-') || isLongRunning(attributes)) return undefined;
  const milliseconds = parseDuration(text.replace(/^\+/, ''));
  return milliseconds < 2 ** 31 ? milliseconds : undefined;
}

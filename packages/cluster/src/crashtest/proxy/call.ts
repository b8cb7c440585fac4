/** What one of the operator's requests asks for. */
export interface Call {
  /** As in RBAC: `get`, `list`, `watch`, `create`, `update`, `patch`, `delete` or `deletecollection`. */
  verb: string;
  /** As `deployments.apps`. Empty for discovery and the like. */
  resource: string;
  subresource: string;
  namespace: string;
  name: string;
  path: string;
  query: URLSearchParams;
}

const RESOURCE_PATH = /^\/(?:api|apis\/([^/]+))\/[^/]+\/(watch\/)?(.+)$/;
const WRITE_VERBS: Record<string, string> = { POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' };

export function parseCall(method: string, url: string): Call {
  const { pathname: path, searchParams: query } = new URL(url, 'https://proxy');
  const [, group, watchPrefix, rest = ''] = RESOURCE_PATH.exec(path) ?? [];
  const segments = rest.split('/').filter(Boolean).map(decodeURIComponent);
  const isInNamespace = segments[0] === 'namespaces' && !['status', 'finalize', undefined].includes(segments[2]);
  const [plural = '', name = '', subresource = ''] = segments.slice(isInNamespace ? 2 : 0);

  const isWatch = watchPrefix !== undefined || !/^(0|false)$/i.test(query.get('watch') ?? 'false');
  const reading = name && !watchPrefix ? 'get' : isWatch ? 'watch' : 'list';
  const verb = method === 'DELETE' && !name ? 'deletecollection' : (WRITE_VERBS[method] ?? reading);
  const namespace = (isInNamespace && segments[1]) || '';
  return { verb, resource: group ? `${plural}.${group}` : plural, subresource, namespace, name, path, query };
}

export const isRead = ({ verb }: Call): boolean => verb === 'get' || verb === 'list' || verb === 'watch';

/** Leases and peerings are renewed for ever, Events are sent at best effort, and reviews store nothing. */
const BACKGROUND = /^(events|\w+\.(events|coordination|authentication|authorization)\.k8s\.io|\w*kopfpeerings\..+)$/;

/** A request that is no part of the operator's work. It is passed on, and is neither disturbed nor counted. */
export function isBackground({ resource, subresource, query }: Call): boolean {
  return !resource || BACKGROUND.test(resource) || subresource === 'token' || query.has('dryRun');
}

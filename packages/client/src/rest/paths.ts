import type { ObjectName, Resource } from '@coracle/api';

export type Query = Record<string, string | number | boolean | undefined>;

export const groupVersionPath = (apiVersion: string): string =>
  `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;

export function collectionPath({ apiVersion, plural, namespaced }: Resource, namespace?: string): string {
  const scope = namespaced && namespace ? `/namespaces/${segment(namespace)}` : '';
  return `${groupVersionPath(apiVersion)}${scope}/${plural}`;
}

export function objectPath(resource: Resource, { namespace, name }: ObjectName, subresource?: string): string {
  if (resource.namespaced && !namespace)
    throw new Error(`the ${resource.kind} ${JSON.stringify(name)} needs a namespace`);
  return `${collectionPath(resource, namespace)}/${segment(name)}${subresource ? `/${subresource}` : ''}`;
}

/** The resource that a path addresses, or else the path. */
export const pluralIn = (path: string): string =>
  /^\/(?:api|apis\/[^/]+)\/[^/]+\/(?:namespaces\/[^/]+\/)?([^/?]+)/.exec(path)?.[1] ?? path;

/** An empty name would address the whole collection, and dots some other path. */
function segment(name: string): string {
  if (!name || name === '.' || name === '..') throw new Error(`${JSON.stringify(name)} is not a name`);
  return encodeURIComponent(name);
}

export function withQuery(path: string, query: Query = {}): string {
  const pairs = Object.entries(query)
    .filter(([, value]) => value !== undefined && value !== '')
    .map(([key, value]) => `${key}=${encodeURIComponent(String(value))}`);
  return pairs.length > 0 ? `${path}${path.includes('?') ? '&' : '?'}${pairs.join('&')}` : path;
}

import type { APIResource, Resource } from '@coracle/api';
import type { Client } from './client.ts';
import { groupVersionPath } from './paths.ts';

export interface DiscoveredResource extends Resource {
  singular: string;
  shortNames: string[];
  verbs: string[];
  /** It is in its group's preferred version, or the best one that has it. */
  preferred: boolean;
}

export interface Discovery {
  /** The core group first, then in the server's order of priority. No subresources. */
  resources: DiscoveredResource[];
  /** The group versions that did not answer, such as those of a dead aggregated server, with the reason. */
  failed: Map<string, unknown>;
}

interface GroupList {
  groups: { versions: { groupVersion: string }[] }[];
}

export async function discover(client: Client): Promise<Discovery> {
  const { groups } = await client.request<GroupList>('GET', '/apis');
  const apiVersions = ['v1', ...groups.flatMap((group) => group.versions.map((version) => version.groupVersion))];
  const failed = new Map<string, unknown>();
  const lists = await Promise.all(
    apiVersions.map((apiVersion) =>
      resourcesOf(client, apiVersion).catch((error) => {
        failed.set(apiVersion, error);
        return [];
      }),
    ),
  );

  const seen = new Set<string>();
  const resources = lists.flat().map((resource) => {
    const name = `${resource.apiVersion.replace(/[^/]*$/, '')}${resource.plural}`;
    const preferred = !seen.has(name);
    seen.add(name);
    return { ...resource, preferred };
  });
  return { resources, failed };
}

/** The resources of one group version. Throws a 404 if it is not served. */
export async function resourcesOf(
  client: Client,
  apiVersion: string,
): Promise<Omit<DiscoveredResource, 'preferred'>[]> {
  const path = groupVersionPath(apiVersion.split('/').map(encodeURIComponent).join('/'));
  const { resources } = await client.request<{ resources: APIResource[] | null }>('GET', path, { timeoutMs: 10_000 });
  return (resources ?? [])
    .filter(({ name }) => !name.includes('/'))
    .map(({ name, kind, namespaced, singularName, shortNames = [], verbs }) => {
      return {
        apiVersion,
        kind,
        plural: name,
        namespaced,
        singular: singularName || kind.toLowerCase(),
        shortNames,
        verbs,
      };
    });
}

// The discovery documents: the classic ones, a request for each group, and the aggregated one that replaces them.
import { joinApiVersion } from '@coracle/api';
import type { DiscoveredResource, DiscoveredVersion } from '../../core/request/interfaces.ts';
import type { Group } from './catalog.ts';

export function apiGroup({ name, versions }: Group) {
  const all = versions.map(({ version }) => ({ groupVersion: joinApiVersion(name, version), version }));
  return { name, versions: all, preferredVersion: all[0] };
}

export function apiResourceList({ group, version, resources }: DiscoveredVersion) {
  return { kind: 'APIResourceList', apiVersion: 'v1', groupVersion: joinApiVersion(group, version), resources };
}

export function aggregatedDiscovery(groups: readonly Group[]) {
  const items = groups.map(({ name, versions }) => ({
    metadata: { name: name || undefined },
    versions: versions.map((found) => ({
      version: found.version,
      resources: aggregatedResources(found),
      freshness: found.isStale ? 'Stale' : 'Current',
    })),
  }));
  return { kind: 'APIGroupDiscoveryList', apiVersion: 'apidiscovery.k8s.io/v2', metadata: {}, items };
}

function aggregatedResources(found: DiscoveredVersion) {
  const responseKind = ({ group = found.group, version = found.version, kind }: DiscoveredResource) => ({
    group,
    version,
    kind,
  });
  return found.resources
    .filter(({ name }) => !name.includes('/'))
    .map((resource) => ({
      resource: resource.name,
      responseKind: responseKind(resource),
      scope: resource.namespaced ? 'Namespaced' : 'Cluster',
      singularResource: resource.singularName,
      verbs: resource.verbs,
      shortNames: resource.shortNames,
      categories: resource.categories,
      subresources: found.resources
        .filter(({ name }) => name.startsWith(`${resource.name}/`))
        .map((sub) => ({
          subresource: sub.name.slice(resource.name.length + 1),
          responseKind: responseKind(sub),
          verbs: sub.verbs,
        })),
    }));
}

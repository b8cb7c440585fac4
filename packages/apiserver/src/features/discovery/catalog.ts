// What is served, arranged by group and version. No I/O.

import { createHash } from 'node:crypto';
import { splitApiVersion } from '@coracle/api';
import type { DiscoveredResource, DiscoveredVersion } from '../../core/request/interfaces.ts';
import { type ServedKind, subresourceVerbs, verbsOf } from '../../core/request/served-kind.ts';

export interface Group {
  readonly name: string;
  /** The preferred one first. */
  readonly versions: readonly DiscoveredVersion[];
}

/** Groups keep the order in which they were registered: kubectl takes the first that has a name that it is given. */
export function catalog(kinds: readonly ServedKind[], others: readonly DiscoveredVersion[]): Group[] {
  const served = new Map<string, DiscoveredResource[]>();
  for (const kind of kinds) {
    const { apiVersion } = kind.resource;
    served.set(apiVersion, [...(served.get(apiVersion) ?? []), ...resourcesOf(kind)]);
  }
  const own = [...served].map(([apiVersion, resources]) => ({
    ...splitApiVersion(apiVersion),
    resources: resources.sort((a, b) => (a.name < b.name ? -1 : 1)),
  }));
  const groups = new Map<string, Map<string, DiscoveredVersion>>();
  for (const found of [...own, ...others]) {
    const versions = groups.get(found.group) ?? new Map<string, DiscoveredVersion>();
    if (!versions.has(found.version)) groups.set(found.group, versions.set(found.version, found));
  }
  return [...groups].map(([name, versions]) => ({
    name,
    versions: [...versions.values()].sort((a, b) => compareVersions(a.version, b.version)),
  }));
}

const described = new WeakMap<ServedKind, DiscoveredResource[]>();

function resourcesOf(kind: ServedKind): DiscoveredResource[] {
  const resources = described.get(kind) ?? describe(kind);
  described.set(kind, resources);
  return resources;
}

function describe(kind: ServedKind): DiscoveredResource[] {
  const { resource, singular = resource.kind.toLowerCase(), shortNames, categories } = kind;
  const { plural, namespaced } = resource;
  const subresources = Object.entries({ ...kind.subresources, ...kind.handlers }).map(([name, subresource]) => {
    const body = 'kind' in subresource ? subresource.kind.resource : resource;
    return {
      name: `${plural}/${name}`,
      singularName: '',
      namespaced,
      ...(body.apiVersion === resource.apiVersion ? {} : splitApiVersion(body.apiVersion)),
      kind: subresource.type === 'connect' ? subresource.kindName : body.kind,
      verbs: subresourceVerbs(subresource),
    };
  });
  const verbs = verbsOf(kind);
  return [
    {
      name: plural,
      singularName: singular,
      namespaced,
      kind: resource.kind,
      verbs,
      shortNames,
      categories,
      storageVersionHash: storageVersionHash(kind),
    },
    ...subresources,
  ];
}

/** Changes when the version in which a kind is stored does, which tells a migration tool to write its objects again. */
function storageVersionHash({ resource, conversion, virtual }: ServedKind): string | undefined {
  if (virtual) return undefined;
  const { apiVersion, kind } = conversion?.storedAs ?? resource;
  const { group, version } = splitApiVersion(apiVersion);
  return createHash('sha256').update(`${group}/${version}/${kind}`).digest().toString('base64', 0, 8);
}

/** Stable before beta before alpha, and within each the newest first. Other names follow alphabetically. */
export function compareVersions(a: string, b: string): number {
  const [left, right] = [rankOf(a), rankOf(b)];
  const byRank = right.stability - left.stability || right.major - left.major || right.minor - left.minor;
  return byRank || Number(a > b) - Number(a < b);
}

function rankOf(version: string): { stability: number; major: number; minor: number } {
  const [, major = 0, level, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? [];
  const stability = level ? ['alpha', 'beta'].indexOf(level) + 1 : 3;
  return { stability: major ? stability : 0, major: Number(major), minor: Number(minor) };
}

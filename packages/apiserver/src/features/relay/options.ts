import { badRequest, type Pod } from '@coracle/api';

/** As Kubernetes reads a switch in a query: anything is true but `false` and `0`. */
export function isOn(query: URLSearchParams, name: string): boolean {
  const value = query.get(name)?.toLowerCase();
  return value !== undefined && value !== 'false' && value !== '0';
}

/** The agent's path to a container. Every part is a validated name, so nothing in it needs escaping. */
export function containerPath({ metadata, spec }: Pod, query: URLSearchParams): string {
  const names = spec.containers.map(({ name }) => name);
  const container = query.get('container') || (names.length === 1 ? names[0] : undefined);
  if (!container) {
    throw badRequest(
      `a container name must be specified for pod ${metadata.name}, choose one of: [${names.join(' ')}]`,
    );
  }
  const all = [...spec.containers, ...(spec.initContainers ?? []), ...(spec.ephemeralContainers ?? [])];
  if (!all.some(({ name }) => name === container))
    throw badRequest(`container ${container} is not valid for pod ${metadata.name}`);
  return `${metadata.namespace}/${metadata.name}/${container}`;
}

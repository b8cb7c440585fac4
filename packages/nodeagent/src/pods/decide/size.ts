import type { Pod } from '@coracle/api';
import { allContainers, type Explanation } from '../../model/pod.ts';

/** Each of these costs the node a process, a mount, a request or a firewall rule, and a manifest can hold thousands. */
export function excessOf(pod: Pod): Explanation | undefined {
  const containers = allContainers(pod);
  const { volumes = [] } = pod.spec;
  const mounts = containers.flatMap(({ volumeMounts = [] }) => volumeMounts);
  const counts: [what: string, count: number, most: number][] = [
    ['containers', containers.length, 256],
    ['volumes', volumes.length, 512],
    ['projected sources', volumes.flatMap(({ projected }) => projected?.sources ?? []).length, 512],
    ['volume mounts', mounts.length, 2048],
    ['characters of mount paths', mounts.reduce((sum, { mountPath }) => sum + mountPath.length, 0), 131_072],
    ['host ports', containers.flatMap(({ ports = [] }) => ports.filter(({ hostPort }) => hostPort)).length, 1024],
  ];
  const [what, count, most] = counts.find(([, count, most]) => count > most) ?? [];
  if (!what) return undefined;
  return { reason: 'PodTooLarge', message: `it has ${count} ${what}, and a node runs no pod with more than ${most}` };
}

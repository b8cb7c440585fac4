// An option that `up` is not given keeps its value. But a file is to give the same cluster on every machine, so what
// one file set and the next leaves out goes back to its default.
import { blankConfig, type ClusterConfig } from '../parts/folder/config.ts';

/** The keys of a file that are reset, with the field of each. `replicas` and the number of nodes cannot go back. */
const FIELDS = {
  simulatedNodes: 'simulatedNodes',
  port: 'fixedPort',
  listen: 'listen',
  mounts: 'mounts',
  publish: 'publish',
  registry: 'registry',
  registryMirror: 'registryMirror',
  without: 'without',
  mergeKubeconfig: 'mergedKubeconfig',
} satisfies Record<string, keyof ClusterConfig>;

/** `fromFile` names what the file sets now. Without a file, nothing is dropped. */
export function withoutDropped(present: ClusterConfig, fromFile?: string[]): ClusterConfig {
  if (!fromFile) return present;
  const isDropped = (key: string) => present.fromFile?.includes(key) && !fromFile.includes(key);
  const resets = Object.entries(FIELDS).flatMap(([key, field]) =>
    isDropped(key) ? [[field, blankConfig[field]]] : [],
  );
  return {
    ...present,
    ...Object.fromEntries(resets),
    flags: Object.fromEntries(Object.entries(present.flags).filter(([kind]) => !isDropped(`flags.${kind}`))),
    nodes: present.nodes.map((node) => (isDropped(`nodes.${node.name}`) ? { ...node, labels: [], taints: [] } : node)),
    fromFile,
  };
}

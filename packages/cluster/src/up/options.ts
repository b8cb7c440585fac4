import { statSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import {
  type ClusterConfig,
  type ComponentFlags,
  type Mount,
  NODE_NAME_PATTERN,
  type NodeConfig,
  type OptionalComponent,
} from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { withoutDropped } from './dropped-settings.ts';
import { planPublish, planRegistry } from './machine-ports.ts';

export const LIMITS = { nodes: 40, simulatedNodes: 2000, replicas: 7 };

/** What is left out keeps its value in an existing cluster. */
export interface UpOptions {
  /** A name for a folder that has none yet. */
  name?: string;
  nodes?: number;
  /** The nodes that a file asks for. The cluster may have more. */
  fileNodes?: number | ListedNode[];
  simulatedNodes?: number;
  replicas?: number;
  port?: number;
  /** The empty string goes back to loopback only. */
  listen?: string;
  mounts?: Mount[];
  /** The empty string removes the mirror. */
  registryMirror?: string;
  /** Each `[ADDRESS:]PORT:TARGET`. The list replaces the earlier one. */
  publish?: string[];
  /** The port of a registry on loopback. `true` is the port that it has, or else 5000, and `false` stops it. */
  registry?: number | boolean;
  flags?: ComponentFlags;
  without?: OptionalComponent[];
  /** A kubeconfig of the user's to add the cluster to. The empty string takes it out again. */
  mergeInto?: string;
  /** What a file has set of all this, as in `ClusterConfig`. */
  fromFile?: string[];
}

export type ListedNode = Required<NodeOptions>;

export interface NodeOptions {
  name?: string;
  labels?: string[];
  taints?: string[];
}

function checkRange(what: string, value: number | undefined, least: number, most: number): void {
  if (value === undefined || (Number.isInteger(value) && value >= least && value <= most)) return;
  throw new ClusterError(`${what} must be a whole number from ${least} to ${most}, not ${value}.`);
}

function checkMirror(mirror: string | undefined): void {
  if (!mirror || (/^https?:\/\/[!-~]+$/.test(mirror) && URL.canParse(mirror))) return;
  throw new ClusterError(`--registry-mirror must be a URL such as http://localhost:5000, not "${mirror}".`);
}

function checkMount({ source, target }: Mount): Mount {
  if (!statSync(source, { throwIfNoEntry: false })?.isDirectory()) {
    throw new ClusterError(`Cannot share ${source} with the nodes: there is no such folder.`);
  }
  if (!target.startsWith('/') || posix.resolve(target) === '/') {
    throw new ClusterError(`The nodes' side of --mount must be an absolute path below /, not "${target}".`);
  }
  return { source: resolve(source), target: posix.resolve(target) };
}

function firstUnused<T>(candidate: (index: number) => T, used: readonly T[]): T {
  let index = 1;
  while (used.includes(candidate(index))) index++;
  return candidate(index);
}

export function withNode(
  nodes: readonly NodeConfig[],
  { name, labels = [], taints = [] }: NodeOptions = {},
): NodeConfig[] {
  const names = nodes.map((node) => node.name);
  name ??= firstUnused((index) => `node-${index}`, names);
  if (!NODE_NAME_PATTERN.test(name)) {
    throw new ClusterError(`"${name}" cannot name a node. Use at most 63 lower-case letters, digits and dashes.`);
  }
  if (/^simulated(-\d+)?$/.test(name))
    throw new ClusterError(`The name ${name} is kept for simulated nodes. Choose another.`);
  if (names.includes(name)) throw new ClusterError(`There is already a node ${name}. Choose another name.`);
  if (nodes.length >= LIMITS.nodes) throw new ClusterError(`A local cluster has at most ${LIMITS.nodes} real nodes.`);
  const host = firstUnused(
    (index) => 10 + index,
    nodes.map((node) => node.host),
  );
  return [...nodes, { name, host, labels, taints, stopped: false }];
}

function withListedNode(nodes: NodeConfig[], listed: ListedNode): NodeConfig[] {
  if (!nodes.some(({ name }) => name === listed.name)) return withNode(nodes, listed);
  return nodes.map((node) => (node.name === listed.name ? { ...node, ...listed } : node));
}

/** The nodes of a cluster that has never been ready may be what it fails on, so they can be left out again. */
function planNodes(
  { nodes: present, initialized, addressBlock }: ClusterConfig,
  options: UpOptions,
  folder?: DataFolder,
): NodeConfig[] {
  if (initialized && options.nodes !== undefined && options.nodes < present.length) {
    throw new ClusterError(
      `This cluster has ${present.length} nodes, and \`up\` removes none. Leave out --nodes, or run: ${folder?.command('node remove NAME') ?? 'coracle node remove NAME'}`,
    );
  }
  const { fileNodes } = options;
  const isNew = addressBlock === '';
  const listed = Array.isArray(fileNodes) ? fileNodes : undefined;
  const count =
    options.nodes ?? (Array.isArray(fileNodes) ? fileNodes.length : fileNodes) ?? (isNew ? 2 : present.length);
  const isWanted = ({ name }: NodeConfig, index: number) => listed?.some((each) => each.name === name) ?? index < count;

  let nodes = (initialized ? present : present.filter(isWanted)).map((node) => ({ ...node, stopped: false }));
  for (const node of listed ?? []) nodes = withListedNode(nodes, node);
  while (nodes.length < count) nodes = withNode(nodes);
  return nodes;
}

/** The configuration that `up` should reach from the present one, which for a new cluster is blank. */
export function planConfig(
  stored: ClusterConfig,
  options: UpOptions,
  hasData = stored.initialized,
  folder?: DataFolder,
): ClusterConfig {
  const present = withoutDropped(stored, options.fromFile);
  checkRange('--nodes', options.nodes, 0, LIMITS.nodes);
  checkRange('--simulated-nodes', options.simulatedNodes, 0, LIMITS.simulatedNodes);
  checkRange('--replicas', options.replicas, 1, LIMITS.replicas);
  checkRange('--port', options.port, 1, 65_535);
  checkMirror(options.registryMirror);
  const replicas = options.replicas ?? present.replicas;
  if (hasData && replicas !== present.replicas) {
    throw new ClusterError(
      `This cluster was made with --replicas ${present.replicas}, which cannot change. Start another with --name, or purge this one.`,
    );
  }
  return {
    ...present,
    replicas,
    listen: (options.listen ?? present.listen) || undefined,
    fixedPort: options.port ?? present.fixedPort,
    nodes: planNodes(present, options, folder),
    simulatedNodes: options.simulatedNodes ?? present.simulatedNodes,
    mounts: (options.mounts ?? present.mounts).map(checkMount),
    registryMirror: (options.registryMirror ?? present.registryMirror) || undefined,
    publish: planPublish(options.publish ?? present.publish),
    registry: planRegistry(present.registry, options.registry),
    flags: { ...present.flags, ...options.flags },
    without: options.without ?? present.without,
    mergedKubeconfig: (options.mergeInto ?? present.mergedKubeconfig) || undefined,
  };
}

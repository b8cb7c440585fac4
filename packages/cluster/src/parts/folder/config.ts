import { isPlainObject, messageOf } from '@coracle/api';
import { ClusterError } from '../../system/cluster-error.ts';
import type { DataFolder } from './data-folder.ts';
import { migrateFlags } from './migrations.ts';
import { isPortNumber, isPublishedPort } from './published-port.ts';
import { addressBlocks } from './ranges.ts';
import { readWithSpare, writeWithSpare } from './spare.ts';

export const FOLDER_FORMAT = 1;

export const COMPONENT_KINDS = ['etcd', 'apiserver', 'controller-manager', 'scheduler', 'nodeagent'] as const;
export type ComponentKind = (typeof COMPONENT_KINDS)[number];
export type OptionalComponent = 'controller-manager' | 'scheduler';
export type ComponentFlags = Partial<Record<ComponentKind, string[]>>;

export const NODE_NAME_PATTERN = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

export interface NodeConfig {
  name: string;
  /** The last byte of the node's address. */
  host: number;
  /** Each `key=value`. */
  labels: string[];
  /** Each `key=value:Effect`. */
  taints: string[];
  stopped: boolean;
}

export interface Mount {
  source: string;
  target: string;
}

/** The content of `cluster.json`: what should be running. */
export interface ClusterConfig {
  format: typeof FOLDER_FORMAT;
  /** Set once the cluster has been ready. From then on, etcd's data must be there. */
  initialized: boolean;
  addressBlock: string;
  replicas: number;
  ports: Record<string, number>;
  /** The API server's port, if the user chose it. */
  fixedPort?: number;
  /** An address of the machine at which other machines reach the API server. */
  listen?: string;
  nodes: NodeConfig[];
  simulatedNodes: number;
  mounts: Mount[];
  registryMirror?: string;
  /** Each `ADDRESS:PORT:TARGET`. Never empty. */
  publish?: string[];
  /** The port of the cluster's own registry. */
  registry?: number;
  flags: ComponentFlags;
  without: OptionalComponent[];
  /** Names the latest restore. An API server that sees a new one raises every resourceVersion. */
  restoreId?: string;
  /** The user's kubeconfig that `up` keeps this cluster's context in. */
  mergedKubeconfig?: string;
  /** What the last coracle.yaml set: its keys, `flags.COMPONENT`, and `nodes.NAME` for each node that it listed. */
  fromFile?: string[];
}

export const blankConfig: ClusterConfig = {
  format: FOLDER_FORMAT,
  initialized: false,
  addressBlock: '',
  replicas: 1,
  ports: {},
  nodes: [],
  simulatedNodes: 0,
  mounts: [],
  flags: {},
  without: [],
};

export class NewerFormatError extends ClusterError {}

const isString = (value: unknown) => typeof value === 'string';
const isOptionalString = (value: unknown) => value === undefined || isString(value);
// A node's name becomes part of paths.
const isNodeName = (value: unknown) => isString(value) && NODE_NAME_PATTERN.test(value);
const listOf = (isItem: (item: unknown) => boolean) => (value: unknown) => Array.isArray(value) && value.every(isItem);
const isStrings = listOf(isString);

const fieldChecks: Record<keyof ClusterConfig, (value: unknown) => boolean> = {
  format: (value) => value === FOLDER_FORMAT,
  initialized: (value) => typeof value === 'boolean',
  addressBlock: (value) => addressBlocks.some((block) => block === value),
  replicas: (value) => Number.isInteger(value) && Number(value) > 0,
  ports: (value) => isPlainObject(value) && Object.values(value).every(Number.isInteger),
  fixedPort: (value) => value === undefined || Number.isInteger(value),
  nodes: listOf(
    (node) =>
      isPlainObject(node) &&
      isNodeName(node.name) &&
      Number.isInteger(node.host) &&
      isStrings(node.labels) &&
      isStrings(node.taints),
  ),
  simulatedNodes: Number.isInteger,
  mounts: listOf((mount) => isPlainObject(mount) && isString(mount.source) && isString(mount.target)),
  registryMirror: isOptionalString,
  publish: (value) => value === undefined || listOf(isPublishedPort)(value),
  registry: (value) => value === undefined || isPortNumber(value),
  flags: (value) => isPlainObject(value) && Object.values(value).every(isStrings),
  without: isStrings,
  listen: isOptionalString,
  restoreId: isOptionalString,
  mergedKubeconfig: isOptionalString,
  fromFile: (value) => value === undefined || isStrings(value),
};

/** Throws a SyntaxError for damage, and a NewerFormatError for a format that this program must not touch. */
export function parseConfig(text: string, source: string): ClusterConfig {
  const value: unknown = JSON.parse(text.trim());
  if (!isPlainObject(value)) throw new SyntaxError('it holds no object');
  if (typeof value.format === 'number' && value.format > FOLDER_FORMAT) {
    throw new NewerFormatError(
      `${source} has format ${value.format}, which is newer than this Coracle knows (${FOLDER_FORMAT}). ` +
        'Nothing was changed. Upgrade Coracle to use it.',
    );
  }
  for (const [field, isValid] of Object.entries(fieldChecks)) {
    if (!isValid(value[field])) throw new SyntaxError(`"${field}" is missing or wrong`);
  }
  // Every field has just been checked.
  const config = value as unknown as ClusterConfig;
  return { ...config, flags: migrateFlags(config.flags) };
}

/** Undefined if no cluster was ever made in the folder. */
export function readConfig(folder: DataFolder): ClusterConfig | undefined {
  if (folder.isJoined)
    throw new ClusterError(
      `${folder.root} holds a node of a cluster elsewhere. Start it with: ${folder.resumeCommand}`,
    );
  const path = folder.path('cluster.json');
  try {
    const config = readWithSpare(path, (text) => parseConfig(text, `The data folder ${folder.root}`));
    if (config || !folder.holdsCluster()) return config;
    throw new ClusterError(`${path} is missing. This makes it again: ${folder.command('up')}`);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    if (!folder.holdsCluster()) return undefined;
    throw new ClusterError(
      `${path} cannot be read (${messageOf(error)}). The objects and volumes are safe.\n` +
        'Correct it, or move it away: `up` then makes it again, and needs options such as --flag and --mount once more.',
    );
  }
}

export function requireConfig(folder: DataFolder): ClusterConfig {
  const config = readConfig(folder);
  if (!config) throw new ClusterError(`There is no cluster in ${folder.root}. Start one with: ${folder.command('up')}`);
  return config;
}

export function writeConfig(folder: DataFolder, config: ClusterConfig): void {
  writeWithSpare(folder.path('cluster.json'), config);
}

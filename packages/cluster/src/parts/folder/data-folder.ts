import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { listIfPresent, removeIfEmpty } from '../../system/files.ts';
import { sudoUser } from '../../system/sudo.ts';
import { isClusterFile, isJoinedNodeFile, isNodeKubeconfig, isSignedByCoracle } from './evidence.ts';
import { canonical, DEFAULT_NAME, nameOfPath, pathOfName } from './names.ts';
import { isAmongRootsFiles } from './owner.ts';
import { spareOf } from './spare.ts';

/** Where a cluster keeps things in its folder. `erase.ts` names every file. */
const ENTRIES = [
  'etcd',
  'pki',
  'nodes',
  'simulated',
  'images',
  'local-registry',
  'logs',
  'run',
  'restore',
  'kubeconfig',
  'cluster.json',
  'node.json',
] as const;

/** The files in the current folder that say which cluster a command means. The first that is there counts. */
export const CLUSTER_FILE_NAMES = ['coracle.yaml', 'coracle.yml'];

export function defaultFolderPath(): string {
  return pathOfName(DEFAULT_NAME);
}

/** What the folder's owner can do without sudo, after a start with it. */
const OWNERS_COMMANDS = /^(status|logs|image|dump)\b/;

/** Where one cluster keeps its files. */
export class DataFolder {
  readonly root: string;
  /** Marks the bridge, rules and cgroups as this cluster's. It needs no file, so a damaged cluster can be stopped. */
  readonly id: string;
  /** Its cluster is to end with the process that started it. */
  readonly isTemporary: boolean;

  constructor(path: string = defaultFolderPath(), { isTemporary = false } = {}) {
    this.isTemporary = isTemporary;
    this.root = canonical(resolve(path));
    this.id = `coracle-${createHash('sha256').update(this.root).digest('hex').slice(0, 10)}`;
  }

  static named(name: string): DataFolder {
    return new DataFolder(pathOfName(name));
  }

  path(entry: (typeof ENTRIES)[number], ...rest: string[]): string {
    return join(this.root, entry, ...rest);
  }

  get kubeconfig(): string {
    return this.path('kubeconfig');
  }

  /** A folder that was only ever given by its path has none. */
  get name(): string | undefined {
    return nameOfPath(this.root);
  }

  /** The cluster's name in a kubeconfig that holds others too. */
  get contextName(): string {
    const { name } = this;
    return name ? `coracle-${name}` : this.namelessContextName;
  }

  get namelessContextName(): string {
    return `coracle-${basename(this.root)}-${this.id.slice(-4)}`;
  }

  /** A command of ours as the user would type it for this cluster. */
  command(words: string): string {
    const isRootsWork = () => !OWNERS_COMMANDS.test(words) && isAmongRootsFiles(this.path('run'));
    return [...(sudoUser() || isRootsWork() ? ['sudo'] : []), 'coracle', words, ...this.#choosingFlags(words)].join(
      ' ',
    );
  }

  #choosingFlags(words: string): string[] {
    const { name } = this;
    const isAnotherChosen = process.env.CORACLE_DIR || CLUSTER_FILE_NAMES.some((file) => existsSync(file));
    if (name === DEFAULT_NAME && !isAnotherChosen) return [];
    // To `join`, --name is the node's.
    return name && !words.startsWith('join') ? ['--name', name] : ['--dir', shellWord(this.root)];
  }

  /** Whether this is the folder of a machine that has joined a cluster elsewhere. */
  get isJoined(): boolean {
    const settings = this.path('node.json');
    if ([settings, spareOf(settings)].some(isJoinedNodeFile)) return true;
    const hasKubeconfig = (name: string) => isNodeKubeconfig(this.path('nodes', name, 'kubeconfig'));
    return existsSync(settings) && !this.holdsCluster() && listIfPresent(this.path('nodes')).some(hasKubeconfig);
  }

  get resumeCommand(): string {
    return this.command(this.isJoined ? 'join' : 'up');
  }

  presentEntries(): string[] {
    return ENTRIES.filter((entry) => existsSync(this.path(entry)));
  }

  /** True also when `cluster.json` is lost, as long as the rest is unmistakably a cluster's. */
  holdsCluster(): boolean {
    const settings = this.path('cluster.json');
    if ([settings, spareOf(settings)].some(isClusterFile)) return true;
    const certificates = ['ca.crt', 'apiserver-to-etcd.crt'].map((name) => this.path('pki', name));
    return existsSync(this.path('etcd')) && certificates.some(isSignedByCoracle);
  }

  removeIfEmpty(): void {
    if (listIfPresent(this.root).length === 0) removeIfEmpty(this.root);
  }
}

/** Quotes text for a command that is shown to the user. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { listIfPresent, removeIfEmpty } from '../../system/files.ts';
import { sudoUser, userHome } from '../../system/sudo.ts';
import { isClusterFile, isJoinedNodeFile, isNodeKubeconfig, isSignedByCoracle } from './evidence.ts';
import { spareOf } from './spare.ts';

/** Where a cluster keeps things in its folder. `erase.ts` names every file. */
const ENTRIES = [
  'etcd',
  'pki',
  'nodes',
  'simulated',
  'images',
  'logs',
  'run',
  'restore',
  'kubeconfig',
  'cluster.json',
  'node.json',
] as const;

export function defaultFolderPath(): string {
  return join(process.env.XDG_STATE_HOME || join(userHome(), '.local/state'), 'coracle/default');
}

function canonical(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(canonical(dirname(path)), basename(path));
}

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

  path(entry: (typeof ENTRIES)[number], ...rest: string[]): string {
    return join(this.root, entry, ...rest);
  }

  get kubeconfig(): string {
    return this.path('kubeconfig');
  }

  get #isDefault(): boolean {
    return this.root === canonical(defaultFolderPath());
  }

  /** The cluster's name in a kubeconfig that holds others too. */
  get contextName(): string {
    return this.#isDefault ? 'coracle' : `coracle-${basename(this.root)}-${this.id.slice(-4)}`;
  }

  /** A command of ours as the user would type it for this cluster. */
  command(words: string): string {
    return `${sudoUser() ? 'sudo ' : ''}coracle ${words}${this.#isDefault ? '' : ` --dir ${shellWord(this.root)}`}`;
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

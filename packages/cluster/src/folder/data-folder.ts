import { createHash } from 'node:crypto';
import { existsSync, realpathSync, rmdirSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { listIfPresent } from '../system/files.ts';
import { sudoUser, userHome } from '../system/sudo.ts';

/** All that a cluster keeps in its folder. Whatever else is there is the user's, and is never removed. */
const entries = [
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

  constructor(path: string = defaultFolderPath()) {
    this.root = canonical(resolve(path));
    this.id = `coracle-${createHash('sha256').update(this.root).digest('hex').slice(0, 10)}`;
  }

  path(entry: (typeof entries)[number], ...rest: string[]): string {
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
    return existsSync(this.path('node.json'));
  }

  get resumeCommand(): string {
    return this.command(this.isJoined ? 'join' : 'up');
  }

  presentEntries(): string[] {
    return entries.filter((entry) => existsSync(this.path(entry)));
  }

  /** True also when `cluster.json` is lost, as long as the rest is unmistakably a cluster's. */
  holdsCluster(): boolean {
    return existsSync(this.path('cluster.json')) || existsSync(this.path('pki', 'apiserver-to-etcd.crt'));
  }

  erase(): void {
    for (const entry of entries) rmSync(this.path(entry), { recursive: true, force: true });
  }

  removeIfEmpty(): void {
    if (existsSync(this.root) && listIfPresent(this.root).length === 0) rmdirSync(this.root);
  }
}

/** Quotes text for a command that is shown to the user. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

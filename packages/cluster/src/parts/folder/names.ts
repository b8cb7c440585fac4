// A name stands for a data folder: the one of that name in the user's state folder, or one that `up` was given with it.
import { existsSync, readlinkSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ClusterError, hasCode } from '../../system/cluster-error.ts';
import { listIfPresent, removeIfEmpty } from '../../system/files.ts';
import { giveToUser, makeUserFolder, userHome } from '../../system/sudo.ts';
import { spareOf } from './spare.ts';

export const DEFAULT_NAME = 'default';
export const CLUSTER_NAME_PATTERN = /^[a-z0-9]([-a-z0-9.]{0,61}[a-z0-9])?$/;
export const CLUSTER_NAME_ADVICE =
  'Use at most 63 lower-case letters, digits, dashes and dots, with a letter or a digit at each end.';

const stateFolder = () => join(process.env.XDG_STATE_HOME || join(userHome(), '.local/state'), 'coracle');
/** Holds a link for each name whose folder is elsewhere. Links in the state folder itself are the user's. */
const linksFolder = () => join(stateFolder(), '.elsewhere');

export function canonical(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(canonical(dirname(path)), basename(path));
}

function hasSettings(folder: string): boolean {
  const settings = join(folder, 'cluster.json');
  return [settings, spareOf(settings), join(folder, 'node.json')].some((path) => existsSync(path));
}

/** The folder need not exist. A link counts only while it leads to a cluster, so deleting a folder frees its name. */
export function pathOfName(name: string): string {
  if (!CLUSTER_NAME_PATTERN.test(name))
    throw new ClusterError(`${JSON.stringify(name)} cannot name a cluster. ${CLUSTER_NAME_ADVICE}`);
  const [own, link] = [join(stateFolder(), name), join(linksFolder(), name)];
  return canonical(!hasSettings(own) && hasSettings(link) ? link : own);
}

/** Sorted. Not each of them need have a cluster. */
export function knownNames(): string[] {
  try {
    const names = new Set([stateFolder(), linksFolder()].flatMap(listIfPresent));
    return [...names].filter((name) => CLUSTER_NAME_PATTERN.test(name)).sort();
  } catch (error) {
    // HOME may be another user's, as after `su`.
    if (hasCode(error, 'EACCES')) return [];
    throw error;
  }
}

export function nameOfPath(root: string): string | undefined {
  const candidates = [DEFAULT_NAME, basename(root), ...knownNames()];
  return candidates.find((name) => CLUSTER_NAME_PATTERN.test(name) && pathOfName(name) === root);
}

/** Why the folder cannot have this name, if it cannot. */
export function nameConflict(root: string, name: string): string | undefined {
  const [present, holder] = [nameOfPath(root), pathOfName(name)];
  if (present === name) return undefined;
  if (present) return `The cluster in ${root} has the name ${present}`;
  if (hasSettings(holder)) return `The name ${name} belongs to the cluster in ${holder}`;
  return name === DEFAULT_NAME ? `The name ${name} is kept for ${holder}` : undefined;
}

export function giveName(root: string, name: string): void {
  const conflict = nameConflict(root, name);
  if (conflict) throw new ClusterError(`${conflict}. Leave out --name or --dir.`);
  if (pathOfName(name) === root) return;
  const link = join(linksFolder(), name);
  makeUserFolder(linksFolder());
  rmSync(link, { force: true });
  symlinkSync(root, link);
  giveToUser(link);
}

/** Keeps a later cluster in the same folder from inheriting the name. */
export function forgetName(root: string): void {
  for (const link of knownNames().map((name) => join(linksFolder(), name))) {
    if (linkTarget(link) !== root) continue;
    rmSync(link);
    removeIfEmpty(linksFolder());
  }
}

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'EINVAL')) return undefined;
    throw error;
  }
}

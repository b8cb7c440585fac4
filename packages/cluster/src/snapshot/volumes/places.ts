// Which folders of a node a snapshot may hold, and so replace. Saving and restoring go by the same rule.
import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { join, posix } from 'node:path';
import { isPlainObject, LOCAL_VOLUME_ROOT } from '@coracle/api';
import { type Mount, NODE_NAME_PATTERN } from '../../parts/folder/config.ts';
import type { DataFolder } from '../../parts/folder/data-folder.ts';
import { nodePaths } from '../../parts/nodes/power.ts';
import { VOLUME_MEMBER } from '../file.ts';

/** An item of a snapshot's `volumes.json`. */
export interface SavedVolume {
  node: string;
  /** As the node's pods name it. */
  path: string;
  /** `NAMESPACE/NAME`. */
  claim: string;
  /** The snapshot's member that holds the data. There is none if no pod had made the folder yet. */
  member?: string;
}

const PROVISIONED_PATH = new RegExp(`^${LOCAL_VOLUME_ROOT}/pvc-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`);
const SYSTEM_FOLDERS = ['/proc', '/sys', '/dev', '/etc', '/var/log/pods', '/var/log/containers'];

export const isWithin = (outer: string, path: string) => path === outer || path.startsWith(posix.join(outer, '/'));
export const isProvisioned = (path: string) => PROVISIONED_PATH.test(path);
export const plainPath = (path: string) => posix.resolve('/', path);

/** Why a snapshot cannot hold the folder at this path of a node, if it cannot. */
export function objectionTo(path: string, mounts: readonly Mount[]): string | undefined {
  const overlaps = (other: string) => isWithin(other, path) || isWithin(path, other);
  if (path !== plainPath(path) || path.includes('\0')) return 'it is not a plain path';
  if (SYSTEM_FOLDERS.some(overlaps) || isWithin(path, LOCAL_VOLUME_ROOT)) return "it holds the node's own files";
  const isUsers = (target: string) => (isProvisioned(path) ? isWithin(path, target) : overlaps(target));
  return mounts.some(({ target }) => isUsers(plainPath(target))) ? 'it is shared with --mount' : undefined;
}

/** Where the folder is on the machine, or why it cannot be used. A pod may have put a link anywhere on the way. */
export function locate(
  folder: DataFolder,
  mounts: readonly Mount[],
  { node, path }: Pick<SavedVolume, 'node' | 'path'>,
): { place: string; exists: boolean } | { objection: string } {
  const objection = objectionTo(path, mounts);
  if (objection) return { objection };
  // A later mount covers an earlier one.
  const mount = mounts.findLast(({ target }) => isWithin(plainPath(target), path));
  const names = posix.relative(mount?.target ?? '/', path).split('/');
  const given = mount?.source ?? nodePaths(folder, node).hostPathRoot;
  // Up to here, a link is the user's own.
  const root = existsSync(given) ? realpathSync(given) : given;
  const place = join(root, ...names);
  for (let depth = 1; depth <= names.length; depth++) {
    const stats = lstatSync(join(root, ...names.slice(0, depth)), { throwIfNoEntry: false });
    if (!stats) return { place, exists: false };
    if (!stats.isDirectory()) return { objection: 'it is not a folder, or lies behind a link' };
  }
  return { place, exists: true };
}

function isSavedVolume(item: unknown): item is SavedVolume {
  if (!isPlainObject(item)) return false;
  const { node, path, claim, member } = item;
  const isMember = member === undefined || (typeof member === 'string' && VOLUME_MEMBER.test(member));
  const isNode = typeof node === 'string' && NODE_NAME_PATTERN.test(node);
  return isNode && isMember && typeof path === 'string' && typeof claim === 'string';
}

export function parseSavedVolumes(text: string): SavedVolume[] {
  const volumes: unknown = JSON.parse(text);
  if (!Array.isArray(volumes) || !volumes.every(isSavedVolume)) throw new Error('its list of volumes is malformed');
  // One inside another could be reached through a link that the outer one brings.
  const places = new Set(volumes.map(({ node, path }) => node + path));
  if (places.size < volumes.length || volumes.some((volume) => liesInAnother(volume, places)))
    throw new Error('its volumes overlap');
  return volumes;
}

/** Each of `places` is a node's name and a path, joined. */
export function liesInAnother({ node, path }: Pick<SavedVolume, 'node' | 'path'>, places: ReadonlySet<string>) {
  return [...path.matchAll(/(?<!^)\//g)].some(({ index }) => places.has(node + path.slice(0, index)));
}

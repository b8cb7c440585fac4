// After `sudo coracle up` the data folder is its user's, and what is in it is root's. The folder has mode 0700, so a
// file in it that anyone may read can be read by that user alone.
//
// The owner can put a link in the place of anything in the folder. So root changes a file only through a descriptor, and
// only once the kernel has said that this is the very file at that path, with no other name.
import {
  closeSync,
  constants,
  existsSync,
  fchmodSync,
  fchownSync,
  fstatSync,
  lstatSync,
  openSync,
  readlinkSync,
  type Stats,
  statSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { ClusterError, hasCode } from '../../system/cluster-error.ts';
import { isRoot } from '../../system/processes.ts';
import { sudoUser } from '../../system/sudo.ts';

interface Folder {
  /** A path without links. */
  root: string;
}

/** The user who owns the folder, if root is working in it for them. */
export function ownerBesideRoot({ root }: Folder): { uid: number; gid: number } | undefined {
  const facts = isRoot() ? statSync(root, { throwIfNoEntry: false }) : undefined;
  return facts?.uid ? { uid: facts.uid, gid: facts.gid } : undefined;
}

const WRITABLE_BY_ALL = 0o002;

/** A folder's owner gets root's powers. In a place such as /tmp, anyone could have made the folder before its user came. */
export function refuseStrangersFolder(folder: Folder): void {
  const [owner, user] = [ownerBesideRoot(folder), sudoUser()];
  if (!owner || !user || owner.uid === user.uid || !(statSync(dirname(folder.root)).mode & WRITABLE_BY_ALL)) return;
  const keys = lstatSync(join(folder.root, 'pki'), { throwIfNoEntry: false });
  const wasStartedByRoot = keys?.isDirectory() && keys.uid === 0;
  if (wasStartedByRoot) return;
  throw new ClusterError(
    `${folder.root} is another user's, in a place where anyone may write. A cluster there would make that user root, so choose another folder.`,
  );
}

/** Whether this process works as a user among files that root made. */
export function isAmongRootsFiles(path: string): boolean {
  return !isRoot() && statSync(path, { throwIfNoEntry: false })?.uid === 0;
}

function changeInPlace(path: string, change: (descriptor: number, facts: Stats) => void): void {
  let descriptor: number;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ELOOP', 'ENOTDIR', 'ENXIO')) return;
    throw error;
  }
  try {
    const facts = fstatSync(descriptor);
    const hasOneName = facts.isDirectory() || (facts.isFile() && facts.nlink === 1);
    if (hasOneName && readlinkSync(`/proc/self/fd/${descriptor}`) === path) change(descriptor, facts);
  } finally {
    closeSync(descriptor);
  }
}

function addMode(path: string, bits: (facts: Stats) => number): void {
  changeInPlace(path, (descriptor, facts) => {
    if ((facts.mode & bits(facts)) !== bits(facts)) fchmodSync(descriptor, facts.mode | bits(facts));
  });
}

function openWayTo({ root }: Folder, path: string): void {
  for (let above = dirname(path); above.length > root.length; above = dirname(above)) addMode(above, () => 0o055);
}

/** For files and folders that hold no secret. They stay root's, so the owner cannot change them. */
export function letOwnerRead(folder: Folder, ...paths: string[]): void {
  if (!ownerBesideRoot(folder)) return;
  for (const path of paths) {
    addMode(path, (facts) => (facts.isDirectory() ? 0o055 : 0o044));
    openWayTo(folder, path);
  }
}

export function giveToOwner(folder: Folder, ...paths: string[]): void {
  const owner = ownerBesideRoot(folder);
  if (!owner) return;
  for (const path of paths) {
    changeInPlace(path, (descriptor) => fchownSync(descriptor, owner.uid, owner.gid));
    openWayTo(folder, path);
  }
}

/** Where /proc hides root's processes, a running cluster would look stopped. */
export function requireVisibleProcesses(recordsFolder: string): void {
  if (isAmongRootsFiles(recordsFolder) && existsSync('/proc/self') && !existsSync('/proc/1/stat'))
    throw new ClusterError("This machine's /proc hides root's processes from you (hidepid), so use sudo for this.");
}

// Paths in folders that a pod can write to. It may put a symbolic link anywhere in them, at any moment.
import {
  chmodSync,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  statSync,
} from 'node:fs';
import { join } from 'node:path';

/** Linux's O_PATH: a handle that names a file without opening it, so a FIFO or a device does no harm. */
const PATH_ONLY = 0o10000000;
const MAX_LINKS = 40;
/** Each step is a system call during which the agent does nothing else, and links can multiply them. */
const MAX_STEPS = 256;

type Escapes = 'refuse' | 'confine';

interface OpenOptions {
  makesFolders?: boolean;
  /** Of the folders that are made. By default, that of the root. */
  mode?: number;
  escapes?: Escapes;
}

export const descriptorPath = (descriptor: number) => `/proc/self/fd/${descriptor}`;

/** A handle on the entry itself, even if it is a link. */
export const openEntry = (path: string) => openSync(path, PATH_ONLY | constants.O_NOFOLLOW);

/**
 * Follows the links in `path` and returns the names that lead from `root` to the result, which need not exist.
 * A link that leaves the root is refused, or else read as if the root were `/`.
 */
export function resolveWithin(root: string, path: string, escapes: Escapes): string[] {
  const resolved: string[] = [];
  const pending = path.split('/');
  const leave = () => {
    if (escapes === 'refuse') throw new Error(`"${path}" leads outside of the volume`);
    resolved.length = 0;
  };
  let [links, steps] = [0, 0];
  for (let name = pending.shift(); name !== undefined; name = pending.shift()) {
    if (++steps > MAX_STEPS) throw new Error(`the path has more than ${MAX_STEPS} parts, those of its links included`);
    if (name === '' || name === '.') continue;
    if (name === '..') {
      if (resolved.pop() === undefined) leave();
      continue;
    }
    const entry = join(root, ...resolved, name);
    if (!lstatSync(entry, { throwIfNoEntry: false })?.isSymbolicLink()) {
      resolved.push(name);
      continue;
    }
    if (++links > MAX_LINKS) throw new Error(`"${path}" has too many levels of symbolic links`);
    const target = readlinkSync(entry);
    if (target.startsWith('/')) leave();
    pending.unshift(...target.split('/'));
  }
  return resolved;
}

/**
 * A handle on `path` inside `root`, made as a folder if it is missing. Each step is taken from the handle
 * of the one before, so a link swapped in after the path was resolved is met and refused.
 */
export function openWithin(root: string, path: string, options: OpenOptions = {}): number {
  const { makesFolders = true, mode = statSync(root).mode, escapes = 'refuse' } = options;
  const names = resolveWithin(root, path, escapes);
  let current = openEntry(root);
  try {
    for (const name of names) {
      const entry = `${descriptorPath(current)}/${name}`;
      const missing = makesFolders && !lstatSync(entry, { throwIfNoEntry: false });
      if (missing) mkdirSync(entry);
      const next = openEntry(entry);
      closeSync(current);
      current = next;
      const stats = fstatSync(current);
      if (stats.isSymbolicLink()) throw new Error(`"${path}" changed while it was being opened`);
      if (missing && stats.isDirectory()) chmodSync(descriptorPath(current), mode & 0o7777);
    }
    return current;
  } catch (error) {
    closeSync(current);
    throw error;
  }
}

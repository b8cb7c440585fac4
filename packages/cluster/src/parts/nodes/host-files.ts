// A node's `hostPath` volumes resolve in a folder of its own, which must hold what pods expect of any machine.
import { chmodSync, lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ClusterError } from '../../system/cluster-error.ts';
import { readIfPresent } from '../../system/files.ts';

/** Pods can put links anywhere in the root. So call this while the node is off, when none can appear after a check. */
export function furnishHostRoot(root: string, nodeName: string): void {
  mkdirSync(root, { recursive: true });
  const makeFolder = (path: string, mode: number) => {
    if (lstatSync(join(root, path), { throwIfNoEntry: false })) return false;
    mkdirSync(join(root, path));
    chmodSync(join(root, path), mode);
    return true;
  };
  const makeFile = (path: string, text: string) => writeFileSync(join(root, path), text, { flag: 'wx', mode: 0o644 });

  makeFolder('tmp', 0o1777);
  if (makeFolder('var', 0o755)) {
    makeFolder('var/log', 0o755);
    makeFolder('var/tmp', 0o1777);
  }
  if (makeFolder('etc', 0o755)) {
    makeFile('etc/hostname', `${nodeName}\n`);
    makeFile('etc/hosts', `127.0.0.1\tlocalhost ${nodeName}\n::1\tlocalhost ip6-localhost ip6-loopback\n`);
  }
  // Log shippers mount this file, and do not start without it. It has what the Node's status shows.
  if (lstatSync(join(root, 'etc')).isDirectory() && !lstatSync(join(root, 'etc/machine-id'), { throwIfNoEntry: false }))
    makeFile('etc/machine-id', readIfPresent('/etc/machine-id') ?? '');
}

/** `mount` follows a link, and would put a folder that pods write to in the place of one of the machine's. */
export function requireNoLinks(root: string, target: string): void {
  let path = root;
  for (const name of target.split('/').filter(Boolean)) {
    path = join(path, name);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return;
    if (stats.isDirectory()) continue;
    const what = stats.isSymbolicLink() ? 'a symbolic link' : 'not a folder';
    throw new ClusterError(`Cannot share a folder as ${target}: ${path} is ${what}. Remove it, and run this again.`);
  }
}

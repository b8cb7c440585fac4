import {
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  readdirSync,
  rmdirSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { join, relative } from 'node:path';
import type { MountSource } from '../../model/host.ts';
import { runProgram } from '../../system/programs.ts';
import { descriptorPath, openWithin } from './confined-paths.ts';
import { nodePath } from './host-path.ts';
import { isWithin, mountsUnder, mountTable } from './mounts.ts';
import { SystemFolders } from './system-folders.ts';

/**
 * The folder that stands for `/` on a node that shares its machine. Pods can put links anywhere in it, and the runtime
 * would follow one out to the machine. So the runtime never gets a path in this folder: each time a container starts,
 * the agent opens the volume itself, and pins what it has opened by mounting it where no pod can write.
 */
export class ConfinedRoot {
  readonly systemFolders: SystemFolders;
  readonly #root: string;
  readonly #mounts: string;
  #hasMounts: Promise<unknown> | undefined;

  /** `mounts` is a folder for its own use. */
  constructor(root: string, mounts: string, logs: { pods: string; containers: string }) {
    this.#root = root;
    this.#mounts = mounts;
    this.systemFolders = new SystemFolders(root, logs, () => this.#privateFolder('drafts'));
  }

  holds(volumePath: string): boolean {
    return isWithin(this.#root, volumePath);
  }

  /** The pin includes what is mounted in the volume, and stays its peer, so that mount propagation works. */
  async pin(podUid: string, key: string, volumePath: string, subPath: string): Promise<MountSource> {
    const path = relative(this.#root, volumePath);
    await this.systemFolders.mountFor(path);
    const target = join(await this.#privateFolder(podUid), key);
    await unpin(target);
    const descriptor = this.#open(path, subPath);
    try {
      if (fstatSync(descriptor).isDirectory()) mkdirSync(target);
      else writeFileSync(target, '');
      await runProgram('mount', ['--no-canonicalize', '--rbind', '/proc/self/fd/3', target], { descriptor });
    } finally {
      closeSync(descriptor);
    }
    // Asked for a writable mount, the runtime would lift the flag.
    return { path: target, isReadOnly: mountTable().some(({ point, isReadOnly }) => point === target && isReadOnly) };
  }

  /** Whether any of the pod's pins whose key begins so shows the node's /proc, or a part of it. */
  showsProcesses(podUid: string, keyPrefix: string): boolean {
    const prefix = `${this.#mounts}/${podUid}/${keyPrefix}`;
    return mountTable().some(({ point, type }) => type === 'proc' && point.startsWith(prefix));
  }

  async release(podUid: string): Promise<void> {
    const folder = join(this.#mounts, podUid);
    if (!existsSync(folder)) return;
    for (const key of readdirSync(folder)) await unpin(join(folder, key));
    rmdirSync(folder);
  }

  #open(path: string, subPath: string): number {
    if (!existsSync(nodePath(this.#root, path))) throw new Error(`/${path} no longer exists on the node`);
    const volume = openWithin(this.#root, path, { escapes: 'confine', makesFolders: false });
    if (!subPath) return volume;
    try {
      return openWithin(`${descriptorPath(volume)}/.`, subPath);
    } finally {
      closeSync(volume);
    }
  }

  /** On a private tmpfs, so that a pin is not copied to every other mount of the node's disk. */
  async #privateFolder(name: string): Promise<string> {
    const mount = async () => {
      mkdirSync(this.#mounts, { recursive: true });
      if (mountsUnder(this.#mounts).length > 0) return;
      await runProgram('mount', ['-t', 'tmpfs', '-o', 'mode=0700,private', 'tmpfs', this.#mounts]);
    };
    this.#hasMounts ??= mount().catch((error) => {
      this.#hasMounts = undefined;
      throw error;
    });
    await this.#hasMounts;
    mkdirSync(join(this.#mounts, name), { recursive: true });
    return join(this.#mounts, name);
  }
}

/** Deletes only the empty mount point. */
async function unpin(target: string): Promise<void> {
  while (mountsUnder(target).includes(target)) {
    // While it is a peer of the volume, to unmount what is inside it would unmount that from the volume too.
    await runProgram('mount', ['--no-canonicalize', '--make-rprivate', target]);
    await runProgram('umount', ['--no-canonicalize', '--lazy', target]);
  }
  const stats = statSync(target, { throwIfNoEntry: false });
  if (stats?.isDirectory()) rmdirSync(target);
  else if (stats) unlinkSync(target);
}

// A node whose hostPath volumes are confined to a folder has no /proc, /sys or logs of pods in it by nature. They are
// mounted there when a pod first asks. All are read-only: a pod that could write to /proc/sys would rule the machine,
// and one that could swap a log for a link would have `kubectl logs` read any file.
import { closeSync, existsSync, fstatSync, mkdirSync, mkdtempSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MASKED_PATHS } from '../../spec/security.ts';
import { runProgram } from '../../system/programs.ts';
import { openWithin } from './confined-paths.ts';
import { nodePath } from './host-path.ts';
import { isWithin, mountsUnder } from './mounts.ts';

export const POD_LOGS = '/var/log/pods';
export const CONTAINER_LOGS = '/var/log/containers';

/** Mounts something on an empty folder. */
type Build = (target: string) => Promise<unknown>;

/** Private, or else what is mounted inside the copy would appear in the original too. */
const bindReadOnly = (source: string, target: string) => runProgram('mount', ['-o', 'bind,ro,private', source, target]);

/** A new mount shows the agent's own namespaces: the node's processes and network links, and not the machine's. */
async function mountKernelFiles(type: 'proc' | 'sysfs', usualPath: string, target: string): Promise<void> {
  const inTarget = (path: string) => target + path.slice(usualPath.length);
  await runProgram('mount', ['-t', type, type, target]);
  // Only this mount. The option `ro` above would hold for every sysfs of the node's network.
  await runProgram('mount', ['-o', 'remount,bind,ro,nosuid,nodev,noexec', target]);

  const cgroups = type === 'sysfs' ? new Set(mountsUnder('/sys/fs/cgroup').reverse()) : [];
  for (const path of cgroups) if (existsSync(path)) await bindReadOnly(path, inTarget(path));

  const [emptyFile, emptyFolder] = [`${target}.file`, `${target}.folder`];
  writeFileSync(emptyFile, '');
  mkdirSync(emptyFolder);
  for (const path of MASKED_PATHS.filter((each) => isWithin(usualPath, each)).map(inTarget)) {
    if (existsSync(path)) await bindReadOnly(statSync(path).isDirectory() ? emptyFolder : emptyFile, path);
  }
}

export class SystemFolders {
  readonly #root: string;
  readonly #builds: Map<string, Build>;
  readonly #workshop: () => Promise<string>;
  #turn: Promise<unknown> = Promise.resolve();

  /** `workshop` gives a folder whose mounts reach nowhere else. */
  constructor(root: string, logs: { pods: string; containers: string }, workshop: () => Promise<string>) {
    this.#root = root;
    this.#workshop = workshop;
    this.#builds = new Map<string, Build>([
      ['/proc', (target) => mountKernelFiles('proc', '/proc', target)],
      ['/sys', (target) => mountKernelFiles('sysfs', '/sys', target)],
      [CONTAINER_LOGS, (target) => bindReadOnly(logs.containers, target)],
      [POD_LOGS, (target) => bindReadOnly(logs.pods, target)],
    ]);
  }

  /** Mounts those that a path of the node leads into, or holds. */
  async mountFor(path: string): Promise<void> {
    for (const [folder, build] of this.#builds) {
      const [asked, place] = [nodePath(this.#root, path), join(this.#root, folder)];
      if (!isWithin(asked, place) && !isWithin(place, asked)) continue;
      const mounted = this.#turn.then(() => this.#mount(folder, build));
      // The caller hears of a failure, and the next one tries again.
      this.#turn = mounted.catch(() => {});
      await mounted;
    }
  }

  /** It is built aside and then moved into place, so that no pod sees it writable or unmasked. */
  async #mount(folder: string, build: Build): Promise<void> {
    const descriptor = this.#openPlace(folder);
    if (descriptor === undefined) return;
    try {
      const draft = mkdtempSync(join(await this.#workshop(), 'draft-'));
      await build(draft);
      // Newer versions of `mount`, such as Debian 13's, do not follow a link that ends the target.
      await runProgram('mount', ['--no-canonicalize', '--move', draft, '/proc/self/fd/3/.'], { descriptor });
    } finally {
      closeSync(descriptor);
    }
  }

  /** Nothing if the place is taken: by an earlier call, a folder that the user shares, or a pod's file or link. */
  #openPlace(folder: string): number | undefined {
    const place = join(this.#root, folder);
    try {
      if (nodePath(this.#root, folder) !== place || mountsUnder(place).length > 0) return undefined;
      const descriptor = openWithin(this.#root, folder, { mode: 0o755 });
      if (fstatSync(descriptor).isDirectory()) return descriptor;
      closeSync(descriptor);
    } catch (error) {
      if (!['ENOTDIR', 'EROFS'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
    return undefined;
  }
}

import {
  closeSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { LOCAL_VOLUME_ROOT, type LocalVolumeFolder, localVolumePath } from '@coracle/api';
import { runProgram } from '../../system/programs.ts';
import { descriptorPath, openWithin } from './confined-paths.ts';
import { nodePath } from './host-path.ts';
import { unmountAll } from './mounts.ts';

const PROVISIONED_NAME = /^pvc-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/**
 * The folders of local volumes. They may lie among a user's own files, or another node's, so the agent keeps a record
 * of each that it makes, in `local-volumes` under its root folder. It lists and removes no other.
 * It makes and removes them by handles, since a pod with a hostPath can swap any part of their path for a link.
 */
export class LocalFolders {
  readonly #records: string;
  readonly #hostPathRoot: string;

  /** Call this before anything else is written to `rootDir`, whose content tells whether an agent has run before. */
  constructor(rootDir: string, hostPathRoot: string) {
    this.#records = join(rootDir, 'local-volumes');
    this.#hostPathRoot = hostPathRoot;
    if (!existsSync(this.#records)) this.#startRecords(existsSync(join(rootDir, 'pods')));
  }

  /** Makes the volume's folder, unless there is one. */
  ensure({ name, claim = '' }: LocalVolumeFolder): void {
    const path = nodePath(this.#hostPathRoot, localVolumePath(name));
    if (existsSync(path)) return;
    writeFileSync(join(this.#records, name), claim);
    const parent = openWithin(this.#hostPathRoot, relative(this.#hostPathRoot, dirname(path)), { mode: 0o755 });
    try {
      // Any user may write to it, as to an emptyDir.
      closeSync(openWithin(`${descriptorPath(parent)}/.`, basename(path), { mode: 0o777 }));
    } finally {
      closeSync(parent);
    }
  }

  list(): LocalVolumeFolder[] {
    return readdirSync(this.#records)
      .filter((name) => existsSync(nodePath(this.#hostPathRoot, localVolumePath(name))))
      .map((name) => ({ name, claim: readFileSync(join(this.#records, name), 'utf8') || undefined }));
  }

  /** Resolves to false if this agent made no such folder. A link or a mount in it is removed, and not followed. */
  async remove(name: string): Promise<boolean> {
    if (!readdirSync(this.#records).includes(name)) return false;
    if (existsSync(this.#parent())) await this.#removeFolder(name);
    await rm(join(this.#records, name));
    return true;
  }

  async #removeFolder(name: string): Promise<void> {
    const descriptor = openWithin(this.#hostPathRoot, LOCAL_VOLUME_ROOT, { escapes: 'confine', makesFolders: false });
    try {
      await unmountAll(join(readlinkSync(descriptorPath(descriptor)), name));
      // Node's own `rm` walks by paths. This one opens each folder from the handle of the one above.
      await runProgram('rm', ['-rf', `${descriptorPath(3)}/${name}`], { descriptor, timeoutMs: undefined });
    } finally {
      closeSync(descriptor);
    }
  }

  #parent(): string {
    return nodePath(this.#hostPathRoot, LOCAL_VOLUME_ROOT);
  }

  /** Version 0.1.0 kept no records, but left no folder with a provisioned volume's name other than its own. */
  #startRecords(hasRunWithoutRecords: boolean): void {
    const inherited = hasRunWithoutRecords && existsSync(this.#parent()) ? readdirSync(this.#parent()) : [];
    const draft = `${this.#records}.draft`;
    mkdirSync(draft, { recursive: true });
    for (const name of inherited) if (PROVISIONED_NAME.test(name)) writeFileSync(join(draft, name), '');
    renameSync(draft, this.#records);
  }
}

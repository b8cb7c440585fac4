import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { LOCAL_VOLUME_ROOT, type LocalVolumeFolder, localVolumePath } from '@coracle/api';
import { makeOpenFolder, nodePath } from './host-path.ts';
import { unmountAndRemove } from './mounts.ts';

const PROVISIONED_NAME = /^pvc-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/**
 * The folders of local volumes. They may lie among a user's own files, or another node's, so the agent keeps a record
 * of each that it makes, in `local-volumes` under its root folder. It lists and removes no other.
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
    makeOpenFolder(path);
  }

  list(): LocalVolumeFolder[] {
    return readdirSync(this.#records)
      .filter((name) => existsSync(nodePath(this.#hostPathRoot, localVolumePath(name))))
      .map((name) => ({ name, claim: readFileSync(join(this.#records, name), 'utf8') || undefined }));
  }

  /** Resolves to false if this agent made no such folder. A link or a mount in it is removed, and not followed. */
  async remove(name: string): Promise<boolean> {
    if (!readdirSync(this.#records).includes(name)) return false;
    await unmountAndRemove(join(this.#parent(), name));
    await rm(join(this.#records, name));
    return true;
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

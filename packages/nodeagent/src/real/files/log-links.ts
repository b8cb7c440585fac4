// /var/log/containers: a link to each container's log, from whose name log shippers learn the pod and the container.
import { readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Pod } from '@coracle/api';
import { isWithin } from './mounts.ts';

const MAX_NAME_LENGTH = 255;

export class LogLinks {
  readonly #folder: string;
  readonly #asPodsSeeIt: (path: string) => string;

  /** The logs are in `logs.real`, which pods know as `logs.shown`. */
  constructor(folder: string, logs: { real: string; shown: string }) {
    this.#folder = folder;
    this.#asPodsSeeIt = (path) => join(logs.shown, relative(logs.real, path));
  }

  add({ metadata }: Pod, container: string, containerId: string, logPath: string): void {
    // A run that a shutdown interrupted has left a link to this log. With two, a shipper would send each line twice.
    this.remove(logPath);
    const ending = `_${metadata.namespace}_${container}-${containerId}.log`;
    const name = metadata.name.slice(0, MAX_NAME_LENGTH - ending.length) + ending;
    symlinkSync(this.#asPodsSeeIt(logPath), join(this.#folder, name));
  }

  /** Removes the links to this log, or to any in this folder. */
  remove(path: string): void {
    for (const entry of readdirSync(this.#folder, { withFileTypes: true })) {
      const link = join(this.#folder, entry.name);
      if (entry.isSymbolicLink() && isWithin(this.#asPodsSeeIt(path), readlinkSync(link))) rmSync(link);
    }
  }
}

import { randomBytes } from 'node:crypto';
import { stat, truncate, writeFile } from 'node:fs/promises';
import { RESERVE_BYTES } from '../../model/host.ts';

/**
 * To delete a pod, both etcd and containerd must write. A file holds some space back, so that they can even when the
 * disk is full.
 */
export class DiskReserve {
  readonly #path: string;
  #isHeld = false;

  constructor(path: string) {
    this.#path = path;
  }

  async hold(): Promise<void> {
    if (this.#isHeld) return;
    // Zeros would take no space on a file system that compresses.
    if ((await this.#size()) !== RESERVE_BYTES) await writeFile(this.#path, randomBytes(RESERVE_BYTES));
    this.#isHeld = true;
  }

  /** Gives space back until no more than this is held. */
  async shrinkTo(bytes: number): Promise<void> {
    this.#isHeld = false;
    if ((await this.#size()) > bytes) await truncate(this.#path, bytes);
  }

  async #size(): Promise<number> {
    return (await stat(this.#path).catch(() => undefined))?.size ?? 0;
  }
}

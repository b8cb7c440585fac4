import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { messageOf } from '@coracle/api';
import type { Log } from '@coracle/client';
import type { Image, Runtime } from '../model/runtime.ts';

export interface PulledImage extends Image {
  pulledAt: number;
}

/**
 * Knows which images this node has pulled, and could pull again. Only those are ever removed: one that was loaded or
 * built in may exist nowhere else. An image that somebody loads or tags after its pull is theirs from then on.
 */
export class PulledImages {
  readonly #file: string;
  readonly #runtime: Runtime;
  readonly #log: Log;
  /** By image id, in the runtime's own time. */
  readonly #pulledAt: Map<string, number>;

  constructor(file: string, runtime: Runtime, log: Log) {
    this.#file = file;
    this.#runtime = runtime;
    this.#log = log;
    this.#pulledAt = this.#read();
  }

  async list(): Promise<PulledImage[]> {
    return this.#pulledAmong(await this.#runtime.listImages());
  }

  /** Runs a pull, and notes its image unless that had come to the node in another way. */
  async note(name: string, pull: () => Promise<void>): Promise<void> {
    const before = await this.#runtime.listImages();
    const pulledBefore = await this.#pulledAmong(before);
    await pull();
    const image = await this.#runtime.findImage(name);
    const isAmong = (images: Image[]) => images.some(({ id }) => id === image?.id);
    if (!image || (isAmong(before) && !isAmong(pulledBefore))) return;
    this.#pulledAt.set(image.id, await this.#runtime.imageWrittenAt(image));
    this.#write();
  }

  async remove({ id }: PulledImage): Promise<void> {
    await this.#runtime.removeImage(id);
    this.#pulledAt.delete(id);
    this.#write();
  }

  async #pulledAmong(images: Image[]): Promise<PulledImage[]> {
    const pulled: PulledImage[] = [];
    for (const image of images) {
      const pulledAt = this.#pulledAt.get(image.id);
      if (pulledAt && (await this.#runtime.imageWrittenAt(image)) <= pulledAt) pulled.push({ ...image, pulledAt });
    }
    return pulled;
  }

  /** Losing the record is safe: its images are kept. */
  #read(): Map<string, number> {
    try {
      return new Map(Object.entries<number>(JSON.parse(readFileSync(this.#file, 'utf8'))));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT')
        this.#log.warn({ file: this.#file, error: messageOf(error) }, 'cannot tell which images were pulled; all stay');
      return new Map();
    }
  }

  #write(): void {
    try {
      writeFileSync(`${this.#file}.new`, JSON.stringify(Object.fromEntries(this.#pulledAt)));
      renameSync(`${this.#file}.new`, this.#file);
    } catch (error) {
      this.#log.warn({ file: this.#file, error: messageOf(error) }, 'cannot note which images were pulled');
    }
  }
}

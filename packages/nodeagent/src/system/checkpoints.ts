// An agent that starts while the API server is away has only what the last one left it. Checkpoints are files in the
// node's memory, beside the pods' Secrets. So they never reach a disk, cost a pod's start no flush, and end with a
// reboot, as the containers and the rules that they describe do.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { messageOf, parseJson, stringifyJson } from '@coracle/api';
import type { Log } from '@coracle/client';

const MAX_BYTES = 32 * 2 ** 20;
/** Raise it when what a checkpoint holds changes. An agent reads only its own format. */
const FORMAT = 1;

const headerOf = (body: string) => `${FORMAT} ${crc32(body)}`;

/** One value that outlasts the agent. Nothing here throws: the agent works without it, but for the API server's absence. */
export class Checkpoint<T> {
  readonly #path: string;
  readonly #log: Log;
  #isFailing = false;

  constructor(path: string, log: Log) {
    this.#path = path;
    this.#log = log;
  }

  /** Nothing if it is missing or damaged. */
  read(): T | undefined {
    if (!existsSync(this.#path)) return undefined;
    try {
      const text = readFileSync(this.#path, 'utf8');
      const body = text.slice(text.indexOf('\n') + 1);
      if (!text.startsWith(`${headerOf(body)}\n`)) throw new Error('it is damaged, or from another version');
      // The checksum shows that `write` made it.
      return parseJson(body) as T;
    } catch (error) {
      this.#log.warn({ file: this.#path, error: messageOf(error) }, 'cannot use a checkpoint');
      return undefined;
    }
  }

  write(value: T): void {
    try {
      const body = stringifyJson(value);
      if (Buffer.byteLength(body) > MAX_BYTES) throw new Error(`it is larger than ${MAX_BYTES / 2 ** 20} MiB`);
      mkdirSync(dirname(this.#path), { recursive: true });
      writeFileSync(`${this.#path}.new`, `${headerOf(body)}\n${body}`, { mode: 0o600 });
      renameSync(`${this.#path}.new`, this.#path);
      this.#isFailing = false;
    } catch (error) {
      if (!this.#isFailing) this.#log.warn({ file: this.#path, error: messageOf(error) }, 'cannot write a checkpoint');
      this.#isFailing = true;
      // One that is known to be out of date is worse than none.
      this.remove();
    }
  }

  remove(): void {
    try {
      for (const path of [this.#path, `${this.#path}.new`]) rmSync(path, { force: true });
    } catch (error) {
      this.#log.debug({ file: this.#path, error: messageOf(error) }, 'cannot remove a checkpoint');
    }
  }
}

export interface Checkpoints {
  ofNode<T>(name: string): Checkpoint<T>;
  /** It lies among the pod's projected volumes, and is removed with them. */
  ofPod<T>(podUid: string, name: string): Checkpoint<T>;
}

/** No volume's name begins with a dot. */
export function checkpointsIn(folder: string, log: Log): Checkpoints {
  return {
    ofNode: (name) => new Checkpoint(join(folder, `.${name}`), log),
    ofPod: (podUid, name) => new Checkpoint(join(folder, podUid, `.${name}`), log),
  };
}

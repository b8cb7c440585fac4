import { appendFileSync, closeSync, existsSync, fstatSync, mkdirSync, openSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';

export interface Rotation {
  /** Zero never rotates. */
  readonly maxBytes: number;
  readonly backups: number;
}

/** Appends whole lines to a file. When it is full it becomes `PATH.1`, the older ones move up, and the oldest goes. */
export class LogFile {
  readonly #path: string;
  readonly #rotation: Rotation;
  #descriptor: number | undefined;
  #size = 0;

  constructor(path: string, rotation: Rotation) {
    this.#path = path;
    this.#rotation = rotation;
    this.#open();
  }

  append(lines: string): void {
    const { maxBytes } = this.#rotation;
    const bytes = Buffer.from(lines);
    if (maxBytes > 0 && this.#size > 0 && this.#size + bytes.length > maxBytes) this.#rotate();
    appendFileSync(this.#descriptor ?? this.#open(), bytes);
    this.#size += bytes.length;
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #open(): number {
    mkdirSync(dirname(this.#path), { recursive: true });
    this.#descriptor = openSync(this.#path, 'a', 0o600);
    this.#size = fstatSync(this.#descriptor).size;
    return this.#descriptor;
  }

  #rotate(): void {
    this.close();
    const nameOf = (age: number) => (age === 0 ? this.#path : `${this.#path}.${age}`);
    rmSync(nameOf(this.#rotation.backups), { force: true });
    for (let age = this.#rotation.backups - 1; age >= 0; age--) {
      if (existsSync(nameOf(age))) renameSync(nameOf(age), nameOf(age + 1));
    }
  }
}

import { mkdtempSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { messageOf } from '@coracle/api';
import { giveToUser, hasCode, makeUserFolder } from '@coracle/cluster';
import { Redactor } from './redactor.ts';

const MAX_BYTES = 500e6;

/** A name from the cluster, as one part of a path. */
const fileName = (name: string) => encodeURIComponent(name).replace(/^\./, '%2E');

/** The folder itself if it is new or empty, and otherwise a new one in it. */
function claimFolder(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new Error(`${path} is a file. Name a folder for the dump.`);
  makeUserFolder(path);
  if (readdirSync(path).length === 0) return path;
  const inner = mkdtempSync(join(path, `dump-${new Date().toISOString().replace(/\W|\d+Z$/g, '')}-`));
  giveToUser(inner);
  return inner;
}

/** The folder of one dump, with the list of what it lacks. */
export class Output {
  readonly root: string;
  readonly redactor = new Redactor();
  readonly #gaps = new Set<string>();
  #bytesLeft = MAX_BYTES;

  constructor(path: string) {
    this.root = claimFolder(resolve(path));
  }

  get isFull(): boolean {
    return this.#bytesLeft <= 0;
  }

  get gaps(): string[] {
    return [...this.#gaps].map((gap) => this.redactor.text(gap));
  }

  lacks(what: string, why: unknown): void {
    const advice = hasCode(why, 'EACCES') ? ' (sudo can read it)' : '';
    this.#gaps.add(`${what}: ${typeof why === 'string' ? why : messageOf(why)}${advice}`);
  }

  /** A failure of `work` becomes a gap, so that the rest of the dump goes on. */
  async attempt<T>(what: string, work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      this.lacks(what, error);
      return undefined;
    }
  }

  write(names: string[], text: string): void {
    this.writeRedacted(names, this.redactor.text(text));
  }

  /** For what was redacted as data, before it was made text. */
  writeRedacted(names: string[], text: string): void {
    if (this.isFull) return;
    this.#bytesLeft -= Buffer.byteLength(text);
    if (this.isFull) this.lacks('any further files', `the dump has reached ${MAX_BYTES / 1e6} MB`);
    this.#create(names, text);
  }

  finish(): void {
    if (this.#gaps.size > 0) this.#create(['missing.txt'], `${this.gaps.join('\n')}\n`);
  }

  #create(names: string[], text: string): void {
    const path = join(this.root, ...names.map(fileName));
    makeUserFolder(dirname(path));
    writeFileSync(path, text, { flag: 'wx', mode: 0o600 });
    giveToUser(path);
  }
}

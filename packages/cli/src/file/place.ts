import { resolve } from 'node:path';
import { isPlainObject } from '@coracle/api';
import type { YamlDocument } from '@coracle/api/yaml';
import { userHome } from '@coracle/cluster';
import { printable } from '../terminal.ts';

export interface Source {
  /** As messages name the file. */
  name: string;
  /** What its paths are relative to. */
  folder: string;
  document: YamlDocument;
}

/** One value in a file, with where it stands. */
export class Place {
  readonly #source: Source;
  readonly value: unknown;
  /** Such as `nodes[1].taints`. It is empty for the whole file. */
  readonly path: string;
  readonly #line: number;
  /** A scalar as it is written, so that `yes` and `1.10` can stay what they look like. */
  readonly written: string;

  constructor(
    source: Source,
    { value, path, line, text }: { value: unknown; path: string; line: number; text?: string },
  ) {
    this.#source = source;
    this.value = value;
    this.path = path;
    this.#line = line;
    this.written = text ?? String(value);
  }

  #member(key: string | number, value: unknown, path: string): Place {
    const member = this.#source.document.memberOf(this.value, key);
    return new Place(this.#source, { value, path, line: this.#line, ...member });
  }

  items(): Place[] {
    const items: unknown[] = Array.isArray(this.value) ? this.value : [];
    return items.map((item, index) => this.#member(index, item, `${this.path}[${index}]`));
  }

  entries(): [string, Place][] {
    const entries = isPlainObject(this.value) ? Object.entries(this.value) : [];
    return entries.map(([key, value]) => [key, this.#member(key, value, this.path ? `${this.path}.${key}` : key)]);
  }

  /** Makes a path of the file's absolute. No shell has seen it, so `~` is still there. */
  resolve(path: string): string {
    return resolve(this.#source.folder, path.replace(/^~(?=\/|$)/, userHome));
  }

  refuse(sentence: string): never {
    throw new Error(printable(`${this.#source.name}:${this.#line}: ${sentence}`));
  }
}

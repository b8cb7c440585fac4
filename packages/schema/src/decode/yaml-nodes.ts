// Turns YAML's nodes into JSON data. The library's own way searches the whole document for each alias, and copies
// what is merged before anyone can count it.
import { badRequest, isPlainObject } from '@coracle/api';
import { isAlias, isMap, isNode, isScalar, isSeq, type LineCounter, type YAMLMap } from 'yaml';
import { formatPath, type JsonObject } from '../shape/json-value.ts';
import { MAX_REPORTED, Tally } from '../shape/limits.ts';
import type { Parsed } from './json.ts';

/** As in Kubernetes, aliases may make a document a hundred times as large as it is written. */
const MAX_EXPANSION = 100;
const FREE_VALUES = 1000;

export function valueOfNode(root: unknown, lines: LineCounter): Parsed {
  const reader = new NodeReader(lines);
  const value = reader.read(root);
  return { value, duplicates: reader.duplicates };
}

class NodeReader {
  readonly duplicates: string[] = [];
  readonly #anchors = new Map<string, unknown>();
  readonly #path: (string | number)[] = [];
  readonly #tally = new Tally();
  readonly #lines: LineCounter;
  #written = 0;

  constructor(lines: LineCounter) {
    this.#lines = lines;
  }

  read(node: unknown): unknown {
    this.#written++;
    if (isAlias(node)) return this.#resolve(node.source);
    const anchor = isNode(node) ? node.anchor : undefined;
    // An anchor is not known inside its own node.
    if (anchor) this.#anchors.delete(anchor);
    const value = this.#valueOf(node);
    if (anchor) this.#anchors.set(anchor, value);
    return value;
  }

  #valueOf(node: unknown): unknown {
    if (isMap(node) || isSeq(node)) this.#tally.addValues(1);
    if (isMap(node)) return this.#readMap(node);
    if (isSeq(node)) return node.items.map((item, index) => this.#readAt(index, item));
    const value = isScalar(node) ? node.value : null;
    this.#tally.add(value);
    return value;
  }

  #readAt(step: string | number, node: unknown): unknown {
    this.#path.push(step);
    const value = this.read(node);
    this.#path.pop();
    return value;
  }

  /** The value is shared, but counts once more: whoever reads it will copy it. */
  #resolve(anchor: string): unknown {
    if (!this.#anchors.has(anchor)) throw new Error(`the alias *${anchor} has no complete anchor before it`);
    const value = this.#anchors.get(anchor);
    this.#tally.add(value, this.#path.length);
    if (this.#tally.values > Math.max(FREE_VALUES, MAX_EXPANSION * this.#written)) {
      throw badRequest(`aliases make the YAML body more than ${MAX_EXPANSION} times as large`);
    }
    return value;
  }

  /** A map's own keys win over merged ones, and those that were merged first over later ones. */
  #readMap({ items }: YAMLMap): JsonObject {
    const own = new Map<string, unknown>();
    const merged: JsonObject[] = [];
    for (const { key, value } of items) {
      if (isScalar(key) && typeof key.value === 'symbol') {
        for (const source of [this.read(value)].flat()) merged.push(mergeSource(source));
        continue;
      }
      const name = this.#readKey(key);
      if (own.has(name) && this.duplicates.length < MAX_REPORTED) {
        const { line } = this.#lines.linePos([value, key].find(isNode)?.range?.[0] ?? 0);
        this.duplicates.push(`line ${line}: key ${JSON.stringify(formatPath([name]))} already set in map`);
      }
      own.set(name, this.#readAt(name, value));
    }
    for (const source of merged) {
      for (const [key, value] of Object.entries(source)) if (!own.has(key)) own.set(key, value);
    }
    this.#tally.addKeys([...own.keys()]);
    return Object.fromEntries(own);
  }

  #readKey(node: unknown): string {
    const key = isScalar(node) && !node.anchor ? node.value : this.read(node);
    if (typeof key !== 'object') return String(key);
    if (key === null && isScalar(node)) return '';
    throw new Error(`a key in "${formatPath(this.#path)}" is not plain text`);
  }
}

function mergeSource(value: unknown): JsonObject {
  if (!isPlainObject(value)) throw new Error('"<<" takes a map, or a list of maps');
  return value;
}

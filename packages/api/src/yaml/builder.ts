// Makes JSON data of the nodes that js-yaml reports. Left alone, the library would hide repeated keys, merge in another
// order than Kubernetes does, and copy what is merged before anyone can count it. So as each node closes, its result is
// swapped for the node's number, and the library's own collections only say which nodes they hold.
import type { State } from 'js-yaml';
import { isPlainObject, setOwn } from '../json/json.ts';
import { SEPARATOR, SEPARATOR_ADVICE, withoutMarks } from './dialect.ts';
import { YamlError } from './error.ts';
import { isKnownTag, keyText, plainScalar, type Scalar, taggedScalar } from './scalars.ts';

export interface YamlOptions {
  /** Keys and values in a document, with its aliases written out. */
  maxNodes?: number;
  /** Refuses a key that is written twice, and a tag that has no meaning. */
  strict?: boolean;
}

/** The library's type leaves these out. */
export interface ParserState extends State {
  tag: string | null;
  anchor: string | null;
  anchorMap: Record<string, unknown>;
}

export const MAX_DEPTH = 256;
const MAX_NODES = 4_000_000;
/** As in Kubernetes, aliases may make a document a hundred times as large as it is written. */
const MAX_EXPANSION = 100;
const FREE_NODES = 1000;
const CHARACTERS_PER_NODE = 1000;
const MAX_DUPLICATES = 100;
/** js-yaml's tag for a scalar with no quotes. */
const PLAIN = '?';

export interface YamlNode {
  value: unknown;
  line: number;
  /** How many nodes it stands for, and how many levels of collections. */
  size: number;
  height: number;
  /** A scalar as it is written, and what that means. */
  text?: string;
  scalar?: Scalar;
  isPlain?: boolean;
  /** How the scalar is written that an alias stands for. */
  aliasedText?: string;
}

/** A map's or a list's member: the line of its key or item, and how it is written if it is a scalar. */
export interface YamlMember {
  line: number;
  text?: string;
}

export class Builder {
  /** By collection, and then by key or index. Only a strict reading keeps them. */
  readonly members = new Map<unknown, Map<string | number, YamlMember>>();
  readonly nodes: YamlNode[] = [];
  readonly duplicates: string[] = [];
  /** One for each document that is not empty. */
  readonly roots: YamlNode[] = [];
  readonly #open: { line: number; firstChild: number }[] = [];
  readonly #options: YamlOptions;
  readonly #firstLine: number;
  /** The end of a text that has no final line break. */
  readonly #lastLine: string;
  #aliased = 0;
  #merged = 0;

  constructor(text: string, firstLine: number, options: YamlOptions) {
    this.#firstLine = firstLine;
    this.#lastLine = text.slice(text.lastIndexOf('\n') + 1);
    this.#options = options;
  }

  open(state: ParserState): void {
    const line = this.#firstLine + state.line;
    // The library opens a node twice where it might be the first key of a map.
    if (this.#open.push({ line, firstChild: this.nodes.length }) > MAX_DEPTH + 3) throw tooDeep(line);
  }

  close(state: ParserState): void {
    const { line, firstChild } = this.#open.pop() ?? { line: this.#firstLine, firstChild: 0 };
    const { result, tag, anchor } = state;
    if (result === null && tag === null && anchor === null) return;
    if (this.#options.strict && tag !== null && tag !== PLAIN && !isKnownTag(tag))
      throw new YamlError(line, 'unknown tag; put a value that starts with ! in quotes');
    if (anchor !== null && !/^[\w-]+$/.test(anchor))
      throw new YamlError(line, 'the name of an anchor takes only letters, digits, - and _');

    const node = this.#nodeFor(state, line, firstChild);
    state.result = this.nodes.push(node) - 1;
    if (anchor !== null) state.anchorMap[anchor] = state.result;
    if (this.#open.length === 0 && node.value !== null) this.roots.push(node);
    this.#checkSize(line);
  }

  #nodeFor(state: ParserState, line: number, firstChild: number): YamlNode {
    const { result, tag, kind, input, position } = state;
    if (result === null) return this.#scalar('', tag ?? PLAIN, line);
    if (typeof result === 'string') return this.#scalar(this.#textOf(state, line), tag, line);
    if (typeof result === 'number') {
      const known = this.#node(result, line);
      if (result < firstChild) return this.#alias(known, line);
      // It was read as a key, and turned out to be none.
      this.nodes.pop();
      return tag !== null && known.text !== undefined ? this.#scalar(known.text, tag, known.line) : known;
    }
    if (!kind) throw new YamlError(line, 'an alias stands inside its own anchor');
    const isFlow = /[\]}]/.test(input.charAt(position - 1));
    const start = isFlow ? line : (this.nodes[firstChild]?.line ?? line);
    return Array.isArray(result) ? this.#list(result, start, isFlow) : this.#map(result, start, isFlow);
  }

  #textOf({ result, tag, input, position, length }: ParserState, line: number): string {
    const text: string = result;
    const quote = tag === PLAIN ? '' : input.charAt(position - 1);
    if (quote !== '"' && quote !== "'" && SEPARATOR.test(text)) throw new YamlError(line, SEPARATOR_ADVICE);
    const hasAddedBreak = position >= length && endsOnLine(text, this.#lastLine);
    return withoutMarks(hasAddedBreak ? text.slice(0, -1) : text, quote === '"');
  }

  #scalar(text: string, tag: string | null, line: number): YamlNode {
    const isPlain = tag === PLAIN;
    const scalar = isPlain ? plainScalar(text) : taggedScalar(text, tag ?? '');
    if (!scalar) throw new YamlError(line, 'the value is not of the type that its tag names');
    if (typeof scalar.value === 'number' && !Number.isFinite(scalar.value))
      throw new YamlError(line, 'JSON has no such number; put it in quotes');
    const size = 1 + Math.floor(text.length / CHARACTERS_PER_NODE);
    return { value: scalar.value, line, size, height: 0, text, scalar, isPlain };
  }

  /** The value is shared, but counts once more: whoever reads it will copy it. */
  #alias(target: YamlNode, line: number): YamlNode {
    this.#aliased += target.size;
    const { value, size, height, text, scalar } = target;
    return {
      value,
      line,
      size,
      height,
      aliasedText: text,
      scalar: scalar?.type === 'merge' ? { ...scalar, type: 'str' } : scalar,
    };
  }

  #list(members: unknown[], line: number, isFlow: boolean): YamlNode {
    const list: YamlNode = { value: [], line, size: 1, height: 1 };
    const places = this.#options.strict ? new Map<number, YamlMember>() : undefined;
    list.value = members.map((member, index) => {
      // `[a: b]` holds a map that the library does not report as a node.
      const item = isPlainObject(member) ? this.#map(member, line, isFlow) : this.#node(member, line);
      places?.set(index, { line: item.line, text: item.text ?? item.aliasedText });
      return adopt(list, item, isFlow).value;
    });
    if (places) this.members.set(list.value, places);
    return list;
  }

  /** Of two equal keys the later wins, merged or not. In a list of maps to merge, the earlier wins. */
  #map(members: Record<string, unknown>, line: number, isFlow: boolean): YamlNode {
    const content: Record<string, unknown> = {};
    const map: YamlNode = { value: content, line, size: 1, height: 1 };
    const written = this.#options.strict ? new Set<string>() : undefined;
    if (written) this.members.set(content, new Map());
    for (const [keyNumber, valueNumber] of Object.entries(members)) {
      const key = adopt(map, this.#node(Number(keyNumber), line), isFlow);
      const member = adopt(map, this.#node(valueNumber, key.line), isFlow);
      if (!key.scalar || key.value === null) throw new YamlError(key.line, 'a key must be text, a number or a boolean');
      const name = keyText(key.scalar);
      if (written?.has(name)) throw new YamlError(key.line, 'a key is written twice');
      written?.add(name);
      if (written) this.members.get(content)?.set(name, { line: key.line, text: member.text ?? member.aliasedText });
      if (key.scalar.type === 'merge') this.#merge(content, member);
      else this.#set(content, name, member.value, member.line);
    }
    return map;
  }

  #merge(content: Record<string, unknown>, { value, line }: YamlNode): void {
    for (const source of [value].flat().reverse()) {
      if (!isPlainObject(source)) throw new YamlError(line, '"<<" takes a map, or a list of maps');
      const names = Object.keys(source);
      this.#merged += names.length;
      this.#checkSize(line);
      for (const name of names) this.#set(content, name, source[name], line);
      for (const [name, place] of this.members.get(source) ?? []) this.members.get(content)?.set(name, place);
    }
  }

  #set(content: Record<string, unknown>, name: string, value: unknown, line: number): void {
    if (Object.hasOwn(content, name) && this.duplicates.length < MAX_DUPLICATES)
      this.duplicates.push(`line ${line}: key ${JSON.stringify(name.slice(0, 256))} already set in map`);
    setOwn(content, name, value);
  }

  /** What was left out has no number. */
  #node(number: unknown, line: number): YamlNode {
    return (typeof number === 'number' && this.nodes[number]) || { value: null, line, size: 1, height: 0 };
  }

  #checkSize(line: number): void {
    const { maxNodes = MAX_NODES } = this.#options;
    const expanded = this.nodes.length + this.#aliased;
    if (expanded > Math.max(FREE_NODES, MAX_EXPANSION * this.nodes.length))
      throw new YamlError(line, `aliases make the document more than ${MAX_EXPANSION} times as large`);
    if (expanded + this.#merged > maxNodes)
      throw new YamlError(line, `the document holds more than ${maxNodes} keys and values`);
  }
}

const tooDeep = (line: number) => new YamlError(line, `the document is nested more than ${MAX_DEPTH} levels deep`);

/** The library adds a line break to a last line that has none, and a block scalar that takes in that line keeps it. */
function endsOnLine(scalar: string, lastLine: string): boolean {
  if (!lastLine.startsWith(' ') || !scalar.endsWith('\n')) return false;
  const written = lastLine.replace(/^ +/, '');
  if (written) return scalar.endsWith(`${written}\n`);
  return /^ *\n$/.test(scalar.slice(scalar.lastIndexOf('\n', scalar.length - 2) + 1));
}

function adopt(parent: YamlNode, child: YamlNode, isFlow: boolean): YamlNode {
  // To Kubernetes, that sign announces a key even with no space after it.
  if (isFlow && child.isPlain && child.text?.startsWith('?'))
    throw new YamlError(child.line, 'put a value that starts with ? in quotes');
  parent.size += child.size;
  parent.height = Math.max(parent.height, child.height + 1);
  if (parent.height > MAX_DEPTH) throw tooDeep(child.line);
  return child;
}

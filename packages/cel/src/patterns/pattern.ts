// The regular expressions that users write, in schemas and in CEL. RE2 never backtracks: one search takes at most the
// pattern's size times the text's length.
import { RE2JS } from 're2js';
import { exert } from '../limits/effort.ts';
import { sizeOfPattern } from './size.ts';

const MAX_LENGTH = 100_000;
const MAX_SIZE = 250_000;

const BYTES_PER_INSTRUCTION = 200;
/** RE2 remembers the states that searches went through, up to this much for each pattern. */
const MAX_STATE_BYTES = 8 * 2 ** 20;
const MAX_CACHED_BYTES = 64 * 2 ** 20;

/** Large schemas repeat a few patterns, such as the one for a quantity, hundreds of times. */
const cache = new Map<string, Pattern>();
let cachedBytes = 0;

export class Pattern {
  readonly #source: string;
  readonly #program: RE2JS;
  readonly #compiledBytes: number;
  #stateBytes = 0;

  /** Throws if the pattern is malformed or too large. */
  static of(source: string): Pattern {
    return cache.get(source) ?? new Pattern(source);
  }

  private constructor(source: string) {
    if (source.length > MAX_LENGTH) throw new Error(`a pattern may have at most ${MAX_LENGTH} characters`);
    const size = sizeOfPattern(source);
    if (size > MAX_SIZE) throw new Error(`with its repeats written out, a pattern may have at most ${MAX_SIZE} parts`);
    const weight = size + source.length + classWeight(source, size);
    exert(weight * 10);
    this.#source = source;
    this.#program = RE2JS.compile(source);
    this.#compiledBytes = (weight + 20) * BYTES_PER_INSTRUCTION;
    this.#occupy(this.#compiledBytes);
  }

  /** The most steps that one search of the text can take. */
  steps(text: string): number {
    return this.#program.programSize() * text.length;
  }

  test(text: string): boolean {
    exert(this.steps(text) / 2);
    const stateBytes = Math.min(MAX_STATE_BYTES - this.#stateBytes, text.length * 200 + this.steps(text) * 8);
    this.#stateBytes += stateBytes;
    this.#occupy(stateBytes);
    return this.#program.test(text);
  }

  /** Each match is a search of its own, and may read all the rest of the text. */
  *findAll(text: string): Iterable<string> {
    const search = this.#program.matcher(text);
    for (let lastEnd = -1; ; lastEnd = search.end()) {
      exert(this.steps(text) / 2);
      if (!search.find()) return;
      // Go passes over an empty match that touches the one before.
      if (search.end() > lastEnd) yield search.group() ?? '';
    }
  }

  #occupy(bytes: number): void {
    cachedBytes += bytes;
    if (cachedBytes > MAX_CACHED_BYTES) {
      cache.clear();
      cachedBytes = this.#compiledBytes + this.#stateBytes;
    }
    cache.set(this.#source, this);
  }
}

/** `\pL` stands for hundreds of ranges, and to ignore case in a wide range RE2 visits each of its characters. */
function classWeight(source: string, size: number): number {
  const namedClasses = source.match(/\\p/gi)?.length ?? 0;
  const ignoresCase = /\(\?[-msU]*i/.test(source);
  const wideRanges = ignoresCase ? (source.match(/-(\\x\{|[^ -~])/g)?.length ?? 0) : 0;
  return (
    namedClasses * (ignoresCase ? 1000 : 100) + (namedClasses > 0 ? Math.min(size, 1000) * 20 : 0) + wideRanges * 5000
  );
}

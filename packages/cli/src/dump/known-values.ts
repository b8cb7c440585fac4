// Finds thousands of strings in a text in one pass, at a cost for each character that does not grow with their number.

/** Anything shorter is found in every text, and hiding it would only tell what it is. */
const SHORTEST = 4;
/** A shorter value counts only as a whole word: `test` is not in `latest`. */
const SHORTEST_INSIDE_WORD = 8;
/** A longer value is looked for in pieces, so that a part of it is found too. */
const PIECE = 48;

const isWordCharacter = (character = '') => /[a-z0-9]/i.test(character);

function hashAt(text: string, start: number): number {
  let hash = 0;
  for (let at = start; at < start + SHORTEST; at++) hash = (hash * 61 + text.charCodeAt(at)) & 0xfffff;
  return hash;
}

export class KnownValues {
  readonly #pieces = new Set<string>();
  /** By the hash of a piece's first characters, the lengths to try. */
  readonly #lengths = new Map<number, Set<number>>();

  add(value: string): void {
    if (value.length < SHORTEST) return;
    for (let start = 0; start < value.length; start += PIECE) {
      const piece = start + PIECE < value.length ? value.slice(start, start + PIECE) : value.slice(-PIECE);
      const hash = hashAt(piece, 0);
      this.#pieces.add(piece);
      this.#lengths.set(hash, (this.#lengths.get(hash) ?? new Set<number>()).add(piece.length));
    }
  }

  /** Where the longest piece that begins at `start` ends, or 0. */
  #endOfPiece(text: string, start: number): number {
    const lengths = this.#lengths.get(hashAt(text, start));
    if (!lengths) return 0;
    const standsAlone = (end: number) => !isWordCharacter(text[start - 1]) && !isWordCharacter(text[end]);
    const found = [...lengths]
      .map((length) => start + length)
      .filter((end) => end <= text.length && this.#pieces.has(text.slice(start, end)))
      .filter((end) => end - start >= SHORTEST_INSIDE_WORD || standsAlone(end));
    return Math.max(0, ...found);
  }

  /** Pieces that touch or overlap get one mark. */
  replaceIn(text: string, mark: string): string {
    let result = '';
    let done = 0;
    for (let start = 0; start + SHORTEST <= text.length; start++) {
      const end = this.#endOfPiece(text, start);
      if (end <= done) continue;
      if (start > done || done === 0) result += text.slice(done, start) + mark;
      done = end;
    }
    return result + text.slice(done);
  }
}

// The engine's JSON parser cannot be paused, so a long text is cut at its commas and given to it piece by piece.
import { messageOf, nextPunctuation, parseJson, setOwn } from '@coracle/api';
import type { JsonObject } from '../shape/json-value.ts';
import { isDue, type Steps } from '../shape/steps.ts';

/** Some members of a collection, without the commas around them. With `inner` it is one member, which holds that. */
interface Piece {
  from: number;
  to: number;
  inner?: Collection | undefined;
}

/** An object or an array, by the offsets of its brackets. */
interface Collection {
  start: number;
  end: number;
  pieces: Piece[];
}

/** A collection whose end has not been reached, and the piece that it is in. */
interface Open extends Omit<Piece, 'to'> {
  start: number;
  pieces: Piece[];
  lastComma: number;
}

/** Gives what `parseJson` gives, and throws where it does. */
export function* parseInPieces(text: string, pieceLength = 64 * 1024): Steps<unknown> {
  if (text.length <= 2 * pieceLength) return parseJson(text);
  const inner = yield* cut(text, pieceLength);
  if (!inner) return parseJson(text);
  // What stands around it must be nothing but white space.
  if (parseJson(withoutInner(text, { from: 0, to: text.length, inner })) !== 0) throw unexpected(text, inner.start);
  return yield* assemble(text, inner);
}

const unexpected = (text: string, at: number) => new SyntaxError(`Unexpected ${text[at] ?? 'end'} at position ${at}`);

/** The outermost collection, if it is long. Only long ones get pieces of their own. */
function* cut(text: string, pieceLength: number): Steps<Collection | undefined> {
  const opening = (start: number): Open => ({ start, from: start + 1, lastComma: start, pieces: [] });
  const root = opening(-1);
  const around: Open[] = [];
  let open = root;
  for (let at = nextPunctuation(text, 0); at >= 0; at = nextPunctuation(text, at + 1)) {
    const character = text[at];
    if (character === '{' || character === '[') {
      around.push(open);
      open = opening(at);
    } else if (character === ',') {
      if (open === root) throw unexpected(text, at);
      if (open.inner || at - open.from > pieceLength) endPiece(open, at);
      open.lastComma = at;
      if (isDue()) yield;
    } else if (character === '}' || character === ']') {
      const outer = around.pop();
      if (!outer) throw unexpected(text, at);
      if (at - open.start > pieceLength) {
        if (outer.inner) throw unexpected(text, open.start);
        if (outer.lastComma >= outer.from) endPiece(outer, outer.lastComma);
        endPiece(open, at);
        outer.inner = { start: open.start, end: at, pieces: open.pieces };
      }
      open = outer;
    }
  }
  if (open !== root) throw unexpected(text, text.length);
  return root.inner;
}

function endPiece(open: Open, to: number): void {
  open.pieces.push({ from: open.from, to, inner: open.inner });
  open.from = to + 1;
  open.inner = undefined;
}

/** A zero stands in for the inner collection. */
function withoutInner(text: string, { from, to, inner }: Piece): string {
  return inner ? `${text.slice(from, inner.start)} 0 ${text.slice(inner.end + 1, to)}` : text.slice(from, to);
}

function* assemble(text: string, collection: Collection): Steps<unknown> {
  const list: unknown[] = [];
  const object: JsonObject = {};
  for (const piece of collection.pieces) {
    yield;
    const members = parsePiece(text, collection, piece);
    const keys = Array.isArray(members) ? members.keys() : Object.keys(members);
    for (const key of keys) {
      const value = piece.inner ? yield* assemble(text, piece.inner) : Reflect.get(members, key);
      if (typeof key === 'number') list.push(value);
      else setOwn(object, key, value);
    }
  }
  return text[collection.start] === '[' ? list : object;
}

function parsePiece(text: string, { start, end, pieces }: Collection, piece: Piece): object {
  const members = withoutInner(text, piece);
  if (pieces.length > 1 && !members.trim()) throw unexpected(text, piece.to);
  try {
    // It is in brackets.
    return parseJson(`${text[start]}${members}${text[end]}`) as object;
  } catch (cause) {
    const fault = messageOf(cause).replace(/ at position \d+.*/, '');
    throw new SyntaxError(`${fault}, between positions ${piece.from} and ${piece.to + 1}`, { cause });
  }
}

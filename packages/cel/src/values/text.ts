// Kubernetes is written in Go, which counts text in code points and orders it by them. JavaScript uses UTF-16 units.
import { exert } from '../limits/effort.ts';
import { makeRoom } from '../limits/meter.ts';

const SURROGATE = /[\ud800-\udfff]/;
/** An error may quote a value. */
const MAX_QUOTED_LENGTH = 1024;

const widthAt = (text: string, offset: number) => ((text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1);

/** In such text, a character is one unit. Any other has to be walked. */
function isNarrow(text: string): boolean {
  exert(text.length / 100);
  if (!SURROGATE.test(text)) return true;
  exert(text.length / 10);
  return false;
}

export function countCharacters(text: string): number {
  if (isNarrow(text)) return text.length;
  let count = 0;
  for (let offset = 0; offset < text.length; offset += widthAt(text, offset)) count++;
  return count;
}

/** The characters from `start` up to `end`. */
export function sliceCharacters(text: string, start: number, end = text.length): string {
  if (isNarrow(text)) return text.slice(start, end);
  const offsetOf = (position: number) => {
    let offset = 0;
    for (let count = 0; count < position && offset < text.length; count++) offset += widthAt(text, offset);
    return offset;
  };
  return text.slice(offsetOf(start), offsetOf(end));
}

export function compareText(left: string, right: string): number {
  exert((left.length + right.length) / 100);
  if (SURROGATE.test(left) || SURROGATE.test(right)) return Buffer.compare(Buffer.from(left), Buffer.from(right));
  return left < right ? -1 : Number(left > right);
}

const ESCAPES = new Map([...'\x07\b\f\n\r\t\v\\"'].map((character, index) => [character, `\\${'abfnrtv\\"'[index]}`]));
const UNPRINTABLE = /["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu;

function escapeByNumber(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const [letter, digits] = code < 0x80 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
  return `\\${letter}${code.toString(16).padStart(digits, '0')}`;
}

/** As Go's `%q`. What is unprintable and has no escape of its own goes through `escapeOther`. */
export function quote(text: string, escapeOther: (character: string) => string = escapeByNumber): string {
  let quoted = '';
  // An escape is up to ten times as long as its character, so the result is measured as it grows.
  for (const [piece] of text.matchAll(/.{1,10000}/gsu)) {
    exert(piece.length);
    quoted += piece.replace(UNPRINTABLE, (character) => ESCAPES.get(character) ?? escapeOther(character));
    makeRoom(quoted.length);
  }
  return `"${quoted}"`;
}

/** For a message. */
export function cite(text: string): string {
  return quote(text.slice(0, MAX_QUOTED_LENGTH));
}

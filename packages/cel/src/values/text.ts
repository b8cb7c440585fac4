// Kubernetes is written in Go, which counts text in code points and orders it by them. JavaScript uses UTF-16 units.
import { exert } from '../limits/effort.ts';

const SURROGATE = /[\ud800-\udfff]/;
const SURROGATE_PAIR = /[\ud800-\udbff][\udc00-\udfff]/g;
/** An error may quote a value. */
const MAX_QUOTED_LENGTH = 1024;

export function countCharacters(text: string): number {
  exert(text.length / 100);
  return SURROGATE.test(text) ? text.replace(SURROGATE_PAIR, '_').length : text.length;
}

/** The characters from `start` up to `end`. */
export function sliceCharacters(text: string, start: number, end?: number): string {
  if (!SURROGATE.test(text)) return text.slice(start, end);
  exert(text.length);
  return [...text].slice(start, end).join('');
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
  exert(text.length);
  return `"${text.replace(UNPRINTABLE, (character) => ESCAPES.get(character) ?? escapeOther(character))}"`;
}

/** For a message. */
export function cite(text: string): string {
  return quote(text.slice(0, MAX_QUOTED_LENGTH));
}

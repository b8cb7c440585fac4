// A field whose name is no identifier is spelled with escapes: `max-size` is `max__dash__size`, `if` is `__if__`.
import { exert } from '../limits/effort.ts';
import { RESERVED_WORDS } from '../syntax/parser.ts';

const MEANINGS: Readonly<Record<string, string>> = { underscores: '__', dot: '.', dash: '-', slash: '/' };
const ESCAPES = new Map(Object.entries(MEANINGS).map(([word, text]) => [text, `__${word}__`]));

export function escapeName(name: string): string {
  return RESERVED_WORDS.has(name) ? `__${name}__` : name.replace(/__|[./-]/g, (text) => ESCAPES.get(text) ?? text);
}

/** The field that an expression means by this word. A reserved word may also be written as it is. */
export function unescapeName(word: string): string | undefined {
  exert(word.length / 100);
  if (!word.includes('__')) return word;
  exert(word.length);
  const reserved = word.slice(2, -2);
  const name = RESERVED_WORDS.has(reserved)
    ? reserved
    : word.replace(/__(underscores|dot|dash|slash)__/g, (_, key) => MEANINGS[key] ?? '');
  return escapeName(name) === word ? name : undefined;
}

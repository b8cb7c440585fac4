// Cuts an expression into words, and reads its literals.
import { exert } from '../limits/effort.ts';
import { MAX_INT, MAX_UINT, MIN_INT, Uint, type Value } from '../values/values.ts';
import { SyntaxFault } from './faults.ts';

export interface Token {
  readonly kind: 'text' | 'double' | 'uint' | 'int' | 'constant' | 'name' | 'symbol' | 'end';
  readonly text: string;
  readonly at: number;
}

const ESCAPE = /\\(?:[abfnrtv"'\\?`]|[0-3][0-7]{2}|[xX][\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})/g;

const textIn = (quote: string) => [
  `[rR]${quote}{3}[^]*?${quote}{3}`,
  `[rR]${quote}[^${quote}\\n\\r]*${quote}`,
  `${quote}{3}(?:${ESCAPE.source}|[^\\\\])*?${quote}{3}`,
  `${quote}(?:${ESCAPE.source}|[^\\\\${quote}\\n\\r])*${quote}`,
];

/** The first that matches wins. */
const FORMS: readonly (readonly [Token['kind'] | 'blank', RegExp])[] = [
  ['blank', /[\t \r\n\f]+|\/\/[^\n]*/y],
  ['text', new RegExp(`[bB]?(?:${[...textIn('"'), ...textIn("'")].join('|')})`, 'y')],
  ['double', /\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+/y],
  ['uint', /(?:0x[\da-fA-F]+|\d+)[uU]/y],
  ['int', /0x[\da-fA-F]+|\d+/y],
  ['constant', /(?:true|false|null)\b/y],
  ['symbol', /in\b|[=!<>]=|&&|\|\||[-+*/%<>!?:.,()[\]{}]/y],
  ['name', /[a-zA-Z_]\w*/y],
];

export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < source.length; ) {
    exert(4);
    const [kind, text] = readAt(source, at);
    if (kind !== 'blank') tokens.push({ kind, text, at });
    at += text.length;
  }
  return tokens;
}

function readAt(source: string, at: number): [Token['kind'] | 'blank', string] {
  for (const [kind, form] of FORMS) {
    form.lastIndex = at;
    const text = form.exec(source)?.[0];
    if (text) return [kind, text];
  }
  if (/^`[\w./ -]+`/.test(source.slice(at))) throw new SyntaxFault(at, "unsupported syntax: '`'");
  // As far as it still looked like something.
  const attempted = new RegExp(`["'](?:${ESCAPE.source}|[^\\\\\\n\\r])*(?:\\\\?[^])?|[=&|][^]?|[^]`, 'y');
  attempted.lastIndex = at;
  throw new SyntaxFault(
    at,
    `Syntax error: token recognition error at: '${attempted.exec(source)?.[0].slice(0, 1024)}'`,
  );
}

/** A minus before a number belongs to it, or the least `int` could not be written. */
export function literalOf({ kind, text, at }: Token, isNegative = false): Value {
  const invalid = (): never => {
    throw new SyntaxFault(at, `invalid ${kind} literal`);
  };
  if (kind === 'constant') return text === 'null' ? null : text === 'true';
  if (kind === 'text') return readText(text, at);
  if (kind === 'double') return Number.isFinite(Number(text)) ? Number(text) * (isNegative ? -1 : 1) : invalid();
  const value = BigInt(text.replace(/u$/i, '')) * (isNegative ? -1n : 1n);
  if (kind === 'uint') return value <= MAX_UINT ? new Uint(value) : invalid();
  return value >= MIN_INT && value <= MAX_INT ? value : invalid();
}

const CONTROLS: Readonly<Record<string, string>> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

function readText(token: string, at: number): string | Uint8Array {
  const [opening = '', isBytes, isRaw, quotes = ''] = /^(b)?(r)?("""|'''|["'])/i.exec(token) ?? [];
  const text = token.slice(opening.length, -quotes.length).replace(/\r\n?/g, '\n');
  // In bytes, an escape stands for one byte, so each byte is held as one character until the end.
  const written = isBytes ? Buffer.from(text).toString('latin1') : text;
  const read = isRaw ? written : written.replace(ESCAPE, (sequence) => unescaped(sequence, Boolean(isBytes), at));
  return isBytes ? Buffer.from(read, 'latin1') : read;
}

function unescaped(sequence: string, isBytes: boolean, at: number): string {
  const letter = sequence.charAt(1);
  if (sequence.length === 2) return CONTROLS[letter] ?? letter;
  if (isBytes && /u/i.test(letter)) throw new SyntaxFault(at, 'unable to unescape string');
  const code = /\d/.test(letter) ? Number.parseInt(sequence.slice(1), 8) : Number.parseInt(sequence.slice(2), 16);
  if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) throw new SyntaxFault(at, 'invalid unicode code point');
  return String.fromCodePoint(code);
}

// What is wrong with an expression, and where.
import { CelError } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';

const MAX_SHOWN = 100;
const MAX_LINE_SHOWN = 16_384;
const MAX_SOURCE_SHOWN = 65_536;

export interface Fault {
  /** The offset in the expression. */
  readonly at: number;
  readonly message: string;
}

export class SyntaxFault extends CelError implements Fault {
  readonly at: number;

  constructor(at: number, message: string) {
    super(message);
    this.at = at;
  }
}

/** Each fault with its line of the expression, and a mark below the place. */
export function describeFaults(source: string, faults: readonly Fault[]): string {
  const shown = faults.slice(0, MAX_SHOWN).sort((a, b) => a.at - b.at);
  const more = faults.length > MAX_SHOWN ? [`${faults.length - MAX_SHOWN} more errors were truncated`] : [];
  const longestLine = Math.min(MAX_LINE_SHOWN, MAX_SOURCE_SHOWN / shown.length);
  return [...shown.map((fault) => describeFault(source, fault, longestLine)), ...more].join('\n');
}

function describeFault(source: string, { at, message }: Fault, longestLine: number): string {
  exert(source.length / 2);
  const linesUpTo = source.slice(0, at).split('\n');
  const before = [...(linesUpTo.at(-1) ?? '')];
  const heading = `ERROR: <input>:${linesUpTo.length}:${before.length + 1}: ${message}`;
  const line = source.split('\n', linesUpTo.length).at(-1) ?? '';
  if (source === '' || line.length > longestLine) return heading;
  const isWide = (character = '') => character > '\x7f';
  const dots = before.map((character) => (isWide(character) ? '．' : '.')).join('');
  return `${heading}\n | ${line.replaceAll('\t', ' ')}\n | ${dots}${isWide(source[at]) ? '＾' : '^'}`;
}

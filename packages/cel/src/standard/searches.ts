// Regular expressions, in RE2's syntax.
import { messageOf } from '@coracle/api';
import { declare } from '../functions/overload.ts';
import { bySize, search, upTo } from '../functions/prices.ts';
import { fail } from '../limits/budget.ts';
import { checkpoint } from '../limits/effort.ts';
import { Pattern } from '../patterns/pattern.ts';

export function compilePattern(source: string, prefix = ''): Pattern {
  try {
    return Pattern.of(source);
  } catch (error) {
    // A job that is being given up must not pass for a malformed pattern.
    checkpoint();
    return fail(prefix + messageOf(error).slice(0, 1024));
  }
}

const matches = (text: string, pattern: string) => compilePattern(pattern).test(text);

function findAll(text: string, pattern: string, most = -1n): string[] {
  const found: string[] = [];
  const all = compilePattern(pattern, 'Illegal regex: ').findAll(text);
  if (most !== 0n) for (const match of all) if (BigInt(found.push(match)) === most) break;
  return found;
}

const FINDING = bySize(search, ({ max }) => upTo(max));

export const searches = [
  declare('string.matches(string): bool', matches, bySize(search)),
  declare('matches(string, string): bool', matches),
  declare(
    'string.find(string): string',
    (text: string, pattern: string) => findAll(text, pattern, 1n)[0] ?? '',
    FINDING,
  ),
  declare('string.findAll(string): list<string>', findAll, FINDING),
  declare('string.findAll(string, int): list<string>', findAll, FINDING),
];

import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, test } from 'vitest';
import { sizeOfPattern } from './size.ts';

function compiledSize(pattern: string): number | undefined {
  try {
    return RE2JS.compile(pattern).programSize();
  } catch {
    return undefined;
  }
}

test('no pattern compiles to more than its estimate', () => {
  const pieces =
    'a b . ^ ( ) ( ) (?: (?i) | * + ? {9} {2,30} {7,} {0} [ ] [^ [:alpha:] \\ \\Q \\E \\pL \\x{41} { } -'.split(' ');
  const patterns = fc.array(fc.constantFrom(...pieces), { maxLength: 10 }).map((all) => all.join(''));
  const property = fc.property(patterns, (pattern) => (compiledSize(pattern) ?? 0) <= sizeOfPattern(pattern));
  fc.assert(property, { seed: 1, numRuns: 10_000 });
});

test('repeats multiply only where they are nested', () => {
  expect(sizeOfPattern('(a{10}){100}')).toBeGreaterThan(1000);
  expect(sizeOfPattern('(ab){1,7}'.repeat(20))).toBeLessThan(2000);
});

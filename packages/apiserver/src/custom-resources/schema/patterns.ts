// RE2 never backtracks: a match takes at most the pattern's size times the text's length.
import { RE2JS } from 're2js';

/** Large schemas repeat a few patterns, such as the one for a quantity, hundreds of times. */
const compiled = new Map<string, RE2JS>();
const maxCompiled = 1000;

/** Throws if the pattern is malformed. */
export function compilePattern(pattern: string): RE2JS {
  const known = compiled.get(pattern);
  if (known) return known;
  const program = RE2JS.compile(pattern);
  if (compiled.size >= maxCompiled) compiled.clear();
  compiled.set(pattern, program);
  return program;
}

/** Matches the strings of one object, within a bound on the work for all of them. */
export class Matcher {
  #stepsLeft = 200_000_000;

  /** What is wrong with the text, if anything. */
  faultIn(text: string, pattern: string): string | undefined {
    const program = compilePattern(pattern);
    this.#stepsLeft -= program.programSize() * text.length;
    if (this.#stepsLeft < 0) return `is too costly to match against '${pattern}': shorten it or simplify the pattern`;
    return program.test(text) ? undefined : `should match '${pattern}'`;
  }
}

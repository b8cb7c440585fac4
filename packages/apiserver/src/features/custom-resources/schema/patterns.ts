import { messageOf } from '@coracle/api';
import { Pattern } from '@coracle/cel/patterns';

/** Matches the strings of one object, within a bound on the work for all of them. */
export class Matcher {
  #stepsLeft = 200_000_000;

  /** What is wrong with the text, if anything. */
  faultIn(text: string, source: string): string | undefined {
    try {
      const pattern = Pattern.of(source);
      this.#stepsLeft -= pattern.steps(text);
      if (this.#stepsLeft < 0) return `is too costly to match against '${source}': shorten it or simplify the pattern`;
      return pattern.test(text) ? undefined : `should match '${source}'`;
    } catch (error) {
      return `cannot be matched against its pattern: ${messageOf(error)}`;
    }
  }
}

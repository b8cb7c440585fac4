/** Flags, quoted text, an escape, a class, a counted repeat, or one character. */
const TOKEN =
  /\(\?[-imsU]*\)|\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}?|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]?|\{(\d+)(?:,(\d*))?\}|./gs;
/** It sets flags or quotes nothing, so a repeat after it applies to what came before. */
const INERT = /^(\(\?[-imsU]*\)|\\Q\\E)$/;

/**
 * At least the number of instructions that RE2 compiles a pattern to, found without compiling it. `(a{10}){100}` has
 * a thousand.
 */
export function sizeOfPattern(pattern: string): number {
  const enclosing: number[] = [];
  // Of the open group so far, and of its last piece, which is what a repeat repeats.
  let [size, last] = [0, 0];
  for (const { 0: text, 1: least, 2: most } of pattern.matchAll(TOKEN)) {
    const outer = text === ')' ? enclosing.pop() : undefined;
    if (text === '(') {
      enclosing.push(size);
      [size, last] = [0, 0];
    } else if (outer !== undefined) {
      last = size + 3;
      size = outer + last;
    } else if (least) {
      const repeated = (last + 1) * (Number(most || least) + 1) + text.length;
      if (!Number.isFinite(repeated)) return Number.POSITIVE_INFINITY;
      [size, last] = [size - last + repeated, repeated];
    } else if ('*+?'.includes(text)) {
      [size, last] = [size + 2, last + 2];
    } else if (!INERT.test(text)) {
      last = text.startsWith('\\Q') ? text.length : text === '|' ? 2 : 1;
      size += last;
    }
  }
  return enclosing.reduce((sum, outer) => sum + outer, size + 3);
}

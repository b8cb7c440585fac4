// JavaScript's own searches can take the text's length times the part's, and not even a thread's end interrupts them.
import { exert } from '../limits/effort.ts';

/** Where the part begins in the text, from `from` on, overlaps included. It is Knuth, Morris and Pratt's search. */
export function* placesOf(part: string, text: string, from = 0): Generator<number, undefined> {
  if (part.length > text.length) return;
  exert(text.length / 10);
  // For each start of the part, the longest shorter start that it also ends with.
  const fallbacks = new Uint32Array(part.length + 1);
  const extend = (matched: number, unit: number): number => {
    while (matched > 0 && part.charCodeAt(matched) !== unit) matched = fallbacks[matched] ?? 0;
    return part.charCodeAt(matched) === unit ? matched + 1 : 0;
  };
  for (let end = 1; end < part.length; end++) fallbacks[end + 1] = extend(fallbacks[end] ?? 0, part.charCodeAt(end));
  for (let end = from, matched = 0; end <= text.length; matched = extend(matched, text.charCodeAt(end++))) {
    if (matched === part.length) yield end - matched;
  }
}

export function cutAt(separator: string, text: string): string[] {
  const parts: string[] = [];
  let start = 0;
  for (const place of placesOf(separator, text)) {
    if (place < start) continue;
    parts.push(text.slice(start, place));
    start = place + separator.length;
  }
  parts.push(text.slice(start));
  return parts;
}

import { badRequest, messageOf, parseJson } from '@coracle/api';
import { formatPath } from './json-value.ts';
import { checkLimits } from './limits.ts';

export interface Parsed {
  value: unknown;
  /** The paths of keys that were given more than once. The last one counts. */
  duplicates: string[];
}

export function parseJsonText(text: string): Parsed {
  let value: unknown;
  try {
    value = parseJson(text);
  } catch (error) {
    throw badRequest(`the body is not valid JSON: ${messageOf(error)}`);
  }
  const { keys } = checkLimits(value);
  return { value, duplicates: countKeys(text) > keys ? findDuplicates(text) : [] };
}

/** The index of the quote that closes the string opened at `start`. The text must be valid JSON. */
function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); ; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text[end - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return end;
  }
}

/** The parser silently keeps one of two equal keys. Counting them is a cheap way to learn that it did. */
function countKeys(text: string): number {
  let keys = 0;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') index = endOfString(text, index);
    else if (character === ':') keys++;
  }
  return keys;
}

export const maxReported = 100;

function findDuplicates(text: string): string[] {
  const duplicates: string[] = [];
  const open: { step: string | number; seen?: Set<string> }[] = [];
  let lastString = '';
  for (let index = 0; index < text.length && duplicates.length < maxReported; index++) {
    const character = text[index];
    const inner = open.at(-1);
    if (character === '"') {
      lastString = text.slice(index, endOfString(text, index) + 1);
      index += lastString.length - 1;
    } else if (character === '{' || character === '[') open.push({ step: 0 });
    else if (character === '}' || character === ']') open.pop();
    else if (character === ',' && typeof inner?.step === 'number') inner.step++;
    else if (character === ':' && inner) {
      const key: string = JSON.parse(lastString);
      inner.step = key;
      inner.seen ??= new Set();
      if (inner.seen.has(key)) duplicates.push(formatPath(open.map(({ step }) => step)));
      inner.seen.add(key);
    }
  }
  return [...new Set(duplicates)];
}

import { badRequest, endOfString, messageOf, parseJson } from '@coracle/api';
import { formatPath } from './json-value.ts';
import { checkLimits, maxDepth, maxValues, tooDeep, tooManyValues } from './limits.ts';

export interface Parsed {
  value: unknown;
  /** The paths of keys that were given more than once. The last one counts. */
  duplicates: string[];
}

export function parseJsonText(text: string): Parsed {
  const writtenKeys = survey(text);
  let value: unknown;
  try {
    value = parseJson(text);
  } catch (error) {
    throw badRequest(`the body is not valid JSON: ${messageOf(error)}`);
  }
  const { keys } = checkLimits(value);
  return { value, duplicates: writtenKeys > keys ? findDuplicates(text) : [] };
}

/**
 * Refuses a text that holds too much before the parser makes anything of it, and returns how many keys it has. The
 * parser silently keeps one of two equal keys, and counting them is a cheap way to learn that it did.
 */
function survey(text: string): number {
  let [keys, commas, depth, collections] = [0, 0, 0, 0];
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') index = endOfString(text, index);
    else if (character === ':') keys++;
    else if (character === ',') commas++;
    else if (character === '}' || character === ']') depth--;
    else if (character === '{' || character === '[') {
      collections++;
      if (++depth > maxDepth) throw tooDeep();
    }
  }
  if (Math.max(commas, collections) > maxValues) throw tooManyValues();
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

import { badRequest, messageOf, nextPunctuation } from '@coracle/api';
import { formatPath } from '../shape/json-value.ts';
import {
  MAX_DEPTH,
  MAX_KEYS,
  MAX_REPORTED,
  MAX_VALUES,
  Tally,
  tooDeep,
  tooManyKeys,
  tooManyValues,
} from '../shape/limits.ts';
import { atOnce, isDue, type Steps } from '../shape/steps.ts';
import { unknownField } from './field-validation.ts';
import { parseInPieces } from './json-pieces.ts';

export interface Parsed {
  value: unknown;
  /** A sentence on each key that was given more than once. The last one counts. */
  duplicates: string[];
}

export function parseJsonText(text: string): Parsed {
  return atOnce(readJson(text));
}

export function* readJson(text: string): Steps<Parsed> {
  const writtenKeys = yield* survey(text);
  let value: unknown;
  try {
    value = yield* parseInPieces(text);
  } catch (error) {
    throw badRequest(`the body is not valid JSON: ${messageOf(error)}`);
  }
  yield;
  const tally = new Tally();
  yield* tally.addInSteps(value);
  return { value, duplicates: writtenKeys > tally.keys ? yield* findFaultyFields(text) : [] };
}

/**
 * Refuses a text that holds too much before anything is made of it. It returns how many keys
 * the text has: the parser silently keeps one of two equal keys, and counting is a cheap way to learn that it did.
 */
function* survey(text: string): Steps<number> {
  const keysAround: number[] = [];
  let [keys, keysHere, values, collections] = [0, 0, 0, 0];
  for (let at = nextPunctuation(text, 0); at >= 0; at = nextPunctuation(text, at + 1)) {
    if (isDue()) yield;
    const character = text[at];
    if (character === ',') values++;
    else if (character === ':') {
      keys++;
      if (++keysHere > MAX_KEYS) throw tooManyKeys();
    } else if (character === '{' || character === '[') {
      if (keysAround.push(keysHere) > MAX_DEPTH) throw tooDeep();
      keysHere = 0;
      collections++;
    } else keysHere = keysAround.pop() ?? 0;
  }
  if (Math.max(values, collections) > MAX_VALUES) throw tooManyValues();
  return keys;
}

/** A sentence on each duplicate field, and on those of these paths, in the order of the text, as Kubernetes gives them. */
export function* findFaultyFields(text: string, unknownPaths: readonly string[] = []): Steps<string[]> {
  const faults = new Set<string>();
  const unknown = new Set(unknownPaths);
  let duplicates = 0;
  const open: { step: string | number; seen?: Set<string> }[] = [];
  let from = 0;
  for (let at = nextPunctuation(text, 0); at >= 0 && duplicates < MAX_REPORTED; at = nextPunctuation(text, from)) {
    const character = text[at];
    const inner = open.at(-1);
    if (character === '{' || character === '[') open.push({ step: 0 });
    else if (character === '}' || character === ']') open.pop();
    else if (character === ',' && typeof inner?.step === 'number') inner.step++;
    else if (character === ':' && inner) {
      const key: string = JSON.parse(text.slice(from, at));
      inner.step = key;
      inner.seen ??= new Set();
      const isRepeated = inner.seen.has(key);
      if (isRepeated || unknown.size > 0) {
        const path = formatPath(open.map(({ step }) => step));
        if (isRepeated) duplicates++;
        if (unknown.delete(path)) faults.add(unknownField(path));
        if (isRepeated) faults.add(`duplicate field ${JSON.stringify(path)}`);
      }
      inner.seen.add(key);
    }
    from = at + 1;
    if (isDue(open.length)) yield;
  }
  return [...faults, ...[...unknown].map(unknownField)];
}

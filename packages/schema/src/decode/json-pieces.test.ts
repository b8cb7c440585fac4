import { parseJson, stringifyJson } from '@coracle/api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { atOnce } from '../shape/steps.ts';
import { parseInPieces } from './json-pieces.ts';

function outcome(parse: () => unknown): string {
  try {
    return stringifyJson(parse());
  } catch (error) {
    return error.name;
  }
}

test('a text that is read in pieces gives what it gives whole, whether or not it is damaged', () => {
  const sample = ' {"a":[1,{"b":"],\\"","__proto__":[[ ],{}]},9007199254740993], "c":{"d":[[0,1],[2]]},"a":[[3,4]]} ';
  const texts = fc.oneof(fc.constant(sample), fc.json({ maxDepth: 3 }));
  const edit = fc.tuple(fc.nat(), fc.nat(1), fc.constantFrom('', '[1,2,3]', ...',:[]{}"1- \u00a0'));
  const edits = fc.array(edit, { maxLength: 2 });
  const property = fc.property(texts, edits, fc.integer({ min: 1, max: 12 }), (original, changes, pieceLength) => {
    const text = changes.reduce((before, [place, removed, inserted]) => {
      const at = place % (before.length + 1);
      return before.slice(0, at) + inserted + before.slice(at + removed);
    }, original);
    expect(outcome(() => atOnce(parseInPieces(text, pieceLength)))).toBe(outcome(() => parseJson(text)));
  });
  fc.assert(property, { seed: 1134, numRuns: 5000 });
});

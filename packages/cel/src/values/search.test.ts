import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cutAt, placesOf } from './search.ts';

const word = (minLength: number, maxLength: number) =>
  fc.string({ unit: fc.constantFrom('a', 'b'), minLength, maxLength, size: 'max' });

test('a search finds what JavaScript finds', () => {
  const agrees = fc.property(word(0, 40), word(1, 5), fc.nat(10), (text, part, from) => {
    const places = [...text].flatMap((_, place) => (place >= from && text.startsWith(part, place) ? place : []));
    expect([...placesOf(part, text, from)]).toEqual(places);
    expect(cutAt(part, text)).toEqual(text.split(part));
  });
  fc.assert(agrees, { numRuns: 2000 });
});

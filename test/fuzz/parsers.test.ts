import { ApiError } from '@coracle/api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fuzzing, mutationsOf } from './mutations.ts';
import { otherParsers, type Parser, requestParsers } from './parsers.fixture.ts';

async function fuzz({ samples, parse }: Parser, isRefusal: (error: unknown) => boolean): Promise<void> {
  for (const sample of samples) await parse(sample);
  const property = fc.asyncProperty(mutationsOf(samples), async (text) => {
    try {
      await parse(text);
    } catch (error) {
      if (!isRefusal(error)) throw error;
    }
  });
  await fc.assert(property, fuzzing(500));
  expect(Object.keys(Object.prototype)).toEqual([]);
}

test.each(Object.entries(requestParsers))('%s, however damaged, is read or refused with a 4xx', (_, parser) =>
  fuzz(parser, (error) => error instanceof ApiError && error.code < 500),
);

/** What the engine says when code trips over its input, where the code should have said what is wrong. */
const stumble =
  /Cannot (read|convert|destructure|use)|is not (a function|iterable)|call stack|Invalid (array|string|time)/;

test.each(Object.entries(otherParsers))('%s, however damaged, is read or refused with a reason', (_, parser) =>
  fuzz(parser, (error) => error instanceof Error && !stumble.test(error.message)),
);

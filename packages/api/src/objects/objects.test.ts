import { expect, test } from 'vitest';
import { hasReached } from './objects.ts';

test.for([
  ['10', '9', true],
  ['10', '10', true],
  ['9', '10', false],
  ['9007199254740992', '9007199254740993', false],
  [undefined, '1', false],
])('whoever has seen version %s has seen %s: %s', ([seen, resourceVersion, expected]) => {
  expect(hasReached(seen, { metadata: { resourceVersion } })).toBe(expected);
});

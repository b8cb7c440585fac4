import { expect, test } from 'vitest';
import { compareVersions } from './catalog.ts';

test('versions are preferred by stability, then by number', () => {
  const preferred = ['v10', 'v2', 'v1', 'v11beta2', 'v10beta3', 'v3beta1', 'v12alpha1', 'v11alpha2', 'foo1', 'foo10'];
  expect(preferred.toReversed().sort(compareVersions)).toEqual(preferred);
});

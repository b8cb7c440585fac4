import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { withFastSpreads } from '../../scripts/fast-spreads.js';

test('the build rewrites only object literals that begin with a spread, and keeps their meaning', () => {
  const script = `const {...a} = {x: 1}; JSON.stringify([{...a}, {y: 2, ...a}, {...{...a, z: 3}, x: 4}, "{...a, b}"])`;
  const rewritten = withFastSpreads(script);
  expect(rewritten).toBe(script.replace('{...{...a, z', '{...null,...{...null,...a, z'));
  expect(runInNewContext(rewritten)).toBe(runInNewContext(script));
});

import { expect, test } from 'vitest';
import { toJUnit } from './junit.ts';

test("an operator's output stays text", () => {
  const output = ['</failure> & \x1b[31m'];
  const failure = { type: 'hangs' as const, step: '1', reason: '"x"', differences: [], trace: [], output, replay: '' };
  const run = { fault: 'f', description: 'a', outcome: 'failed' as const, seconds: 1, failure };
  const xml = toJUnit({ verdict: 'failed', summary: '', seconds: 1, runs: [run] });
  expect(xml).toContain('message="&#34;x&#34;"');
  expect(xml).toContain('&#60;/failure&#62; &#38; \ufffd[31m');
});

test('a test with no answer has an error, and what did not run is skipped', () => {
  const run = { fault: 'f', description: 'a', outcome: 'not run' as const, seconds: 0 };
  const xml = toJUnit({ verdict: 'no answer', summary: 'spent', seconds: 1, runs: [run] });
  expect(xml).toContain('tests="2" failures="0" errors="1" skipped="1"');
});

import { expect, test } from 'vitest';
import { attempt, requireOrSkip } from '../support/index.ts';
import { faultNames } from './inject/faults.ts';

test('a cluster of three replicas passes every check under every kind of fault', {
  timeout: 600_000,
}, async (context) => {
  requireOrSkip(context, 'etcd', 'nodes');
  const { stdout, stderr } = await attempt(process.execPath, ['--import=tsx', 'test/faults/main.ts', '--short']);
  expect(stdout + stderr).toContain(`seed 1 passed\n  ${faultNames.length} faults,`);
});

import { expect, test } from 'vitest';
import { requireOrSkip } from '../support/index.ts';
import { faultNames } from './inject/faults.ts';
import { coverageOf, describeResult } from './report.ts';
import { runSeed, shortRun } from './run.ts';

test('a cluster of three replicas passes every check under every kind of fault', {
  timeout: 600_000,
}, async (context) => {
  requireOrSkip(context, 'etcd', 'nodes');
  const result = await runSeed(1, shortRun);
  expect(result.violations, describeResult(1, result)).toEqual([]);
  expect(coverageOf(result.history).faults).toBe(faultNames.length);
});

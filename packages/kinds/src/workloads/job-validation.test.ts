import type { JobSpec } from '@coracle/api';
import { expect, test } from 'vitest';
import { faultsOf } from '../validation/field.ts';
import { checkJobSpec } from './job-validation.ts';

const indexed = (succeededIndexes: string, completions = 90_000): JobSpec => ({
  completionMode: 'Indexed',
  completions,
  successPolicy: { rules: [{ succeededIndexes }] },
  template: { metadata: {}, spec: { restartPolicy: 'Never', containers: [] } },
});

const reasons = (spec: JobSpec, old?: JobSpec) =>
  faultsOf(spec, (root) => checkJobSpec(root, old)).map(({ reason }) => reason);

test('a success policy that is too long is refused, but does not keep a stored Job from being updated', () => {
  const spec = indexed(Array.from({ length: 20_000 }, (_, index) => index * 2).join());
  expect(reasons(spec)).toEqual(['FieldValueTooLong']);
  expect(reasons(spec, spec)).toEqual([]);
});

test('a Job cannot shrink below the indexes of its success policy', () => {
  expect(reasons(indexed('7', 5), indexed('7', 10))).toEqual(['FieldValueInvalid']);
});

import { ApiError } from '@coracle/api';
import { schemaTable } from '@coracle/api/schema';
import fc from 'fast-check';
import { expect } from 'vitest';
import { valuesOf } from '../../packages/schema/src/shape/arbitrary.fixture.ts';
import { shapeNamed } from '../../packages/schema/src/shape/shape.ts';
import { clusterTest } from '../support/index.ts';
import { fuzzing } from './mutations.ts';

const test = clusterTest({ without: ['controller-manager', 'scheduler'] });

// A definition's schema contains itself, which the generator cannot follow.
const creatable = schemaTable.resources.filter(
  ({ name, verbs, kind }) => !name.includes('/') && verbs.includes('create') && kind !== 'CustomResourceDefinition',
);

test('defaults, admission and validation take any object of any kind without a 500', async ({ client, namespace }) => {
  const failures = new Set<string>();
  for (const { group, version, name, namespaced, type = '' } of creatable) {
    const place = `${group ? `/apis/${group}` : '/api'}/${version}${namespaced ? `/namespaces/${namespace}` : ''}`;
    for (const object of fc.sample(valuesOf(shapeNamed(type)), fuzzing(20))) {
      const body = { ...object, apiVersion: undefined, kind: undefined, metadata: { name: 'a' } };
      await client.request('POST', `${place}/${name}?dryRun=All`, { body }).catch((error) => {
        if (!(error instanceof ApiError && error.code < 500)) failures.add(`${name}: ${error.message}`);
      });
    }
  }
  expect([...failures]).toEqual([]);
});

import { type DeleteOptions, type KubeObject, type ObjectMeta, Pods } from '@coracle/api';
import { expect, test } from 'vitest';
import type { Kind } from '../../../../kinds/src/kind/kind.ts';
import { isReadyToGo, markForDeletion } from './deletion.ts';

const plain: Kind = { resource: Pods };
const graceful: Kind = { resource: Pods, deletion: { gracePeriod: (_, requested) => requested ?? 30 } };

/** Each DELETE comes a second after the one before. */
function afterDeletes(kind: Kind, given: ObjectMeta, ...deletes: DeleteOptions[]) {
  const metadata = { name: 'a', uid: 'u', resourceVersion: '1', creationTimestamp: '', ...given };
  const object: KubeObject = { apiVersion: 'v1', kind: 'Pod', metadata };
  for (const [index, options] of deletes.entries()) markForDeletion(kind, object, options, index * 1000);
  return { ...object.metadata, isGone: isReadyToGo(kind, object) };
}

test('an object without grace or finalizers goes at once, whatever grace is asked for', () => {
  expect(afterDeletes(plain, {}, { gracePeriodSeconds: 60 }).isGone).toBe(true);
});

test('a later delete shortens the grace from when it began, and never lengthens it', () => {
  expect(
    afterDeletes(graceful, { generation: 1 }, {}, { gracePeriodSeconds: 10 }, { gracePeriodSeconds: 20 }),
  ).toMatchObject({
    deletionTimestamp: '1970-01-01T00:00:10Z',
    deletionGracePeriodSeconds: 10,
    generation: 2,
    isGone: false,
  });
  expect(afterDeletes(graceful, {}, {}, { gracePeriodSeconds: 0 }).isGone).toBe(true);
});

test('an absurd grace still gives a timestamp', () => {
  expect(afterDeletes(graceful, {}, { gracePeriodSeconds: 2n ** 62n }).deletionTimestamp).toMatch(/^2069-/);
});

test.each<[DeleteOptions, string[], string[]]>([
  [{ propagationPolicy: 'Foreground' }, [], ['foregroundDeletion']],
  [{ propagationPolicy: 'Orphan' }, ['foregroundDeletion', 'a/b'], ['a/b', 'orphan']],
  [{ propagationPolicy: 'Background' }, ['orphan'], []],
  [{ orphanDependents: true }, [], ['orphan']],
  [{}, ['orphan'], ['orphan']],
])('%j turns the finalizers %j into %j', (options, finalizers, expected) => {
  expect(afterDeletes(plain, { finalizers }, options)).toMatchObject({
    finalizers: expected,
    isGone: expected.length === 0,
  });
});

import type { KubeObject } from '@coracle/api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Encryption } from '../format/encryption.ts';
import { BATCH_KEY, encodeObject, encodeValue, etcdKeyOf } from '../format/format.ts';
import { Cache, type KeyValue } from './cache.ts';

const origin = { time: 1, writer: 'ada', cause: '' };
const keyOf = (path: string) => etcdKeyOf('pods', path);

function put(path: string, revision: number, slot: number): KeyValue {
  const payload = Buffer.from(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"${path}"}}`);
  return { key: keyOf(path), revision, value: encodeValue({ slot, origin, payload }) };
}

const remove = (path: string, revision: number): KeyValue => ({ key: keyOf(path), revision, value: undefined });

async function* pagesOf(...values: KeyValue[]) {
  yield values;
}

/** Each change becomes a line: `TYPE path revision.slot writer`. */
async function cacheWith(...values: KeyValue[]) {
  const cache = new Cache(new Encryption());
  await cache.load(0, 1, pagesOf(...values));
  const transcript: string[] = [];
  cache.subscribe({
    reloaded: () => transcript.push('reloaded'),
    changed: ({ type, entry: { path, resourceVersion }, origin }) =>
      transcript.push(
        `${type} ${path} ${Math.floor(resourceVersion / 128)}.${resourceVersion % 128} ${origin.writer}`.trim(),
      ),
  });
  return { cache, transcript };
}

test('a delete takes the slot after the event before it, and its writer from the batch', async () => {
  const { cache, transcript } = await cacheWith(put('n/a', 1, 0), put('n/b', 1, 1));
  const deleters = Buffer.from(JSON.stringify({ [keyOf('n/a')]: { ...origin, writer: 'grace' } }));
  cache.apply(2, [
    remove('n/a', 2),
    put('n/c', 2, 5),
    remove('n/b', 2),
    { key: BATCH_KEY, revision: 2, value: deleters },
  ]);
  expect(transcript).toEqual(['DELETED n/a 2.0 grace', 'ADDED n/c 2.5 ada', 'DELETED n/b 2.6']);
  expect(cache.resourceVersion).toBe(2 * 128 + 127);
});

test('a reload arrives as the changes that it amounts to, and forgets the history', async () => {
  const { cache, transcript } = await cacheWith(put('n/gone', 1, 0), put('n/kept', 1, 1), put('n/newer', 1, 2));
  const before = cache.resourceVersion;
  await cache.load(0, 9, pagesOf(put('n/kept', 1, 1), put('n/newer', 8, 0)));
  expect(transcript).toEqual(['reloaded', 'MODIFIED n/newer 8.0', 'DELETED n/gone 9.127']);
  expect(cache.collection('pods').history.after(before)).toBeUndefined();
});

test('a namespace does not take in those whose names begin like it', async () => {
  const { cache } = await cacheWith(put('a-b/x', 1, 0), put('a/x', 1, 1), put('a0/x', 1, 2), put('ab/x', 1, 3));
  expect(
    cache
      .collection('pods')
      .list({ namespace: 'a' })
      .map(({ path }) => path),
  ).toEqual(['a/x']);
});

test('the history forgets its oldest changes first', async () => {
  const { cache } = await cacheWith();
  for (let revision = 2; revision < 20_012; revision++) cache.apply(revision, [put('n/a', revision, 0)]);
  const { history } = cache.collection('pods');
  expect(history.after(10 * 128)).toBeUndefined();
  expect(history.after(11 * 128)).toHaveLength(20_000);
});

test('a list at an earlier version is the list that was made then', async () => {
  const step = fc.record({ path: fc.constantFrom('m/a', 'n/a', 'n/b', 'n/c'), isDelete: fc.boolean() });
  const property = fc.asyncProperty(fc.array(step, { maxLength: 30 }), async (steps) => {
    const { cache } = await cacheWith();
    const pods = cache.collection('pods');
    const range = { namespace: 'n', after: 'n/a' };
    const lists = steps.map(({ path, isDelete }, index) => {
      cache.apply(index + 2, [isDelete ? remove(path, index + 2) : put(path, index + 2, 0)]);
      return { version: cache.resourceVersion, all: pods.list(), page: pods.list(range) };
    });
    for (const { version, all, page } of lists) {
      expect([pods.listAt(version, {}), pods.listAt(version, range)]).toEqual([all, page]);
    }
  });
  await fc.assert(property, { seed: 1 });
});

test('the object of a pending write stands in for its own bytes only, and only until it is acknowledged', async () => {
  const { cache } = await cacheWith();
  const objectOf = (name: string) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name } }) as KubeObject;
  const [winner, loser] = [objectOf('n/a'), objectOf('another')];
  const forgetPending = cache.notePending(keyOf('n/a'), encodeObject(winner), winner);
  cache.notePending(keyOf('n/b'), encodeObject(loser), loser);
  cache.apply(2, [put('n/a', 2, 0), put('n/b', 2, 1)]);
  const peek = (path: string) => cache.collection('pods').get(path)?.peek();
  expect(peek('n/a')).toBe(winner);
  expect(peek('n/b')?.metadata.name).toBe('n/b');
  forgetPending();
  expect(peek('n/a')).not.toBe(winner);
});

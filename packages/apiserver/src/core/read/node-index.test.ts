import { expect, test } from 'vitest';
import { Cache, type KeyValue } from '../storage/cache/cache.ts';
import { Encryption } from '../storage/format/encryption.ts';
import { encodeValue, etcdKeyOf } from '../storage/format/format.ts';
import { NodeIndex } from './node-index.ts';

/** Without a node, a delete. */
function pod(name: string, revision: number, node?: string): KeyValue {
  const payload = Buffer.from(JSON.stringify({ metadata: { name }, spec: { nodeName: node } }));
  const value = encodeValue({ slot: 0, origin: { time: 0, writer: '', cause: '' }, payload });
  return { key: etcdKeyOf('pods', `n/${name}`), revision, value: node ? value : undefined };
}

async function* pageOf(values: KeyValue[]) {
  yield values;
}

test('the index follows changes made while it is built, later ones, and a reload', async () => {
  const cache = new Cache(new Encryption());
  const crowd = Array.from({ length: 2000 }, (_, index) => pod(`other-${index}`, 1, 'elsewhere'));
  await cache.load(0, 1, pageOf([...crowd, pod('c', 1, 'here'), pod('moved', 1, 'here')]));
  const building = NodeIndex.of(cache, cache.collection('pods'));
  cache.apply(2, [pod('b', 2, 'here')]);
  const index = await building;
  const here = () => index?.entriesOn('here').map(({ name }) => name);
  expect(here()).toEqual(['b', 'c', 'moved']);

  cache.apply(3, [pod('a', 3, 'here'), pod('c', 3), pod('moved', 3, 'elsewhere')]);
  expect(here()).toEqual(['a', 'b']);
  await cache.load(0, 9, pageOf([pod('a', 3, 'here'), pod('d', 9, 'here')]));
  expect(here()).toEqual(['a', 'd']);
});

import { expect, test } from 'vitest';
import { Collection } from './collection.ts';
import { CachedEntry } from './entry.ts';

const origin = { time: 0, writer: '', cause: '' };
const json = Buffer.from('{"metadata":{"name":"any"}}');
const describe = (entries: CachedEntry[] = []) => entries.map((entry) => `${entry.path}@${entry.resourceVersion}`);

test('a large collection lists, counts and looks back as a plain sorted list would', () => {
  const collection = new Collection('pods', 0);
  const model = new Map<string, number>();
  const pathAt = (step: number) => `space-${step % 3}/pod-${(step * 7919) % 5000}`;
  const expected = (keep = (_: string) => true) =>
    [...model.keys()]
      .filter(keep)
      .sort()
      .map((path) => `${path}@${model.get(path)}`);
  let version = 0;
  const put = (path: string) =>
    model.set(path, collection.put(new CachedEntry(path, ++version, json), origin).entry.resourceVersion);
  const remove = (path: string) => expect(Boolean(collection.remove(path, ++version, origin))).toBe(model.delete(path));

  for (let step = 0; step < 4000; step++) put(pathAt(step));
  const after = 'space-0/pod-3';
  const earlier = { version, entries: expected((path) => path > after) };
  for (const path of [...model.keys()].filter((each) => each.startsWith('space-1/'))) remove(path);
  for (let step = 3000; step < 6000; step++) (step % 7 === 0 ? remove : put)(pathAt(step));

  expect(describe(collection.list())).toEqual(expected());
  expect(describe(collection.listAt(earlier.version, { after }))).toEqual(earlier.entries);
  for (const namespace of ['a', 'space-0', 'space-1', 'space-2', 'z']) {
    const inside = expected((path) => path.startsWith(`${namespace}/`));
    expect(describe(collection.list({ namespace }))).toEqual(inside);
    expect(collection.count({ namespace })).toBe(inside.length);
  }
  expect(collection.count({ namespace: 'space-0', after: 'z/z' })).toBe(0);
  expect([...model].every(([path, stored]) => collection.get(path)?.resourceVersion === stored)).toBe(true);

  for (const path of [...model.keys()]) remove(path);
  put('last/one');
  expect(describe(collection.list())).toEqual(expected());
});

test('the pages of a collection that does not change expire with age, and a watch of it still resumes', () => {
  const collection = new Collection('pods', 0);
  collection.put(new CachedEntry('space/a', 1, json), origin);
  collection.put(new CachedEntry('space/b', 2, json), origin);
  const secondPageAt = (version: number) => collection.listAt(version, { after: 'space/a' });
  collection.expireThrough(10);
  expect(secondPageAt(9)).toBeUndefined();
  expect(describe(secondPageAt(10))).toEqual(['space/b@2']);
  expect(collection.history.after(9)).toEqual([]);
});

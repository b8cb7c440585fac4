import { expect, test } from 'vitest';
import { Encryption } from '../format/encryption.ts';
import { encodeObject, encodeValue, etcdKeyOf, withResourceVersion } from '../format/format.ts';
import { Cache } from './cache.ts';
import { leavePages } from './in-place.ts';

const jsonOf = (name: string) => encodeObject({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec: { é: 1 } });

test('a load leaves an object in its page if its header has room for the version, and later moves it out', async () => {
  // Headers of every length around that of the version.
  const names = Array.from({ length: 20 }, (_, index) => 'a'.repeat(index + 1));
  const values = names.map((name) =>
    encodeValue({ slot: 3, origin: { time: 1, writer: name, cause: '' }, payload: jsonOf(name) }),
  );
  const page = Buffer.alloc(Buffer.concat(values).length);
  let end = 0;
  async function* pages() {
    yield values.map((value, index) => {
      end += value.copy(page, end);
      return {
        key: etcdKeyOf('pods', `n/${names[index]}`),
        revision: 7,
        value: page.subarray(end - value.length, end),
      };
    });
  }
  const cache = new Cache(new Encryption());
  await cache.load(0, 7, pages());
  const entries = cache.collection('pods').list();
  const expected = names.map((name) => withResourceVersion(jsonOf(name), 7 * 128 + 3).toString());
  expect(entries.map(({ bytes }) => bytes.toString())).toEqual(expected);
  expect(entries.some(({ needsRewrite }) => needsRewrite)).toBe(false);
  expect(new Set(entries.map(({ bytes }) => bytes.buffer === page.buffer))).toEqual(new Set([false, true]));

  await leavePages([...entries], 0);
  page.fill(0);
  expect(entries.map(({ bytes }) => bytes.toString())).toEqual(expected);
});

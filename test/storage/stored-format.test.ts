import { readdirSync, readFileSync } from 'node:fs';
import { parseJson } from '@coracle/api';
import { expect, onTestFinished } from 'vitest';
import { Etcd } from '../../packages/apiserver/src/core/storage/etcd/etcd.ts';
import { readEncryptionConfig } from '../../packages/apiserver/src/core/storage/format/encryption-config.ts';
import { FORMAT } from '../../packages/apiserver/src/core/storage/format/format.ts';
import { Writer } from '../../packages/apiserver/src/core/storage/writer.ts';
import { etcdTest as test } from './etcd.fixture.ts';

/** What an API server of that format left in etcd. A file is never edited: a new format adds one. */
interface DataSet {
  encryption: object;
  /** Values in base64 where they are not text. */
  keys: Record<string, string | { base64: string }>;
  /** As clients must see them, but for their resourceVersion. */
  objects: Record<string, object>;
  claims: Record<string, string>;
}

const folder = new URL('formats/', import.meta.url);
const files = readdirSync(folder);

test('the current format has a data set', () => {
  expect(files).toContain(`${FORMAT}.json`);
});

test.for(files)('the data set %s opens whole', async (file, { etcd }) => {
  const { encryption, keys, objects, claims } = parseJson(readFileSync(new URL(file, folder), 'utf8')) as DataSet;
  for (const [key, value] of Object.entries(keys)) {
    await etcd.raw.put(key).value(typeof value === 'string' ? value : Buffer.from(value.base64, 'base64'));
  }
  const storage = await etcd.openStorage({ encryption: readEncryptionConfig(encryption) });
  const found = [...storage.cache.collections()].flatMap((collection) =>
    collection.list().map((entry) => {
      const object = entry.decode();
      return [
        `${collection.name}/${entry.path}`,
        { ...object, metadata: { ...object.metadata, resourceVersion: undefined } },
      ];
    }),
  );
  expect(Object.fromEntries(found)).toEqual(objects);
  for (const [claim, holder] of Object.entries(claims)) expect(storage.claimant(claim)).toBe(holder);
});

test('a newer format is refused, and left untouched', async ({ etcd }) => {
  const { header } = await etcd.raw.put('/coracle/format').value(JSON.stringify({ format: FORMAT + 1, base: 0 }));
  await expect(etcd.openStorage({ restore: 'any' })).rejects.toThrow(`etcd holds data in format ${FORMAT + 1}`);
  expect((await etcd.raw.get('/coracle/format').exec()).header.revision).toBe(header.revision);
});

test('a server that has not yet heard of a newer format writes nothing into it', async ({ etcd }) => {
  const put = async (format: number) =>
    Number((await etcd.raw.put('/coracle/format').value(JSON.stringify({ format, base: 0 }))).header.revision);
  const connection = new Etcd({ servers: [etcd.url] });
  onTestFinished(() => connection.close());
  const writer = new Writer(connection, { revision: await put(FORMAT) }, () => {});
  const origin = { time: 0, writer: 'ada', cause: '' };
  const create = (key: string) =>
    writer.write({ operations: [{ key, expected: 0, payload: Buffer.from('x') }], origin });

  expect(await create('before')).toMatchObject({ isCommitted: true });
  const revision = await put(FORMAT + 1);
  expect(await create('after')).toMatchObject({ isCommitted: false, revision });
});

import { expect, test } from 'vitest';
import { takeBatch, transactionOf, type Write } from './batch.ts';
import { BATCH_KEY, decodeValue } from './format/format.ts';

const origin = { time: 1, writer: 'ada', cause: '' };
const put = (keys: string[], bytes = 2): Write => ({
  origin,
  operations: keys.map((key) => ({ key, expected: 0, payload: Buffer.alloc(bytes) })),
});
const keysOf = (writes: Write[]) => writes.map(({ operations }) => operations.map(({ key }) => key).join('+'));

test('the second write of a key waits for the next batch, and others pass it', () => {
  const queue = [put(['a']), put(['b', 'a']), put(['c'])];
  expect(keysOf(takeBatch(queue))).toEqual(['a', 'c']);
  expect(keysOf(takeBatch(queue))).toEqual(['b+a']);
  expect(queue).toEqual([]);
});

test('a batch holds at most 64 operations', () => {
  const queue = Array.from({ length: 40 }, (_, index) => put([`object-${index}`, `claim-${index}`]));
  expect([takeBatch(queue).length, takeBatch(queue).length]).toEqual([32, 8]);
});

test('a write that is larger than a batch goes alone', () => {
  const queue = [put(['a']), put(['large'], 1_000_000), put(['b'])];
  expect([takeBatch(queue), takeBatch(queue), takeBatch(queue)].map(keysOf)).toEqual([['a'], ['large'], ['b']]);
});

test('a put carries its place in the batch, and the last put names who deleted', () => {
  const deletion = { origin, operations: [{ key: 'gone', expected: 7, payload: undefined }] };
  const [, second, last] = transactionOf([deletion, put(['a'])], 9).success ?? [];
  const value = second?.request_txn?.success?.[0]?.request_put?.value ?? Buffer.alloc(0);
  expect(decodeValue('a', value)).toMatchObject({ slot: 1, origin });
  expect(String(last?.request_put?.key)).toBe(BATCH_KEY);
  expect(JSON.parse(String(last?.request_put?.value))).toEqual({ gone: origin });
});

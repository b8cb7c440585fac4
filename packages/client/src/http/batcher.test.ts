import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { BATCH_PATH, MAX_BATCH_BYTES } from '@coracle/api';
import { expect, test } from 'vitest';
import { Batcher } from './batcher.ts';

/** The test writes the answer to each batch. Any other request is answered with its path. */
function batcherWithServer() {
  const sent = [];
  const batcher = new Batcher(async (request) => {
    const stream = request.path === BATCH_PATH ? new PassThrough() : undefined;
    sent.push({ ...request, stream });
    return { statusCode: 200, headers: {}, text: request.path, stream };
  });
  const write = (path, rest = {}) => batcher.request({ method: 'POST', path, headers: {}, timeoutMs: 1, ...rest });
  return { sent, write };
}

const result = (index, status, body = '') => `${JSON.stringify({ index, status })}\t${body}\n`;
const linesOf = ({ body }) => body.split('\n').length - 1;

test('a lone write, a read, a Lease, a large write and those of different senders go as they are', async () => {
  const { write } = batcherWithServer();
  const requests = [
    ['/lone'],
    ['/read', { method: 'GET' }],
    ['/apis/coordination.k8s.io/v1/leases'],
    ['/large', { body: 'x'.repeat(MAX_BATCH_BYTES / 2) }],
    ['/other-user', { headers: { authorization: 'Bearer b' } }],
    ['/other-timeout', { timeoutMs: 2 }],
  ];
  const answers = await Promise.all(requests.map((request) => write(...request)));
  expect(answers.map(({ text }) => text)).toEqual(requests.map(([path]) => path));
});

test('a batch is bounded in writes and in bytes', async () => {
  const { sent, write } = batcherWithServer();
  for (let count = 0; count < 70; count++) void write('/small');
  await nextTurn();
  for (let count = 0; count < 8; count++) void write('/wide', { body: 'ü'.repeat(5000) });
  await nextTurn();
  expect(sent.map(linesOf)).toEqual([64, 6, 6, 2]);
});

test('when the answer breaks off, only the unanswered writes fail, and none is sent again', async () => {
  const { sent, write } = batcherWithServer();
  const writes = Promise.allSettled(['/a', '/b', '/c'].map((path) => write(path)));
  await nextTurn();
  sent[0].stream.end(result(2, 421) + result(1, 201, '{}'));
  expect(await writes).toMatchObject([
    { reason: { message: 'it hung up' } },
    { value: { statusCode: 201, text: '{}' } },
    { value: { text: '/c' } },
  ]);
  expect(sent.map(({ path }) => path)).toEqual([BATCH_PATH, '/c']);
});

test('a write that is called off is not sent, and a batch is given up with the last of its writes', async () => {
  const { sent, write } = batcherWithServer();
  const stops = [new AbortController(), new AbortController(), new AbortController()];
  const writes = Promise.allSettled(stops.map(({ signal }) => write('/a', { signal })));
  stops[0].abort('first');
  await nextTurn();
  expect(sent.map(linesOf)).toEqual([2]);
  stops[1].abort('second');
  expect(sent[0].signal.aborted).toBe(false);
  stops[2].abort('third');
  expect(sent[0].signal.aborted).toBe(true);
  expect((await writes).map(({ reason }) => reason)).toEqual(['first', 'second', 'third']);
});

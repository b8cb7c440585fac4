import { Leases, Pods } from '@coracle/api';
import { expect, test } from 'vitest';
import { environmentFor, listOf, scriptedServer, stored } from '../scripted-server.fixture.ts';

const pod = { name: 'a', namespace: 'n' };
/** A slow start may also have asked a server whether it is ready. */
const writesTo = ({ requests }) => requests.filter(({ method }) => method === 'POST').length;

test('a write goes to the next server when the first refuses the connection', async () => {
  const live = await scriptedServer(({ send }) => send(stored('a', '1')));
  const { client } = environmentFor('http://127.0.0.1:1', live.url);
  await client.create(Pods, { metadata: pod });
  expect(writesTo(live)).toBe(1);
});

test('a write that went unanswered is never sent again, but a read is', async () => {
  const broken = await scriptedServer(({ cut }) => cut());
  const live = await scriptedServer(({ send }) => send(stored('a', '1')));
  await expect(environmentFor(broken.url, live.url).client.create(Pods, { metadata: pod })).rejects.toMatchObject({
    sent: true,
  });
  expect([writesTo(broken), writesTo(live)]).toEqual([1, 0]);
  expect(await environmentFor(broken.url, live.url).client.get(Pods, pod)).toMatchObject({ metadata: pod });
});

test('a server that hangs is left, without waiting for the timeout or repeating a write', async () => {
  const frozen = await scriptedServer(() => {});
  const live = await scriptedServer(({ send }) => send(stored('a', '1')));
  const { client } = environmentFor(frozen.url, live.url);
  const read = client.get(Pods, pod);
  await expect(client.create(Pods, { metadata: pod })).rejects.toMatchObject({
    sent: true,
    message: expect.stringContaining('hangs'),
  });
  expect(await read).toMatchObject({ metadata: pod });
  expect(live.requests.filter(({ method }) => method === 'POST')).toEqual([]);
});

test.for([
  ['hangs', () => {}],
  ['has lost etcd', (send) => send({}, 500)],
])('a client that only watches leaves a server that %s', async ([, answerProbe]) => {
  const failing = await scriptedServer(({ query, send, emit }) => {
    if (query.watch) emit('BOOKMARK', stored('', '1'));
    else if (query.limit) send(listOf('1'));
    else answerProbe(send);
  });
  const live = await scriptedServer(({ query, send, emit }) =>
    query.watch ? emit('ADDED', stored('a', '2')) : send({}),
  );
  const pods = environmentFor(failing.url, live.url).informers.of(Pods);
  await expect.poll(() => pods.size, { timeout: 20_000 }).toBe(1);
});

test('a server that is busy, but answers other requests, is not taken for one that hangs', async () => {
  let finishWrite = () => {};
  const busy = await scriptedServer(({ method, path, send }) => {
    if (method === 'POST') finishWrite = () => send(stored('a', '1'));
    else if (path !== '/readyz') send(stored('a', '1'));
  });
  const { client } = environmentFor(busy.url, (await scriptedServer(({ send }) => send({}))).url);
  const write = client.create(Pods, { metadata: pod });
  const doubts = async () => {
    await client.get(Pods, pod);
    return busy.requests.filter(({ path }) => path === '/readyz').length;
  };
  await Promise.race([write, expect.poll(doubts, { timeout: 20_000 }).toBeGreaterThan(1)]);
  finishWrite();
  expect(await write).toMatchObject({ metadata: pod });
});

test('a server that has lost etcd is left for one that is ready', async () => {
  const cutOff = () => scriptedServer(({ send }) => send({}, 503));
  const live = await scriptedServer(({ send }) => send(stored('a', '1')));
  const { client } = environmentFor((await cutOff()).url, (await cutOff()).url, live.url);
  await expect.poll(() => client.get(Pods, pod), { timeout: 20_000 }).toMatchObject({ metadata: pod });
});

test('a throttled request waits as told and tries again', async () => {
  const server = await scriptedServer(({ send }) =>
    server.requests.length === 1 ? send({}, 429, { 'retry-after': '0.01' }) : send(stored('a', '1')),
  );
  await environmentFor(server.url).client.create(Pods, { metadata: pod });
  expect(server.requests).toHaveLength(2);
});

test('a name stays one segment of the path, and an empty one never means the collection', async () => {
  const server = await scriptedServer(({ send }) => send({}));
  const { client } = environmentFor(server.url);
  await client.get(Pods, { namespace: 'n', name: '../secrets/x?y' });
  await expect(client.delete(Pods, { namespace: 'n', name: '' })).rejects.toThrow('is not a name');
  expect(server.requests.map((each) => each.path)).toEqual(['/api/v1/namespaces/n/pods/..%2Fsecrets%2Fx%3Fy']);
});

test('requests beyond the limit wait their turn, whether those before them succeed, are refused or are cut', async () => {
  const answers = [({ send }) => send({}), ({ send }) => send({}, 403), ({ cut }) => cut()];
  const server = await scriptedServer((call) => answers[server.requests.length % 3](call));
  const { client } = environmentFor(server.url);
  const outcomes = await Promise.allSettled(Array.from({ length: 150 }, () => client.create(Pods, { metadata: pod })));
  expect(outcomes.filter(({ status }) => status === 'fulfilled')).toHaveLength(50);
});

test('a Lease is renewed while every seat is held by a write that hangs', async () => {
  const server = await scriptedServer(({ path, send }) => path.includes('/leases/') && send(stored('a', '2')));
  const { client } = environmentFor(server.url);
  void Promise.allSettled(Array.from({ length: 100 }, () => client.create(Pods, { metadata: pod })));
  expect(await client.update(Leases, { metadata: pod })).toMatchObject({ metadata: { resourceVersion: '2' } });
});

test.for([
  ['falls silent', ({ open }) => open(), 200],
  ['is cut', ({ open, cut }) => setImmediate(cut, open()), 60_000],
])('a watch that %s after it has begun fails as any request without an answer does', async ([, handle, timeoutMs]) => {
  const { url } = await scriptedServer(handle);
  const watch = environmentFor(url).client.watch(Pods, { timeoutMs });
  await expect(watch.next()).rejects.toMatchObject({ name: 'ConnectionError', message: expect.stringContaining(url) });
});

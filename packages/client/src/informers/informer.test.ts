import { Pods } from '@coracle/api';
import { expect, onTestFinished, test, vi } from 'vitest';
import { environmentFor, listOf, scriptedServer, stored } from '../scripted-server.fixture.ts';

const patiently = { timeout: 10_000 };

async function follow(handle) {
  const server = await scriptedServer(handle);
  const informer = environmentFor(server.url).informers.of(Pods);
  const changes = [];
  informer.subscribe(({ type, object }) => changes.push(`${type} ${object.metadata.uid}`));
  return { informer, changes, requests: server.requests };
}

test('a broken watch resumes from the last event or bookmark, without listing again', async () => {
  const { requests, changes } = await follow(({ query, send, emit, end }) => {
    if (!query.watch) return send(listOf('5'));
    if (query.resourceVersion !== '5') return;
    emit('ADDED', stored('a', '6'));
    emit('BOOKMARK', { metadata: { resourceVersion: '9' } });
    end();
  });
  await expect.poll(() => requests.map(({ query }) => query.resourceVersion), patiently).toEqual([undefined, '5', '9']);
  expect(changes).toEqual(['added a']);
});

test.for([410, 500])('after a %i it lists again and reports exactly what changed meanwhile', async (code) => {
  const lists = [
    listOf('5', stored('same', '1'), stored('gone', '2'), stored('edited', '3'), stored('reborn', '4', 'old')),
    listOf('9', stored('same', '1'), stored('edited', '7'), stored('reborn', '8', 'new')),
  ];
  const { informer, changes } = await follow(({ query, send, emit }) => {
    if (!query.watch) send(lists.shift());
    else if (query.resourceVersion === '5') emit('ERROR', { kind: 'Status', code });
  });
  await expect
    .poll(() => changes.slice(4), patiently)
    .toEqual(['deleted gone', 'modified edited', 'deleted old', 'added new']);
  expect(
    informer
      .inNamespace('n')
      .map((pod) => pod.metadata.uid)
      .sort(),
  ).toEqual(['edited', 'new', 'same']);
});

test('a list whose continuation expires is taken again in one piece', async () => {
  const { informer } = await follow(({ query, send }) => {
    if (query.watch) return;
    if (query.continue) return send({ kind: 'Status', code: 410 }, 410);
    send(query.limit ? { metadata: { continue: 'more' }, items: [stored('a', '1')] } : listOf('5', stored('b', '2')));
  });
  await informer.synced;
  expect(informer.list().map((pod) => pod.metadata.name)).toEqual(['b']);
});

test('an error is over once a watch is accepted, even if nothing happens afterwards', async () => {
  let isDown = true;
  const { informer } = await follow(({ query, send, open }) => {
    if (!query.watch) send(listOf('5'));
    else if (isDown) send({ kind: 'Status', code: 503 }, 503);
    else open();
  });
  await expect.poll(() => informer.lastError, patiently).toMatchObject({ code: 503 });
  isDown = false;
  await expect.poll(() => informer.lastError, patiently).toBeUndefined();
});

test('a slow list that began before a write is not taken to reflect it', async () => {
  const lists = [];
  const { informer } = await follow(({ query, send, emit }) => {
    if (!query.watch) lists.push(send);
    else if (query.resourceVersion === '5') emit('ADDED', stored('a', '6'));
  });
  await expect.poll(() => lists.length, patiently).toBe(1);

  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'] });
  const heldAfterwards = informer.reflects(stored('a', '6')).then(() => informer.size);
  vi.advanceTimersByTime(11_000);
  vi.useRealTimers();

  lists[0](listOf('5'));
  expect(await heldAfterwards).toBe(1);
});

test('it may lag until its watch has lasted for a while, and again once that breaks', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const cuts = [];
  const { informer } = await follow(({ query, send, emit, cut }) => {
    if (!query.watch) send(listOf('5'));
    else if (cuts.push(cut) === 1) emit('ADDED', stored('a', '6'));
  });
  await informer.reflects(stored('a', '6'));
  expect(informer.mayLag).toBe(true);
  vi.advanceTimersByTime(11_000);
  expect(informer.mayLag).toBe(false);
  cuts[0]();
  await expect.poll(() => informer.mayLag, patiently).toBe(true);
});

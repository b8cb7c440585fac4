import { once } from 'node:events';
import { createServer } from 'node:http';
import { Pods } from '@coracle/api';
import { expect, onTestFinished, test, vi } from 'vitest';
import { admissionWebhook } from '../admission-webhook.ts';
import { environmentFor, listOf, scriptedServer, stored } from '../scripted-server.fixture.ts';
import { runController } from './controller.ts';
import { createEnvironment } from './environment.ts';
import { onChange } from './triggers.ts';

const patiently = { timeout: 60_000 };
const onePod = ({ query, send, open }) => (query.watch ? open() : send(listOf('5', stored('a', '1'))));

async function watched(handle = onePod, options = {}) {
  const { client, signal } = environmentFor((await scriptedServer(handle)).url);
  const lines = [];
  const at = (level) => (fields, message) => lines.push({ level, message, ...fields });
  const log = { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
  const environment = createEnvironment(client.with(options), { signal, log });
  return { environment, pods: environment.informers.of(Pods), lines };
}

test.for([
  ['a bug', (pods) => pods.get('n/a').spec.nodeName, /^TypeError.*mistakes\.test\.ts/s],
  ['a delay that is no number', (_, turn) => turn.requeueAfter(Number.NaN), /needs milliseconds.*mistakes\.test\.ts/s],
])('%s in reconcile is logged with its stack', async ([, act, stack]) => {
  const { environment, pods, lines } = await watched();
  void runController(environment, {
    name: 'c',
    triggers: [onChange(pods)],
    reconcile: async (_, turn) => act(pods, turn),
  });
  await expect.poll(() => lines[0], patiently).toMatchObject({ level: 'warn', key: 'n/a' });
  expect(lines[0].err.stack).toMatch(stack);
});

test.for([
  [403, false, 'warn'],
  [404, false, 'warn'],
  [503, false, 'debug'],
  [403, true, 'debug'],
])("an informer's first %i, if quiet is %s, is logged at %s", async ([code, quiet, level]) => {
  const { lines } = await watched(({ send }) => send({ kind: 'Status', code }, code), { quiet });
  await expect.poll(() => lines.slice(0, 2).map((line) => line.level), patiently).toEqual([level, 'debug']);
});

test('a lookup that could not have found anything is logged, once', async () => {
  const { pods, lines } = await watched();
  expect([pods.get('n/a'), pods.list(), pods.inNamespace('n')]).toEqual([undefined, [], []]);
  await pods.synced;
  expect([pods.get('n/b'), pods.get('a'), pods.get({ name: 'a' })]).toEqual([undefined, undefined, undefined]);
  expect(lines.map(({ message }) => message)).toEqual([
    expect.stringContaining('before its first list'),
    expect.stringContaining('without its namespace'),
  ]);
});

test('a key that is returned without a list around it is one key', async () => {
  const { pods } = await watched();
  await pods.synced;
  const keys = [];
  onChange(pods, () => 'n/owner').subscribe((key) => keys.push(key));
  expect(keys).toEqual(['n/owner']);
});

test('a controller that could never do anything is refused', async () => {
  const { environment, pods } = await watched();
  const run = (fields) => runController(environment, { name: 'c', triggers: [], async reconcile() {}, ...fields });
  await expect(run({ concurrency: 0 })).rejects.toThrow('at least 1');
  await expect(run({ triggers: [pods] })).rejects.toThrow('write onChange(informer)');
});

test('a turn that never ends is logged', async () => {
  const { environment, lines } = await watched(() => {});
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const trigger = {
    synced: Promise.resolve(),
    subscribe(wake) {
      wake('n/a');
      return () => {};
    },
  };
  await new Promise((began) =>
    runController(environment, { name: 'c', triggers: [trigger], reconcile: () => new Promise(began) }),
  );
  vi.advanceTimersByTime(60_000);
  expect(lines).toContainEqual(expect.objectContaining({ level: 'warn', key: 'n/a' }));
});

test('an admission handler that throws is logged, since its webhook may be set to ignore failures', async () => {
  const log = { error: vi.fn() };
  const server = createServer(admissionWebhook(({ object }) => object.spec, { log })).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const body = JSON.stringify({ request: { uid: 'a', object: null } });
  expect((await fetch(`http://127.0.0.1:${server.address().port}`, { method: 'POST', body })).status).toBe(500);
  expect(log.error).toHaveBeenCalledWith({ err: expect.any(TypeError) }, 'an admission handler failed');
});

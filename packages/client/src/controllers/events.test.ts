import { Pods } from '@coracle/api';
import { expect, test } from 'vitest';
import { environmentFor, scriptedServer, stored } from '../scripted-server.fixture.ts';
import { EventRecorder } from './events.ts';

test('Events whose writes hang leave room for other requests, however many recorders there are', async () => {
  const server = await scriptedServer(({ path, send }) => path.endsWith('/events') || send(stored('a', '1')));
  const environment = environmentFor(server.url);
  for (let recorder = 0; recorder < 20; recorder++) {
    const events = new EventRecorder(environment, { component: 'test' });
    for (const reason of 'ABCD') events.normal({ kind: 'Pod', ...stored('a', '1') }, reason, 'it happened');
  }
  await expect.poll(() => server.requests.length, { timeout: 60_000 }).toBeGreaterThan(0);
  expect(await environment.client.get(Pods, { namespace: 'n', name: 'a' })).toMatchObject(stored('a', '1'));
});

test('of far more Events than it can hold, the newest are written', async () => {
  const server = await scriptedServer(({ send }) => send({}));
  const events = new EventRecorder(environmentFor(server.url), { component: 'test' });
  for (let index = 0; index < 20_000; index++) {
    const metadata = { name: 'a', namespace: `n${index}` };
    events.normal({ apiVersion: 'v1', kind: 'Pod', metadata }, 'Happened', 'it happened');
  }
  const paths = () => server.requests.map(({ path }) => path);
  await expect.poll(paths, { timeout: 20_000 }).toContain(`/api/v1/namespaces/n${20_000 - 4096}/events`);
  expect(paths()).not.toContain('/api/v1/namespaces/n0/events');
});

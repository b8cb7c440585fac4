import { ConfigMaps, Pods } from '@coracle/api';
import { expect, test } from 'vitest';
import { environmentFor, listOf, scriptedServer, stored } from '../scripted-server.fixture.ts';
import { runController } from './controller.ts';
import { onChange } from './triggers.ts';

const patiently = { timeout: 10_000 };

test.for([
  ['answered', ({ send }) => send(stored('child', '10'))],
  ['carried out but never answered', ({ cut }) => cut()],
])('after a create that was %s, a stale cache does not cause a second one', async ([, answer]) => {
  const watches = {};
  const server = await scriptedServer((call) => {
    const kind = call.path.includes('pods') ? 'pods' : 'maps';
    if (call.method === 'POST') answer(call);
    else if (call.path.endsWith('/child')) call.send(stored('child', '10'));
    else if (call.query.watch) watches[kind] = call.emit;
    else call.send(kind === 'pods' ? listOf('9') : listOf('9', stored('owner', '7')));
  });
  const environment = environmentFor(server.url);
  const pods = environment.informers.of(Pods);
  await pods.synced;
  const turns = [];
  void runController(environment, {
    name: 'test',
    triggers: [onChange(environment.informers.of(ConfigMaps))],
    async reconcile(key, { client }) {
      turns.push([key, pods.size]);
      if (key === 'n/owner' && pods.size === 0)
        await client.create(Pods, { metadata: { name: 'child', namespace: 'n' } });
    },
  });
  const creates = () => server.requests.filter(({ method }) => method === 'POST');
  await expect.poll(() => creates().length > 0 && Object.keys(watches).length, patiently).toBe(2);

  // The bystander's turn shows that the owner's change has been seen, and is being held back.
  watches.maps('MODIFIED', stored('owner', '11'));
  watches.maps('ADDED', stored('bystander', '12'));
  await expect.poll(() => turns, patiently).toContainEqual(['n/bystander', 0]);
  watches.pods('ADDED', stored('child', '10'));
  await expect.poll(() => turns, patiently).toContainEqual(['n/owner', 1]);
  expect(creates().map(({ headers }) => headers['coracle-cause'])).toEqual(['owner@7']);
});

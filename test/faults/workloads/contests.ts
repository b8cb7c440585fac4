// Asks every API server at the same moment for something that only one of them may give.
import { Pods, ResourceQuotas, Secrets, Services } from '@coracle/api';
import { type Client, pause } from '@coracle/client';
import { namespaces } from '../history.ts';
import { type Actor, tolerate } from './actor.ts';
import { podSpec } from './rollouts.ts';

const namespace = namespaces.contests;

export async function prepareContests(client: Client): Promise<void> {
  await client.apply(ResourceQuotas, { metadata: { namespace, name: 'few' }, spec: { hard: { secrets: '2' } } });
}

/** The pods here are bound to nodes that do not exist, so no agent could confirm their deletion. */
export async function clearContests(client: Client): Promise<void> {
  for (const resource of [Pods, Services, Secrets])
    await client.deleteCollection(resource, { namespace, gracePeriodSeconds: 0 });
}

export async function holdContests(actor: Actor, serviceRange: string): Promise<void> {
  const { client, pinned, random, signal } = actor;
  const race = (request: (server: Client, index: number) => Promise<unknown>) =>
    Promise.all(pinned.map((server, index) => request(server, index).catch(tolerate)));
  const metadata = { namespace, generateName: 'rival-' };

  for (let round = 1; !signal.aborted; round++) {
    const nodePort = 30_000 + random.between(0, 3);
    const clusterIP = serviceRange.replace(/0\/\d+$/, String(100 + random.between(0, 3)));
    const spec = random.pick([
      { type: 'NodePort' as const, ports: [{ port: 80, nodePort }] },
      { clusterIP, ports: [{ port: 80 }] },
    ]);
    await race((server) => server.create(Services, { metadata, spec }));
    await race((server) => server.create(Secrets, { metadata }));

    const pod = { namespace, name: `contested-${round}` };
    await client.create(Pods, { metadata: pod, spec: { ...podSpec, schedulerName: 'none' } }).catch(tolerate);
    await race((server, index) => {
      const body = { apiVersion: 'v1', kind: 'Binding', metadata: pod, target: { name: `nowhere-${index}` } };
      return server.subresource('POST', Pods, pod, 'binding', { body });
    });
    if (random.between(0, 2) > 0) await clearContests(client).catch(tolerate);
    await pause(random.between(100, 600), signal);
  }
}

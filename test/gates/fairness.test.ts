import { once } from 'node:events';
import { Agent, get } from 'node:https';
import { createSecureContext } from 'node:tls';
import { ConfigMaps, Deployments, FlowSchemas, Leases, PriorityLevelConfigurations } from '@coracle/api';
import { expect } from 'vitest';
import { clusterTest, type TestCluster, until } from '../support/index.ts';
import { grant, pod } from './gates.fixture.ts';

const test = clusterTest({ simulatedNodes: 1 });

const anything = { verbs: ['*'], apiGroups: ['*'], resources: ['*'] };

/** Plain requests, because the client library would retry after a 429 and so hide it. */
async function listerAs({ client, local }: TestCluster, namespace: string, user: string, groups: string[] = []) {
  await grant(client, namespace, user, [anything]);
  const pair = await local.pki.issue({ authority: 'ca', user, groups, usages: ['client'] });
  const secureContext = createSecureContext({ ...pair, ca: (await local.pki.authority('ca')).cert });
  const agent = new Agent({ secureContext, keepAlive: true });
  const url = `${local.urls('apiserver')[0]}/api/v1/namespaces/${namespace}/configmaps?resourceVersion=0`;
  return async () => {
    const [response] = await once(get(url, { agent }), 'response');
    await once(response.resume(), 'end');
    return `${response.statusCode} ${response.headers['retry-after'] ?? ''}`.trim();
  };
}

/** Repeats the request on every connection for as long as `meanwhile` runs, and returns the kinds of answer. */
async function flood(
  request: () => Promise<string>,
  connections: number,
  meanwhile: (answers: Set<string>) => Promise<void>,
) {
  const answers = new Set<string>();
  let isOver = false;
  // All are connected before any repeats, since the flood would slow this process's own handshakes.
  await Promise.all(Array.from({ length: connections }, request));
  const loops = Array.from({ length: connections }, async () => {
    while (!isOver) answers.add(await request().catch(String));
  });
  try {
    await meanwhile(answers);
  } finally {
    isOver = true;
    await Promise.all(loops);
  }
  return answers;
}

test('under a flood from 200 connections, others are served, leases are renewed and a Deployment starts', async ({
  cluster,
  client,
  namespace,
}) => {
  await client.create(ConfigMaps, { metadata: { namespace, name: 'bulk' }, data: { text: 'x'.repeat(20_000) } });
  const [flooder, neighbour] = [
    await listerAs(cluster, namespace, 'flooder'),
    await listerAs(cluster, namespace, 'neighbour'),
  ];
  const lease = async () => (await client.get(Leases, { namespace: 'kube-system', name: 'kube-scheduler' })).spec;

  await flood(flooder, 200, async () => {
    const before = await lease();
    const labels = { app: 'web' };
    const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod('', '').spec } };
    const { metadata } = await client.create(Deployments, { metadata: { namespace, name: 'web' }, spec });
    for (let count = 0; count < 20; count++) expect(await neighbour()).toBe('200');
    await until(async () => (await client.get(Deployments, metadata)).status.readyReplicas === 1);
    await until(async () => (await lease()).renewTime !== before.renewTime);
    expect((await lease()).acquireTime).toBe(before.acquireTime);
  });
});

test('a flow whose queues are full gets 429, and another in the same level does not', async ({
  cluster,
  client,
  namespace,
}) => {
  const queuing = { queues: 64, handSize: 2, queueLengthLimit: 2 };
  await client.create(PriorityLevelConfigurations, {
    metadata: { name: 'narrow' },
    spec: { type: 'Limited', limited: { nominalConcurrencyShares: 1, limitResponse: { type: 'Queue', queuing } } },
  });
  const rules = [
    { subjects: [{ kind: 'Group', group: { name: 'tenants' } }], resourceRules: [{ ...anything, namespaces: ['*'] }] },
  ];
  await client.create(FlowSchemas, {
    metadata: { name: 'tenants' },
    spec: { priorityLevelConfiguration: { name: 'narrow' }, distinguisherMethod: { type: 'ByUser' }, rules },
  });
  const [flooder, neighbour] = await Promise.all(
    ['flooder', 'neighbour'].map((user) => listerAs(cluster, namespace, user, ['tenants'])),
  );

  const answers = await flood(flooder, 50, async (soFar) => {
    await until(() => soFar.has('429 1'));
    for (let count = 0; count < 20; count++) expect(await neighbour()).toBe('200');
  });
  expect(answers).toEqual(new Set(['200', '429 1']));
});

import { fileURLToPath } from 'node:url';
import { ConfigMaps, createEnvironment, Deployments } from 'coracle/client';
import { startCluster } from 'coracle/testing';
import { expect, onTestFinished, test } from 'vitest';
import { runOperator, Websites } from './operator.ts';

const crds = [fileURLToPath(new URL('crd.yaml', import.meta.url))];
const soon = (read) => expect.poll(read, { timeout: 30_000 });

test('a Website is brought up, kept as asked, and cleaned away', { timeout: 120_000 }, async () => {
  await using cluster = await startCluster({ crds, simulatedNodes: 1 });
  const { client } = cluster;
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  runOperator(createEnvironment(client, { signal: stop.signal }));

  const name = { name: 'shop', namespace: 'default' };
  await client.create(Websites, { metadata: name, spec: { html: 'Open', replicas: 2 } });
  await soon(() => client.get(Websites, name)).toMatchObject({ status: { readyReplicas: 2 } });

  await client.patch(ConfigMaps, name, { data: { 'index.html': 'Defaced' } });
  await soon(() => client.get(ConfigMaps, name)).toMatchObject({ data: { 'index.html': 'Open' } });

  await client.delete(Websites, name);
  await soon(() => client.find(Deployments, name)).toBeUndefined();
});

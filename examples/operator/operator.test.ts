import { fileURLToPath } from 'node:url';
import { ConfigMaps, Deployments } from 'coracle/client';
import { clusterTest } from 'coracle/vitest';
import { describe, expect } from 'vitest';
import { runOperator, Websites } from './operator.ts';

const test = clusterTest({ crds: [fileURLToPath(new URL('crd.yaml', import.meta.url))], simulatedNodes: 1 });
const name = { name: 'shop', namespace: 'default' };
const shop = { metadata: name, spec: { html: 'Open', replicas: 2 } };

describe('a Website', { timeout: 120_000 }, () => {
  test('is brought up, kept as asked, and cleaned away', async ({ cluster, client, environment }) => {
    runOperator(environment);
    await client.create(Websites, shop);
    await cluster.settled();
    expect(await client.get(Websites, name)).toMatchObject({ status: { readyReplicas: 2 } });

    await client.patch(ConfigMaps, name, { data: { 'index.html': 'Defaced' } });
    await cluster.settled();
    expect(await client.get(ConfigMaps, name)).toMatchObject({ data: { 'index.html': 'Open' } });

    await client.delete(Websites, name);
    await cluster.settled();
    expect(await client.find(Deployments, name)).toBeUndefined();
  });

  test('counts no pod that crashes', async ({ cluster, client, environment }) => {
    runOperator(environment);
    await client.create(Websites, shop);
    await cluster.simulatePods({ labelSelector: 'website=shop' }, { exitCode: 1 });
    expect(await client.get(Websites, name)).toMatchObject({ status: { readyReplicas: 0 } });

    await cluster.simulatePods({ labelSelector: 'website=shop' }, {});
    expect(await client.get(Websites, name)).toMatchObject({ status: { readyReplicas: 2 } });
  });
});

// What `coracle/testing` costs a test.
import { ConfigMaps, Deployments, Namespaces, Services } from '@coracle/api';
import { startCluster, type TestCluster } from '@coracle/cluster/testing';
import { type Figures, median } from './report.ts';

const ROUNDS = 21;

async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** What a test of an operator typically leaves behind. */
async function deploy({ client }: TestCluster, replicas: number): Promise<void> {
  const metadata = { namespace: 'shop', name: 'web' };
  const labels = { app: 'web' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'web:1' }] } };
  await client.create(Namespaces, { metadata: { name: metadata.namespace } });
  await client.create(ConfigMaps, { metadata: { ...metadata, finalizers: ['example.com/held'] } });
  await client.create(Services, { metadata, spec: { selector: labels, ports: [{ port: 80 }] } });
  await client.create(Deployments, { metadata, spec: { replicas, selector: { matchLabels: labels }, template } });
}

export async function measureTesting(): Promise<Figures> {
  const began = performance.now();
  const cluster = await startCluster({ crds: ['examples/operator/crd.yaml'], simulatedNodes: 2 });
  try {
    const figures: Figures = { '`startCluster` (ms)': performance.now() - began };
    const samples = new Map<string, number[]>();
    const sample = async (row: string, work: () => Promise<unknown>) => {
      const milliseconds = await timed(work);
      samples.set(row, [...(samples.get(row) ?? []), milliseconds]);
    };
    for (const replicas of [3, 100]) {
      for (let round = 0; round < ROUNDS; round++) {
        await sample('`settled()` at rest (ms)', cluster.settled);
        await sample(`Create ${replicas} pods, and \`settled()\` (ms)`, () =>
          deploy(cluster, replicas).then(() => cluster.settled()),
        );
        await sample(`\`reset()\` after ${replicas} pods (ms)`, cluster.reset);
      }
    }
    for (const [row, times] of samples) figures[row] = median(times) ?? Number.NaN;
    return figures;
  } finally {
    await cluster.stop();
  }
}

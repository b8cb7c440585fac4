import { join } from 'node:path';
import { Namespaces, ServiceAccounts } from '@coracle/api';
import { Client } from '@coracle/client';
import { describe } from 'vitest';
import { clusterTest, coracleTool, requireOrSkip, scratchTest, until } from '../support/index.ts';
import { kill, startUpstream, startUpstreamProgram } from '../support/upstream.ts';
import { scenarios, stage } from './scenarios.fixture.ts';

async function playAll(client: Client): Promise<void> {
  const plays = Object.values(scenarios).map(async (scenario) => {
    const namespace = (await client.create(Namespaces, { metadata: { generateName: 'test-' } })).metadata.name;
    await until(() => client.find(ServiceAccounts, { namespace, name: 'default' }));
    await scenario(stage(client, namespace));
  });
  await Promise.all(plays);
}

describe('on Coracle', () => {
  const test = clusterTest({ without: ['scheduler'] }, ['kube-scheduler']);

  test("upstream's scheduler places pods, with the rights of system:kube-scheduler", async ({
    cluster,
    client,
    scratch,
    onTestFinished,
  }) => {
    const { kubeconfig } = await cluster.user('system:kube-scheduler');
    const scheduler = startUpstreamProgram(
      'kube-scheduler',
      [`--kubeconfig=${kubeconfig}`, '--secure-port=0'],
      join(scratch, 'log'),
    );
    onTestFinished(() => kill(scheduler));
    await playAll(client);
  });
});

scratchTest(
  "Coracle's scheduler places pods on upstream Kubernetes, and why explains what it can",
  async ({ skip, onTestFinished, expect }) => {
    requireOrSkip({ skip }, 'etcd', 'kube-apiserver', 'kube-controller-manager');
    const { kubeconfig, stop } = await startUpstream({ scheduler: false });
    onTestFinished(stop);
    const scheduler = coracleTool().start(['scheduler', `--kubeconfig=${kubeconfig}`, '--log-level=warn']);
    scheduler.stderr.pipe(process.stderr);
    onTestFinished(() => kill(scheduler));
    const client = await Client.fromKubeconfig({ kubeconfig });
    onTestFinished(() => client.close());
    await playAll(client);

    const { addPod, refusalOf } = stage(client, 'default');
    await addPod('homeless', 1);
    await refusalOf('homeless');
    const { code, stdout } = await coracleTool().attempt(['why', 'pod/homeless', `--kubeconfig=${kubeconfig}`]);
    expect(stdout).toMatch(/stuck at scheduling.*nodes are available.*Could not see refused requests/s);
    expect(code).toBe(1);
  },
);

import { Pods } from '@coracle/api';
import { Client } from '@coracle/client';
import { expect, onTestFinished, vi } from 'vitest';
import { PodTokens } from '../../packages/nodeagent/src/volumes/tokens.ts';
import { clusterTest } from '../support/index.ts';

const test = clusterTest();
const log = { debug() {}, info() {}, warn() {}, error() {} };

test('a token is kept for four fifths of its life, and beyond while the API server is away', async ({
  cluster,
  namespace,
}) => {
  const client = await Client.fromKubeconfig({ kubeconfig: cluster.kubeconfig });
  const pod = await client.create(Pods, {
    metadata: { namespace, name: 'a' },
    spec: { containers: [{ name: 'main', image: 'app' }] },
  });
  const tokens = new PodTokens({ client, log });
  const getAfter = (seconds: number) => {
    vi.setSystemTime(vi.getRealSystemTime() + seconds * 1000);
    return tokens.get(pod, { path: 'token', expirationSeconds: 1000 });
  };
  onTestFinished(() => void vi.useRealTimers());

  const first = await getAfter(0);
  expect(await getAfter(700)).toBe(first);
  const second = await getAfter(801);
  expect(second).not.toBe(first);

  await client.close();
  expect(await getAfter(990)).toBe(second);
  await expect(getAfter(1100)).rejects.toThrow('failed to fetch token');
});

import { ConfigMaps } from '@coracle/api';
import { Client } from '@coracle/client';
import { expect } from 'vitest';
import { findProcess } from '../../packages/cluster/src/parts/supervisor/supervisor.ts';
import { requireOrSkip, commandTest as test } from '../support/index.ts';
import { upBare } from './folder.fixture.ts';

test('the time for a start can be set', async ({ coracle, skip }) => {
  requireOrSkip({ skip }, 'etcd');
  // However fast the machine is, this API server never finds its etcd.
  const neverReady = `${upBare} --flag apiserver:etcd-servers=https://127.0.0.1:1`;
  const firstLineWith = async (time: string) =>
    (await coracle.attempt(neverReady, { env: { CORACLE_START_TIMEOUT: time } })).stderr.split('\n')[0];
  expect(await firstLineWith('soon')).toContain('must be a time such as 90s');
  expect(await firstLineWith('500ms')).toMatch(/apiserver is not ready after 0.5 s.*CORACLE_START_TIMEOUT/);
});

test('with a longer time for etcd, a write outlasts a stall of three seconds', async ({ coracle, folder, skip }) => {
  requireOrSkip({ skip }, 'etcd');
  await coracle(upBare, { env: { CORACLE_ETCD_TIMEOUT: '1m' } });
  const client = await Client.fromKubeconfig({ kubeconfig: folder.kubeconfig });
  const etcd = Number(findProcess(folder, 'etcd')?.pid);
  process.kill(etcd, 'SIGSTOP');
  setTimeout(() => process.kill(etcd, 'SIGCONT'), 3500);
  const created = client.create(ConfigMaps, { metadata: { namespace: 'default', name: 'patient' } });
  await expect(created.finally(() => client.close())).resolves.toMatchObject({ metadata: { name: 'patient' } });
});

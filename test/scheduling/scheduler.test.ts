import { Leases, PersistentVolumeClaims, PersistentVolumes } from '@coracle/api';
import { clusterTest, until } from '../support/index.ts';
import { scenarios, stage } from './scenarios.fixture.ts';

const test = clusterTest();

for (const [name, scenario] of Object.entries(scenarios)) {
  test.concurrent(name, ({ client, namespace }) => scenario(stage(client, namespace)));
}

test.concurrent('a claim of the default class is provisioned on the node that the pod gets', async ({
  client,
  namespace,
  expect,
}) => {
  const { addNode, addPod, nodeOf } = stage(client, namespace);
  const node = await addNode('a', 1);
  const claim = { namespace, name: 'data' };
  const spec = {
    storageClassName: 'local',
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
  };
  await addPod('user', 1, { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] });
  await client.create(PersistentVolumeClaims, { metadata: claim, spec });
  expect(await nodeOf('user')).toBe(node);
  const { volumeName = '' } = (await client.get(PersistentVolumeClaims, claim)).spec;
  expect(JSON.stringify((await client.get(PersistentVolumes, { name: volumeName })).spec.nodeAffinity)).toContain(node);
});

test('a killed scheduler takes its Lease back and knows what is taken', async ({
  cluster,
  client,
  namespace,
  expect,
}) => {
  const { addNode, addPod, nodeOf, refusalOf } = stage(client, namespace);
  await addNode('a', 2);
  await addPod('before', 1);
  await nodeOf('before');
  await cluster.kill('scheduler');
  await Promise.all([addPod('large', 2), addPod('small', 1)]);
  await nodeOf('small');
  expect(await refusalOf('large')).toContain('1 Insufficient cpu');
  await until(
    async () => (await client.get(Leases, { namespace: 'kube-system', name: 'kube-scheduler' })).spec.holderIdentity,
  );
});

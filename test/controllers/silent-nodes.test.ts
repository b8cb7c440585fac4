import { isDeleting, isPodReady, Leases, microTimestamp, Nodes, Pods } from '@coracle/api';
import { clusterTest, until } from '../support/index.ts';
import { podTemplate } from './workloads.fixture.ts';

const flags = {
  apiserver: ['--default-unreachable-toleration-seconds=0'],
  'controller-manager': ['--node-monitor-grace-period=3s'],
};
const test = clusterTest({ without: ['scheduler'], flags });

test('nothing is evicted until one of the silent nodes is back, and a pod is gone only with its Node', async ({
  client,
  namespace,
  expect,
}) => {
  const ready = { conditions: [{ type: 'Ready', status: 'True' }] };
  const { metadata } = await client.create(Pods, {
    metadata: { namespace, name: 'web' },
    spec: podTemplate('web', { nodeName: 'a' }).spec,
  });
  await client.patch(Pods, metadata, { status: { ...ready, phase: 'Running' } }, { subresource: 'status' });
  await Promise.all(['a', 'b'].map((name) => client.create(Nodes, { metadata: { name }, status: ready })));
  const taints = async () =>
    (await client.list(Nodes)).items
      .flatMap(({ spec }) => spec.taints ?? [])
      .map(({ key, effect }) => `${key}:${effect}`);

  await until(async () => !isPodReady(await client.get(Pods, metadata)) && (await taints()).length === 2);
  expect(await taints()).toEqual(Array(2).fill('node.kubernetes.io/unreachable:NoSchedule'));
  expect(isDeleting(await client.get(Pods, metadata))).toBe(false);

  await until(async () => {
    await client.apply(Leases, {
      metadata: { namespace: 'kube-node-lease', name: 'b' },
      spec: { renewTime: microTimestamp() },
    });
    await client.patch(Nodes, { name: 'b' }, { status: ready }, { subresource: 'status' });
    return isDeleting(await client.get(Pods, metadata));
  });
  await client.patch(Pods, metadata, { status: { startTime: metadata.creationTimestamp } }, { subresource: 'status' });
  await client.delete(Nodes, { name: 'a' });
  await until(async () => !(await client.find(Pods, metadata)));
});

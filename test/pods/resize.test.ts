import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findCondition, type Pod, Pods } from '@coracle/api';
import { expect } from 'vitest';
import { eventually, type TestCluster } from '../support/index.ts';
import { idle, mainStatus, mount, podsOf, podTest, shell } from './pods.fixture.ts';

const test = podTest({ nodes: 1, images: ['busybox:1.36'] });

const Mi = 2 ** 20;
const isV2 = existsSync('/sys/fs/cgroup/cgroup.controllers');

const sized = (cpu: string, memory: string) => ({
  resources: { requests: { cpu: '10m', memory: '4Mi' }, limits: { cpu, memory } },
});

function resizing(cluster: TestCluster, namespace: string) {
  const pods = podsOf(cluster, namespace);
  return {
    resize: (name: string, spec: object) =>
      cluster.kubectl(namespace)(['patch', 'pod', name, '--subresource=resize', '-p', JSON.stringify({ spec })]),
    /** Waits until the node has seen the spec, and no resize is left to do. */
    settled: (name: string) =>
      eventually(async () => {
        const pod = await pods.get(name);
        expect(pod.status.observedGeneration).toBe(pod.metadata.generation);
        expect(pod.status.conditions?.filter(({ type }) => type.startsWith('PodResize'))).toEqual([]);
        return pod;
      }),
    condition: (name: string, type: string, fields: object) =>
      eventually(async () =>
        expect(findCondition((await pods.get(name)).status.conditions, type)).toMatchObject(fields),
      ),
    /** The CPU quota and the memory limit of the pod's cgroup, or of a container's. */
    cgroup({ metadata, status }: Pod, container?: string) {
      const statuses = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
      const id = statuses.find(({ name }) => name === container)?.containerID?.replace('containerd://', '') ?? '';
      const folder = join(cluster.node('node-1').cgroup, 'kubepods', `pod${metadata.uid}`, id);
      const read = (hierarchy: string, file: string) =>
        Number.parseInt(readFileSync(join('/sys/fs/cgroup', hierarchy, folder, file), 'utf8'), 10);
      return isV2
        ? [read('', 'cpu.max'), read('', 'memory.max')]
        : [read('cpu', 'cpu.cfs_quota_us'), read('memory', 'memory.limit_in_bytes')];
    },
  };
}

test.concurrent('containers and sidecars grow and shrink in place, with their pod', async ({
  cluster,
  namespace,
  pods,
}) => {
  const { resize, settled, cgroup } = resizing(cluster, namespace);
  const resourceFieldRef = { containerName: 'main', resource: 'limits.memory', divisor: '1Mi' };
  await pods.create('a', {
    volumes: [{ name: 'own', downwardAPI: { items: [{ path: 'memory', resourceFieldRef }] } }],
    initContainers: [shell('side', idle, { restartPolicy: 'Always', ...sized('100m', '32Mi') })],
    containers: [shell('main', idle, { volumeMounts: [mount('own', '/own')], ...sized('200m', '64Mi') })],
  });
  const before = await pods.ready('a');

  await resize('a', { containers: [{ name: 'main', ...sized('900m', '128Mi') }] });
  let pod = await settled('a');
  expect([cgroup(pod), cgroup(pod, 'main')]).toEqual([
    [100_000, 160 * Mi],
    [90_000, 128 * Mi],
  ]);
  await eventually(async () => expect(await pods.exec('a', 'cat /own/memory')).toBe('128'));

  const initContainers = [{ name: 'side', ...sized('50m', '48Mi') }];
  await resize('a', { initContainers, containers: [{ name: 'main', ...sized('150m', '40Mi') }] });
  pod = await settled('a');
  expect([undefined, 'side', 'main'].map((name) => cgroup(pod, name))).toEqual([
    [20_000, 88 * Mi],
    [5000, 48 * Mi],
    [15_000, 40 * Mi],
  ]);
  expect(mainStatus(pod)).toMatchObject({ containerID: mainStatus(before)?.containerID, ...sized('150m', '40Mi') });
  expect(pod.status.initContainerStatuses).toMatchObject([{ restartCount: 0, ...sized('50m', '48Mi') }]);
  await pods.event('a', 'ResizeCompleted: Pod resize completed: {"initContainers":[{"name":"side"');
});

test.concurrent('a limit can be set on a container that had none, and taken away by 0', async ({
  cluster,
  namespace,
  pods,
}) => {
  const { resize, settled, cgroup } = resizing(cluster, namespace);
  const limited = (cpu: string) => ({
    containers: [{ name: 'main', resources: { requests: { cpu: '0' }, limits: { cpu } } }],
  });
  await pods.create('a', {});
  await pods.ready('a');
  await resize('a', limited('300m'));
  const pod = await settled('a');
  expect([cgroup(pod)[0], cgroup(pod, 'main')[0]]).toEqual([30_000, 30_000]);
  await resize('a', limited('0'));
  await settled('a');
  const none = isV2 ? Number.NaN : -1;
  expect([cgroup(pod)[0], cgroup(pod, 'main')[0]]).toEqual([none, none]);
});

test.concurrent('resizePolicy restarts a container, even one that exits with 0, and only for its resource', async ({
  cluster,
  namespace,
  pods,
}) => {
  const { resize, settled, cgroup } = resizing(cluster, namespace);
  const resizePolicy = [{ resourceName: 'memory', restartPolicy: 'RestartContainer' }];
  const env = [{ name: 'MEMORY', valueFrom: { resourceFieldRef: { resource: 'limits.memory', divisor: '1Mi' } } }];
  const containers = [shell('main', idle, { resizePolicy, env, ...sized('200m', '64Mi') })];
  await pods.create('a', { restartPolicy: 'OnFailure', containers });
  await pods.ready('a');
  await resize('a', { containers: [{ name: 'main', ...sized('300m', '64Mi') }] });
  expect(mainStatus(await settled('a'))?.restartCount).toBe(0);

  await resize('a', { containers: [{ name: 'main', ...sized('600m', '96Mi') }] });
  const pod = await settled('a');
  expect(mainStatus(pod)).toMatchObject({ restartCount: 1, ...sized('600m', '96Mi') });
  expect([cgroup(pod), cgroup(pod, 'main')]).toEqual([
    [60_000, 96 * Mi],
    [60_000, 96 * Mi],
  ]);
  expect(await pods.exec('a', 'echo $MEMORY')).toBe('96');
  await pods.event('a', 'Killing: Container main resize requires restart');
});

test('a restarted agent keeps a refused resize from the pod, and goes on with one that waits for memory', async ({
  cluster,
  client,
  namespace,
  pods,
}) => {
  const { resize, settled, condition, cgroup } = resizing(cluster, namespace);
  const hoard = `head -c 40000000 /dev/zero > /dev/shm/hoard; ${idle}`;
  await pods.create('full', { containers: [shell('main', hoard, sized('500m', '64Mi'))] });
  await pods.create('greedy', { containers: [shell('main', idle, sized('200m', '64Mi'))] });
  await Promise.all([pods.ready('full'), pods.ready('greedy')]);
  await eventually(async () => expect(await pods.exec('full', 'wc -c < /dev/shm/hoard')).toBe('40000000'));

  await resize('full', { containers: [{ name: 'main', ...sized('500m', '24Mi') }] });
  const tooMuch = { requests: { cpu: '4000' }, limits: { cpu: '4000' } };
  await resize('greedy', { containers: [{ name: 'main', resources: tooMuch }] });
  const message = expect.stringContaining(`container "main" memory limit (${24 * Mi}) below current usage`);
  await condition('full', 'PodResizeInProgress', { reason: 'Error', message, observedGeneration: 2 });
  await condition('greedy', 'PodResizePending', { reason: 'Infeasible', observedGeneration: 2 });
  await pods.event('greedy', "ResizeInfeasible: Pod resize infeasible: Node didn't have enough capacity: cpu");
  await pods.main('full', sized('500m', '64Mi'));

  await cluster.kill('nodeagent/node-1');
  await pods.exec('full', 'rm /dev/shm/hoard');
  const full = await settled('full');
  expect(mainStatus(full)).toMatchObject({ restartCount: 0, ...sized('500m', '24Mi') });
  expect([cgroup(full)[1], cgroup(full, 'main')[1]]).toEqual([24 * Mi, 24 * Mi]);

  await client.patch(Pods, { namespace, name: 'greedy' }, [
    { op: 'replace', path: '/spec/containers/0/image', value: 'docker.io/library/busybox:1.36' },
  ]);
  const greedy = await pods.main('greedy', { restartCount: 1, ready: true, ...sized('200m', '64Mi') });
  expect(cgroup(greedy, 'main')).toEqual([20_000, 64 * Mi]);
  await resize('greedy', { containers: [{ name: 'main', ...sized('200m', '64Mi') }] });
  await settled('greedy');
});

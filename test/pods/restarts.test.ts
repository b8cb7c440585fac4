import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isPodReady, type Pod, Pods } from '@coracle/api';
import { eventually, suspend, type TestCluster, until } from '../support/index.ts';
import { execProbe, idle, mainStatus, mount, podTest, shell } from './pods.fixture.ts';

const test = podTest();

/** Raise it to look for slow leaks. */
const churn = Number(process.env.CORACLE_TEST_CHURN ?? 12);

const ctr = (cluster: TestCluster, command: string) => cluster.node('node-1').run(`ctr --namespace k8s.io ${command}`);
const idOf = (pod: Pod) => mainStatus(pod)?.containerID?.replace('containerd://', '') ?? '';

async function whilePaused(cluster: TestCluster, component: string, work: () => Promise<unknown>) {
  const pid = cluster.pid(component);
  await suspend(pid);
  try {
    await work();
  } finally {
    process.kill(pid, 'SIGCONT');
  }
}

/** Everything that pods have on the node. */
async function traces(cluster: TestCluster) {
  const node = cluster.node('node-1');
  const list = (path: string) => (existsSync(path) ? readdirSync(path) : []);
  const hierarchies = ['', ...readdirSync('/sys/fs/cgroup')].map((name) =>
    join('/sys/fs/cgroup', name, node.cgroup, 'kubepods'),
  );
  const lines = (text: string) => text.split('\n').filter(Boolean);
  return {
    containers: lines(await ctr(cluster, 'containers list --quiet')),
    addresses: lines(await node.run('find /run -path /run/coracle/addresses/* -name [0-9]*')),
    links: lines(await node.run('ip -oneline link')).filter((line) => line.includes('veth')),
    cgroups: hierarchies.flatMap(list).filter((name) => name.startsWith('pod')),
    mounts: lines(await node.run('cat /proc/self/mounts')).filter((line) =>
      /\/pods\/|\/netns\/cni|\/run\/containerd\/io/.test(line),
    ),
    files: [
      ...list(node.podLogs),
      ...lines(await node.run(['find', join(node.agent, 'pods'), join(node.agent, 'memory'), '-mindepth', '1'])),
    ],
  };
}

test(
  'pods that have come and gone leave nothing behind, however they went',
  async ({ pods, cluster, client, expect }) => {
    const before = await traces(cluster);
    const volumes = [{ name: 'm', emptyDir: { medium: 'Memory' } }];
    const containers = [shell('main', idle, { volumeMounts: [mount('m', '/m', { subPath: 'part' })] })];
    await pods.create('sample', { volumes, containers });
    const sample = await pods.ready('sample');
    for (const [kind, found] of Object.entries(await traces(cluster))) expect(found, kind).not.toEqual(before[kind]);
    await client.delete(Pods, sample.metadata);

    const indexes = Array.from({ length: churn }).keys();
    const comeAndGo = async () => {
      for (const index of indexes) {
        const { metadata } = await pods.create(`pod-${index}`, { volumes, containers, nodeName: 'node-1' });
        if (index % 3 > 0) await pods.ready(metadata.name);
        await client.delete(Pods, metadata, index % 2 ? { gracePeriodSeconds: 0 } : {});
      }
    };
    await Promise.all([comeAndGo(), comeAndGo(), comeAndGo(), comeAndGo()]);
    await eventually(async () => expect(await traces(cluster)).toEqual(before));
  },
  120_000 + churn * 2000,
);

test.for(['nodeagent/node-1', 'containerd/node-1'])(
  'after %s is killed, containers are adopted with their counts',
  async (component, { pods, cluster, kubectl, expect }) => {
    const crashOnce = shell(
      'main',
      `test -e /d/ran || { touch /d/ran; exit 1; }; until rm /d/quit; do sleep 0.2; done 2>/dev/null`,
      {
        volumeMounts: [mount('d', '/d')],
        readinessProbe: execProbe('true'),
      },
    );
    await pods.create('a', { volumes: [{ name: 'd', emptyDir: {} }], containers: [crashOnce] });
    const before = await pods.main('a', { restartCount: 1, ready: true });

    await cluster.kill(component);
    await pods.create('later', {});
    await pods.ready('later');
    expect((await pods.get('a')).metadata.resourceVersion).toBe(before.metadata.resourceVersion);
    // The container may end before the command has, and take it along.
    await kubectl.attempt('exec a -- touch /d/quit');
    await pods.main('a', { lastState: { terminated: { containerID: mainStatus(before)?.containerID, exitCode: 0 } } });
  },
);

test.for(['nodeagent/node-1', 'containerd/node-1'])(
  'pods that are starting when %s is killed each run once',
  async (component, { pods, cluster, kubectl, namespace, expect }) => {
    const names = ['a', 'b', 'c', 'd', 'e', 'f'];
    const spec = { restartPolicy: 'Never', containers: [shell('main', `echo up; ${idle}`)] };
    await Promise.all(names.slice(0, 3).map((name) => pods.create(name, spec)));
    await pods.event('a', 'Pulled');
    await Promise.all(names.slice(3).map((name) => pods.create(name, spec)));
    await pods.event('b', 'Created');
    await cluster.kill(component);
    for (const name of names) expect(mainStatus(await pods.ready(name))?.restartCount).toBe(0);
    const listing = () => ctr(cluster, `containers list --quiet labels."io.kubernetes.pod.namespace"==${namespace}`);
    await eventually(async () => expect((await listing()).trim().split('\n')).toHaveLength(2 * names.length));
    await kubectl('delete pods --all');
    await eventually(async () => expect((await listing()).trim()).toBe(''));
  },
);

test('a task that CRI has lost track of does not keep its pod from being removed', async ({
  pods,
  cluster,
  client,
  expect,
}) => {
  const onlyTheSecondTime = `[ -e /ran ] || { touch /ran; exit 0; }; ${idle}`;
  await pods.create('a', { containers: [shell('main', onlyTheSecondTime), shell('other')], restartPolicy: 'Never' });
  await pods.main('a', { state: { terminated: { exitCode: 0 } } });
  const pod = await pods.get('a');
  await ctr(cluster, `tasks start --detach --null-io ${idOf(pod)}`);
  expect(await ctr(cluster, 'tasks list --quiet')).toContain(idOf(pod));
  await client.delete(Pods, pod.metadata);
  await eventually(async () => expect(await ctr(cluster, 'containers list --quiet')).not.toContain(idOf(pod)));
});

test.for([1, 0])(
  'a process that containerd has lost track of ends with its pod, deleted with a grace of %i s',
  async (gracePeriodSeconds, { pods, cluster, client, expect }) => {
    const { metadata } = await pods.create('a', {});
    await pods.ready('a');
    const node = cluster.node('node-1');
    const hierarchy = existsSync('/sys/fs/cgroup/cgroup.controllers') ? '' : 'pids';
    const lost = join('/sys/fs/cgroup', hierarchy, node.cgroup, 'kubepods', `pod${metadata.uid}`, 'lost');
    await node.run(['sh', '-c', 'mkdir "$0"; sleep 300 >/dev/null 2>&1 & echo $! > "$0/cgroup.procs"', lost]);
    const pid = readFileSync(join(lost, 'cgroup.procs'), 'utf8').trim();
    expect(readFileSync(`/proc/${pid}/cgroup`, 'utf8')).toContain(metadata.uid);

    await client.delete(Pods, metadata, { gracePeriodSeconds });
    await eventually(async () => {
      expect(existsSync(`/proc/${pid}`)).toBe(false);
      expect(JSON.stringify(await traces(cluster))).not.toContain(metadata.uid);
      await expect(pods.get('a')).rejects.toThrow('not found');
    });
  },
);

test('a pod that was deleted while the agent was away is removed, not revived', async ({
  pods,
  cluster,
  client,
  expect,
}) => {
  await pods.create('a', {});
  const pod = await pods.ready('a');
  await suspend(cluster.pid('nodeagent/node-1'));
  await client.delete(Pods, pod.metadata, { gracePeriodSeconds: 0 }).finally(() => cluster.kill('nodeagent/node-1'));
  await eventually(async () =>
    expect(JSON.stringify(await traces(cluster))).not.toMatch(new RegExp(`${idOf(pod)}|${pod.metadata.uid}`)),
  );
});

test('while the API server is away, a container that dies is restarted', async ({ pods, cluster, expect }) => {
  const { metadata } = await pods.create('a', {});
  const id = idOf(await pods.ready('a'));
  await whilePaused(cluster, 'apiserver', async () => {
    await ctr(cluster, `tasks kill --signal SIGKILL ${id}`);
    await until(() =>
      existsSync(join(cluster.node('node-1').podLogs, `${metadata.namespace}_a_${metadata.uid}`, 'main/1.log')),
    );
  });
  expect(isPodReady(await pods.main('a', { restartCount: 1, ready: true }))).toBe(true);
});

test('a pod whose sandbox dies gets a new one, and is initialized again', async ({ pods, cluster, expect }) => {
  const { metadata } = await pods.create('a', { initContainers: [shell('init', 'true')] });
  const before = await pods.ready('a');
  const filter = `labels."io.kubernetes.pod.uid"==${metadata.uid},labels."io.cri-containerd.kind"==sandbox`;
  await ctr(cluster, `tasks kill --signal SIGKILL ${(await ctr(cluster, `containers list --quiet ${filter}`)).trim()}`);
  const after = await pods.main('a', { restartCount: 1, ready: true });
  expect(after.status.initContainerStatuses?.[0]?.restartCount).toBe(1);
  expect(after.status.podIP).not.toBe(before.status.podIP);
});

test('after a power cut pods come back with their counts, and finished ones stay finished', async ({
  pods,
  cluster,
  kubectl,
  expect,
}) => {
  await pods.create('a', {});
  await pods.output('done', { containers: [shell('main', 'echo once')] });
  await pods.ready('a');
  await cluster.coracle('node stop node-1');
  await cluster.coracle('node start node-1');
  await pods.main('a', { restartCount: 1, ready: true });
  await pods.main('done', { restartCount: 0, state: { terminated: { exitCode: 0 } } });
  expect((await kubectl('logs done')).trim()).toBe('once');
});

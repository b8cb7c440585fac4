import { existsSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMaps, NetworkPolicies, PersistentVolumeClaims, type Pod, Pods, Secrets, Services } from '@coracle/api';
import { stopProcess } from '../../packages/cluster/src/parts/supervisor/supervisor.ts';
import { nginx } from '../network/network.fixture.ts';
import { eventually, suspend, until } from '../support/index.ts';
import { execProbe, idle, mainStatus, mount, podTest, shell } from './pods.fixture.ts';

const test = podTest();

const AGENT = 'nodeagent/node-1';

/** Says what it was given and whom it reaches. Its liveness probe fails once /d/sick appears. */
const witness = shell(
  'main',
  `rm -f /d/sick
   reach() { timeout $2 wget -q -O /dev/null http://$1 && echo open || echo closed; }
   echo $WORD $COLOUR $(cat /files/COLOUR) $(ls /claim) $WEB_SERVICE_PORT $(reach web 20) $(reach web:81 1); ${idle}`,
  {
    env: [{ name: 'WORD', valueFrom: { secretKeyRef: { name: 'secret', key: 'word' } } }],
    envFrom: [{ configMapRef: { name: 'settings' } }, { secretRef: { name: 'absent', optional: true } }],
    volumeMounts: [mount('d', '/d'), mount('files', '/files'), mount('claim', '/claim')],
    livenessProbe: execProbe('test ! -e /d/sick', { failureThreshold: 1 }),
  },
);

test('an agent that restarts while the API server is away keeps its pods running, and catches up afterwards', async ({
  cluster,
  client,
  namespace,
  pods,
  expect,
}) => {
  const node = cluster.node('node-1');
  const named = (name: string) => ({ namespace, name });
  const inMemory = (...path: string[]) => join(`/proc/${cluster.pid(AGENT)}/root`, node.agent, 'memory', ...path);
  const ctr = (command: string) => node.run(`ctr --namespace k8s.io ${command}`);
  const idOf = (pod: Pod) => mainStatus(pod)?.containerID?.replace('containerd://', '') ?? '';
  const logOf = ({ metadata }: Pod, run: number) =>
    join(node.podLogs, `${namespace}_${metadata.name}_${metadata.uid}`, 'main', `${run}.log`);
  const says = (pod: Pod, run: number, words: string) =>
    eventually(() => expect(readFileSync(logOf(pod, run), 'utf8')).toContain(`stdout F ${words}\n`));

  await client.create(Secrets, { metadata: named('secret'), stringData: { word: 'old' } });
  await client.create(ConfigMaps, { metadata: named('settings'), data: { COLOUR: 'red' } });
  const storage = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } };
  await client.create(PersistentVolumeClaims, { metadata: named('claim'), spec: storage });
  const ports = [80, 81].map((port) => ({ name: `p${port}`, port }));
  await client.create(Services, { metadata: named('web'), spec: { selector: { app: 'web' }, ports } });
  await client.create(NetworkPolicies, {
    metadata: named('only-80'),
    spec: { podSelector: { matchLabels: { app: 'web' } }, ingress: [{ ports: [{ port: 80 }] }] },
  });
  const second = shell('second', 'echo hello > /tmp/index.html; exec httpd -f -p 81 -h /tmp');
  await pods.create('web', { containers: [nginx, second] }, { labels: { app: 'web' } });
  for (const name of ['deleted', 'damaged', 'moved']) await pods.create(name, {});
  await pods.ready('web');
  const [deleted, damaged, moved] = await Promise.all([
    pods.ready('deleted'),
    pods.ready('damaged'),
    pods.ready('moved'),
  ]);
  await eventually(() => pods.exec('damaged', 'timeout 5 wget -q -O /dev/null http://web'));
  await pods.create('a', {
    initContainers: [shell('init', 'touch /claim/kept', { volumeMounts: [mount('claim', '/claim')] })],
    containers: [witness],
    volumes: [
      { name: 'd', emptyDir: {} },
      { name: 'files', configMap: { name: 'settings' } },
      { name: 'claim', persistentVolumeClaim: { claimName: 'claim' } },
    ],
  });
  const a = await pods.ready('a');
  await says(a, 0, 'old red red kept 80 open closed');

  // An agent that has only taken the pod over must follow its Secret too.
  await cluster.kill(AGENT);
  await client.patch(Secrets, named('secret'), { stringData: { word: 'new' } });
  await until(() => readFileSync(inMemory(a.metadata.uid, '.sources'), 'utf8').includes(btoa('new')));
  expect(statSync(inMemory(a.metadata.uid, '.sources')).mode & 0o777).toBe(0o600);

  const agent = cluster.pid(AGENT);
  await suspend(agent);
  try {
    truncateSync(inMemory(damaged.metadata.uid, '.pod'), 100);
    await client.delete(Pods, deleted.metadata, { gracePeriodSeconds: 0 });
    await stopProcess(cluster.folder, 'apiserver');
    await ctr(`tasks kill --signal SIGKILL ${idOf(a)}`);
  } finally {
    process.kill(agent, 'SIGKILL');
  }
  await says(a, 1, 'new red red kept 80 open closed');
  writeFileSync(join(node.agent, 'pods', a.metadata.uid, 'volumes/d/sick'), '');
  await says(a, 2, 'new red red kept 80 open closed');
  const running = await ctr('tasks list --quiet');
  for (const pod of [deleted, damaged]) expect(running).toContain(idOf(pod));

  // At a new address a pod would be outside the policies' rules, so it waits.
  const sandbox = `labels."io.kubernetes.pod.uid"==${moved.metadata.uid},labels."io.cri-containerd.kind"==sandbox`;
  await ctr(`tasks kill --signal SIGKILL ${await ctr(`containers list --quiet ${sandbox}`)}`);
  await until(() => readFileSync(inMemory(moved.metadata.uid, '.pod'), 'utf8').includes('at its new address'));

  await cluster.coracle('up');
  await pods.main('moved', { restartCount: 1, ready: true });
  await pods.main('a', { restartCount: 2, ready: true });
  await pods.main('damaged', { containerID: mainStatus(damaged)?.containerID, ready: true });
  await eventually(async () => expect(await ctr('containers list --quiet')).not.toContain(idOf(deleted)));
  await until(() => !existsSync(inMemory(deleted.metadata.uid)));
  await client.patch(ConfigMaps, named('settings'), { data: { COLOUR: 'blue' } });
  await eventually(async () => expect(await pods.exec('a', 'cat /files/COLOUR')).toBe('blue'));
  await client.create(Services, { metadata: named('later'), spec: { selector: { app: 'web' }, ports } });
  await eventually(() => pods.exec('a', 'timeout 5 wget -q -O /dev/null http://later'));
});

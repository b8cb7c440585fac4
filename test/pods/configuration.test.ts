import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMaps, PersistentVolumeClaims, Pods, Secrets, Services } from '@coracle/api';
import { Client } from '@coracle/client';
import { eventually, until } from '../support/index.ts';
import { idle, mount, podTest, shell } from './pods.fixture.ts';

const test = podTest({
  nodes: 1,
  flags: { nodeagent: ['--container-log-max-size=1Ki', '--container-log-max-files=2'] },
}).concurrent;

test('variables come from ConfigMaps, Secrets, the pod itself and Services', async ({
  pods,
  client,
  namespace,
  expect,
}) => {
  const metadata = { namespace, name: 'job-queue' };
  const service = await client.create(Services, { metadata, spec: { ports: [{ port: 7000 }] } });
  await client.create(ConfigMaps, { metadata, data: { A: 'map', B: 'map' } });
  await client.create(Secrets, { metadata, stringData: { B: 'secret' } });
  const envFrom = [
    { configMapRef: { name: 'job-queue' } },
    { secretRef: { name: 'job-queue' } },
    { secretRef: { name: 'none', optional: true } },
  ];
  const env = [
    { name: 'C', value: '$(A)+$(B)' },
    { name: 'D', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
    { name: 'E', valueFrom: { resourceFieldRef: { resource: 'limits.memory', divisor: '1Mi' } } },
  ];
  const lines = await pods.output('a', {
    containers: [shell('main', 'printf "%s\\n" $(C) $D $E $JOB_QUEUE_PORT', { env, envFrom })],
  });
  expect(lines).toEqual([
    'map+secret',
    (await pods.get('a')).status.podIP,
    '64',
    `tcp://${service.spec.clusterIP}:7000`,
  ]);
});

test('a missing Secret or key is named, and the pod starts once it is there', async ({ pods, client, namespace }) => {
  const env = [{ name: 'MODE', valueFrom: { configMapKeyRef: { name: 'late', key: 'mode' } } }];
  const metadata = { namespace, name: 'late' };
  const containers = [shell('main', idle, { env, volumeMounts: [mount('s', '/s')] })];
  await client.create(ConfigMaps, { metadata });
  await pods.create('a', { containers, volumes: [{ name: 's', secret: { secretName: 'late' } }] });
  await pods.event('a', 'FailedMount: MountVolume.SetUp failed for volume "s" : secret "late" not found');
  await pods.main('a', { state: { waiting: { reason: 'ContainerCreating' } } });
  await client.create(Secrets, { metadata });
  const message = `couldn't find key mode in ConfigMap ${namespace}/late`;
  await pods.main('a', { state: { waiting: { reason: 'CreateContainerConfigError', message } } });
  await client.patch(ConfigMaps, metadata, { data: { mode: 'fast' } });
  await pods.main('a', { ready: true, restartCount: 0 });
});

test('variables that double each other fail their own pod, and no other', async ({ pods, expect }) => {
  const env = Array.from({ length: 40 }, (_, n) => ({ name: `V${n}`, value: n ? `$(V${n - 1})$(V${n - 1})` : 'x' }));
  await pods.create('a', { containers: [shell('main', idle, { env })] });
  const message = expect.stringContaining('more than 2 MiB');
  await pods.main('a', { state: { waiting: { reason: 'CreateContainerConfigError', message } } });
  await pods.create('b', { containers: [shell('main', idle, { env: env.slice(0, 10) })] });
  await pods.main('b', { ready: true });
});

test('changes reach a mounted volume, but not a subPath', async ({ pods, client, namespace, expect }) => {
  const metadata = { namespace, name: 'c' };
  await client.create(ConfigMaps, { metadata, data: { colour: 'red ', dropped: '' } });
  const labels = { items: [{ path: 'labels', fieldRef: { fieldPath: 'metadata.labels' } }] };
  const volumes = [{ name: 'v', projected: { sources: [{ configMap: { name: 'c' } }, { downwardAPI: labels }] } }];
  const volumeMounts = [mount('v', '/v'), mount('v', '/single', { subPath: 'colour' })];
  const pod = await pods.create('a', { volumes, containers: [shell('main', idle, { volumeMounts })] });
  await pods.ready('a');
  await client.patch(ConfigMaps, metadata, { data: { colour: 'blue ', dropped: null } });
  await eventually(async () =>
    expect(await pods.exec('a', 'cat /v/colour /single; echo $(ls /v)')).toBe('blue red colour labels'),
  );
  await client.patch(Pods, pod.metadata, { metadata: { labels: { tier: 'front' } } });
  await eventually(async () => expect(await pods.exec('a', 'cat /v/labels')).toBe('tier="front"'));
});

test('a Secret is in memory and read-only, and fsGroup opens volumes to its group', async ({
  pods,
  client,
  namespace,
  expect,
}) => {
  await client.create(Secrets, { metadata: { namespace, name: 's' }, stringData: { key: 'k\n' } });
  const script =
    'stat -fc %T /s; stat -Lc "%a %u:%g" /s/key; cat /s/key; grep -c " /s tmpfs ro" /proc/mounts; touch /e/f; stat -c %g /e/f; df -k /m | awk "END { print \\$2 }"';
  const lines = await pods.output('a', {
    securityContext: { runAsUser: 1500, fsGroup: 2500 },
    volumes: [
      { name: 's', secret: { secretName: 's', defaultMode: 0o400 } },
      { name: 'e', emptyDir: {} },
      { name: 'm', emptyDir: { medium: 'Memory', sizeLimit: '1Mi' } },
    ],
    containers: [shell('main', script, { volumeMounts: [mount('s', '/s'), mount('e', '/e'), mount('m', '/m')] })],
  });
  expect(lines).toEqual(['tmpfs', '440 0:2500', 'k', '1', '2500', '1024']);
});

test('a subPath that is a link out of its volume keeps the container from starting', async ({
  pods,
  scratch,
  expect,
}) => {
  await pods.create('a', {
    volumes: [{ name: 'e', emptyDir: {} }],
    initContainers: [shell('init', `ln -s ${scratch} /e/link`, { volumeMounts: [mount('e', '/e')] })],
    containers: [shell('main', idle, { volumeMounts: [mount('e', '/e', { subPath: 'link/new' })] })],
  });
  await pods.main('a', {
    state: {
      waiting: { reason: 'CreateContainerConfigError', message: expect.stringContaining('outside of the volume') },
    },
  });
  expect(readdirSync(scratch)).toEqual([]);
});

test('a volume can be mounted inside a read-only one, which still gets its updates', async ({
  pods,
  client,
  namespace,
  expect,
}) => {
  const metadata = { namespace, name: 'settings' };
  await client.create(ConfigMaps, { metadata, data: { top: 'one' } });
  await client.create(Secrets, { metadata, stringData: { key: 'two' } });
  await pods.create('a', {
    volumes: [
      { name: 'outer', configMap: { name: 'settings' } },
      { name: 'inner', secret: { secretName: 'settings' } },
    ],
    containers: [shell('main', idle, { volumeMounts: [mount('inner', '/app/deep/keys'), mount('outer', '/app/')] })],
  });
  await pods.ready('a');
  await client.patch(ConfigMaps, metadata, { data: { top: 'new' } });
  await eventually(async () => expect(await pods.exec('a', 'cat /app/top /app/deep/keys/key')).toBe('newtwo'));
});

test('a subPath may follow a link within its volume, but neither a link nor a variable leads up from it', async ({
  pods,
  expect,
}) => {
  const prepare = 'cd /e; mkdir real; echo inside >real/note; ln -s real near; ln -s real/../.. up';
  const using = (fields: object) => ({
    volumes: [{ name: 'e', emptyDir: {} }],
    initContainers: [shell('init', prepare, { volumeMounts: [mount('e', '/e')] })],
    containers: [
      shell('main', 'cat /e/note', { env: [{ name: 'UP', value: '..' }], volumeMounts: [mount('e', '/e', fields)] }),
    ],
  });
  const refused = (words: string) => ({ state: { waiting: { message: expect.stringContaining(words) } } });
  await pods.create('link', using({ subPath: 'up' }));
  await pods.create('variable', using({ subPathExpr: '$(UP)' }));
  expect(await pods.output('near', using({ subPath: 'near' }))).toEqual(['inside']);
  await pods.main('link', refused('outside of the volume'));
  await pods.main('variable', refused("without '..'"));
});

test("a hostPath is in the node's own folder, and outlives a pod that mounted part of it", async ({
  pods,
  cluster,
  kubectl,
  namespace,
  expect,
}) => {
  const fields = {
    env: [{ name: 'PART', value: 'part' }],
    volumeMounts: [mount('h', '/h', { subPathExpr: '$(PART)' })],
  };
  const volumes = [{ name: 'h', hostPath: { path: `/${namespace}`, type: 'DirectoryOrCreate' } }];
  await pods.output('a', { volumes, containers: [shell('main', 'echo kept >/h/note', fields)] });
  await kubectl('delete pod a');
  expect(readFileSync(join(cluster.node('node-1').hostPathRoot, namespace, 'part/note'), 'utf8')).toBe('kept\n');
});

test("a claim's data outlives its pods, and goes with the claim", async ({
  pods,
  cluster,
  client,
  kubectl,
  namespace,
  expect,
}) => {
  const metadata = { namespace, name: 'data' };
  await client.create(PersistentVolumeClaims, {
    metadata,
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } },
  });
  const using = (script: string, securityContext: object) => ({
    securityContext,
    volumes: [{ name: 'd', persistentVolumeClaim: { claimName: 'data' } }],
    containers: [shell('main', script, { volumeMounts: [mount('d', '/d')] })],
  });
  await pods.output('writer', using('umask 077; mkdir /d/deep; echo kept >/d/deep/note', { runAsUser: 1000 }));
  expect(await pods.output('reader', using('cat /d/deep/note', { runAsUser: 2000, fsGroup: 3000 }))).toEqual(['kept']);

  const { spec } = await client.get(PersistentVolumeClaims, metadata);
  const folder = join(cluster.node('node-1').hostPathRoot, 'var/lib/coracle/volumes', spec.volumeName ?? '');
  expect(existsSync(folder)).toBe(true);
  await kubectl('delete pod/writer pod/reader pvc/data');
  await until(() => !existsSync(folder));
});

test("a pod finds the API by name, and its mounted token is its service account's", async ({
  pods,
  cluster,
  namespace,
  expect,
}) => {
  await pods.create('a', {});
  await pods.ready('a');
  const folder = '/var/run/secrets/kubernetes.io/serviceaccount';
  expect(
    await pods.exec('a', `cat ${folder}/namespace; nc -w 10 kubernetes.default.svc 443 </dev/null && echo " reached"`),
  ).toBe(`${namespace} reached`);
  const [token, ca] = [await pods.exec('a', `cat ${folder}/token`), await pods.exec('a', `cat ${folder}/ca.crt`)];
  const client = Client.fromConnection({ servers: cluster.client.connection.servers, ca, token: () => token });
  await expect(client.list(Secrets, { namespace })).rejects.toThrow(`system:serviceaccount:${namespace}:default`);
  await client.close();
});

test('a pod gets its host name, hosts file and resolver', async ({ pods, namespace, expect }) => {
  const lines = await pods.output('a', {
    hostname: 'one',
    subdomain: 'set',
    hostAliases: [{ ip: '192.0.2.7', hostnames: ['alias'] }],
    dnsConfig: { searches: ['example.test'] },
    containers: [shell('main', 'hostname -f; grep alias /etc/hosts; grep search /etc/resolv.conf')],
  });
  const search = expect.stringMatching(
    `^search ${namespace}.svc.cluster.local svc.cluster.local cluster.local.* example.test$`,
  );
  expect(lines).toEqual([`one.set.${namespace}.svc.cluster.local`, '192.0.2.7\talias', search]);
});

test('logs --follow loses no line across rotations', async ({ pods, kubectl, cluster, namespace, expect }) => {
  const script = 'echo waiting; for i in 1 2 3; do until [ -e /tmp/$i ]; do sleep 0.1; done; seq $i"000" $i"099"; done';
  const { metadata } = await pods.create('a', { containers: [shell('main', `${script}; ${idle}`)] });
  await pods.ready('a');
  const current = join(cluster.node('node-1').podLogs, `${namespace}_a_${metadata.uid}`, 'main/0.log');
  const follower = kubectl.start('logs -f a');
  let [followed, expected] = ['', 'waiting\n'];
  follower.stdout.on('data', (chunk) => (followed += chunk));
  try {
    await eventually(() => expect(followed).toBe(expected));
    for (const round of [1, 2, 3]) {
      await pods.exec('a', `touch /tmp/${round}`);
      for (let line = 0; line < 100; line++) expected += `${round * 1000 + line}\n`;
      await eventually(() => expect(followed).toBe(expected));
      await eventually(() => expect(readFileSync(current).length).toBeLessThan(1024));
    }
  } finally {
    follower.kill();
  }
});

test('a growing log is rotated, and only the newest files are kept', async ({ pods, cluster, namespace, expect }) => {
  const { metadata } = await pods.create('a', {
    containers: [shell('main', 'for i in $(seq 300); do seq 50; sleep 0.3; done')],
  });
  const folder = join(cluster.node('node-1').podLogs, `${namespace}_a_${metadata.uid}`, 'main');
  const first = await until(() => readdirSync(folder).find((name) => name !== '0.log'));
  await until(() => !existsSync(join(folder, first)));
  await eventually(() =>
    expect(readdirSync(folder)).toEqual(['0.log', expect.stringMatching(/^0\.log\.\d{8}-\d{6}\.\d{3}$/)]),
  );
});

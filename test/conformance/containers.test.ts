// What only a real container shows: its variables, and how it ends when it is evicted.
import { ConfigMaps, isConditionTrue, isPodReady, Jobs, Pods, Secrets } from '@coracle/api';
import { podTest, shell } from '../pods/pods.fixture.ts';
import { until } from '../support/index.ts';

const test = podTest({ nodes: 1, images: ['busybox:1.36'] }).concurrent;

test("a variable's prefix may be any printable text, and a variable can hold the node's addresses", async ({
  pods,
  client,
  namespace,
  expect,
}) => {
  const metadata = { namespace, name: 'source' };
  await client.create(ConfigMaps, { metadata, data: { 'from-map': '1' } });
  await client.create(Secrets, { metadata, stringData: { 'from-secret': '2' } });
  const prefixes = ['', 'p_', '7-', '$_', '@! ~'];
  const envFrom = prefixes.flatMap((prefix) => [
    { prefix, configMapRef: { name: 'source' } },
    { prefix, secretRef: { name: 'source' } },
  ]);
  const env = [{ name: 'NODE', valueFrom: { fieldRef: { fieldPath: 'status.hostIPs' } } }];
  // A shell would drop the names that it cannot spell.
  const lines = await pods.output('a', { containers: [shell('main', '', { command: ['env'], env, envFrom })] });
  const wanted = prefixes.flatMap((prefix) => [`${prefix}from-map=1`, `${prefix}from-secret=2`]);
  expect(lines).toEqual(expect.arrayContaining([...wanted, `NODE=${(await pods.get('a')).status.hostIP}`]));
});

test('an eviction does not count against a Job whose policy ignores disruptions', async ({
  pods,
  client,
  namespace,
  expect,
}) => {
  // The first pod leaves a mark and waits to be killed. The second finds the mark, and succeeds.
  const main = shell('main', 'test -e /marks/tried || { touch /marks/tried; sleep 600; }', {
    volumeMounts: [{ name: 'marks', mountPath: '/marks' }],
    readinessProbe: { exec: { command: ['test', '-e', '/marks/tried'] }, periodSeconds: 1, timeoutSeconds: 20 },
  });
  const volumes = [{ name: 'marks', hostPath: { path: `/${namespace}`, type: 'DirectoryOrCreate' } }];
  const { metadata } = await client.create(Jobs, {
    metadata: { namespace, name: 'work' },
    spec: {
      completionMode: 'Indexed',
      completions: 1,
      backoffLimit: 0,
      podFailurePolicy: { rules: [{ action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget' }] }] },
      template: { spec: { restartPolicy: 'Never', terminationGracePeriodSeconds: 1, containers: [main], volumes } },
    },
  });
  const { name } = (await until(async () => (await client.list(Pods, { namespace })).items.find(isPodReady))).metadata;
  const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { namespace, name } };
  await client.subresource('POST', Pods, body.metadata, 'eviction', { body });
  await pods.gone(name);
  const { status } = await until(async () =>
    [await client.get(Jobs, metadata)].find(({ status }) =>
      ['Complete', 'Failed'].some((type) => isConditionTrue(status.conditions, type)),
    ),
  );
  expect([status.succeeded, status.failed]).toEqual([1, undefined]);
});

import { findCondition, isPodReady, Pods } from '@coracle/api';
import { eventually, until } from '../support/index.ts';
import { execProbe, idle, mainStatus, mount, podTest, shell } from './pods.fixture.ts';

const test = podTest().concurrent;

const volumes = [{ name: 'data', emptyDir: {} }];
const sharing = (name: string, script: string, fields = {}) =>
  shell(name, script, { volumeMounts: [mount('data', '/data')], ...fields });

test('a crashing container restarts at once, then backs off and shows its last state', async ({
  pods,
  kubectl,
  expect,
}) => {
  await pods.create('a', {
    containers: [shell('main', 'echo bye; exit 3', { terminationMessagePolicy: 'FallbackToLogsOnError' })],
  });
  const lastState = { terminated: { exitCode: 3, reason: 'Error', message: 'bye\n' } };
  await pods.main('a', { restartCount: 1, state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState });
  await pods.event('a', 'BackOff: Back-off restarting failed container main');
  await pods.main('a', { restartCount: 2 });
  expect(await kubectl('logs a --previous')).toContain('bye');
});

test('init containers run in order, and a sidecar spans the main container', async ({ pods, kubectl, expect }) => {
  const side = 'trap "cat /data/order; exit 0" TERM; sleep 0.5; echo side >>/data/order; sleep 600 & wait';
  const initContainers = [
    sharing('one', 'echo one >>/data/order'),
    sharing('side', side, {
      restartPolicy: 'Always',
      startupProbe: execProbe('grep side /data/order', { failureThreshold: 60 }),
    }),
    sharing('two', 'echo two >>/data/order'),
  ];
  await pods.output('a', {
    volumes,
    initContainers,
    terminationGracePeriodSeconds: 60,
    containers: [sharing('main', 'echo main >>/data/order')],
  });
  await eventually(async () => expect(await kubectl('logs a -c side')).toBe('one\nside\ntwo\nmain'));
});

test('a failed init container fails a pod that is never restarted', async ({ pods, expect }) => {
  await pods.create('a', {
    restartPolicy: 'Never',
    initContainers: [shell('init', 'printf why >/dev/termination-log; exit 4')],
  });
  const pod = await pods.phase('a', 'Failed');
  expect(pod.status.initContainerStatuses?.[0]?.state.terminated).toMatchObject({ exitCode: 4, message: 'why' });
  expect(mainStatus(pod)?.state.waiting?.reason).toBe('PodInitializing');
});

test('postStart holds up the next container, and preStop comes before SIGTERM', async ({ pods, client, expect }) => {
  const hook = (script: string) => ({ exec: { command: ['sh', '-c', script] } });
  const lifecycle = {
    postStart: hook('sleep 0.5; printf started >/data/hook'),
    preStop: hook('printf ,stopping >>/data/hook'),
  };
  const main = sharing('main', 'trap "cat /data/hook >/dev/termination-log; exit 0" TERM; sleep 600 & wait', {
    lifecycle,
  });
  const containers = [main, sharing('next', `test -e /data/hook || exit 1; ${idle}`)];
  await pods.create(
    'a',
    { volumes, containers, terminationGracePeriodSeconds: 60 },
    { finalizers: ['example.com/hold'] },
  );
  const { metadata, status } = await pods.ready('a');
  expect(status.containerStatuses?.[1]?.restartCount).toBe(0);
  await client.delete(Pods, metadata);
  await pods.main('a', { state: { terminated: { exitCode: 0, message: 'started,stopping' } } });
  await client.patch(Pods, metadata, { metadata: { finalizers: null } });
  await pods.gone('a');
});

test('a failed postStart hook kills its container', async ({ pods }) => {
  const lifecycle = { postStart: { exec: { command: ['false'] } } };
  await pods.create('a', { restartPolicy: 'Never', containers: [shell('main', 'exec sleep 600', { lifecycle })] });
  await pods.phase('a', 'Failed');
  await pods.event('a', 'FailedPostStartHook');
});

test('a second delete shortens the grace period, also during preStop', async ({ pods, client }) => {
  const containers = [shell('main', 'exec sleep 600', { lifecycle: { preStop: { sleep: { seconds: 500 } } } })];
  await pods.create('a', { containers, terminationGracePeriodSeconds: 600 });
  const { metadata } = await pods.ready('a');
  await client.delete(Pods, metadata);
  await pods.event('a', 'Killing: Stopping container main');
  await client.delete(Pods, metadata, { gracePeriodSeconds: 1 });
  await pods.gone('a');
});

test('activeDeadlineSeconds fails a running pod', async ({ pods, expect }) => {
  await pods.create('a', { activeDeadlineSeconds: 2 });
  expect((await pods.phase('a', 'Failed')).status.reason).toBe('DeadlineExceeded');
});

test('HTTP and TCP probes decide on readiness and on restarts', async ({ pods, expect }) => {
  const timing = { periodSeconds: 1, timeoutSeconds: 10 };
  const fields = {
    ports: [{ name: 'web', containerPort: 8080 }],
    startupProbe: { tcpSocket: { port: 'web' }, failureThreshold: 60, ...timing },
    readinessProbe: { httpGet: { port: 'web', path: '/ready' }, failureThreshold: 1, ...timing },
    livenessProbe: { httpGet: { port: 8080, path: '/alive' }, failureThreshold: 2, ...timing },
  };
  await pods.create('a', { containers: [shell('main', 'touch /tmp/alive; exec httpd -f -p 8080 -h /tmp', fields)] });
  const first = await pods.main('a', { started: true, ready: false });
  await pods.event('a', 'Unhealthy: Readiness probe failed: HTTP probe failed with statuscode: 404');
  await pods.exec('a', 'touch /tmp/ready');
  await pods.ready('a');
  await pods.exec('a', 'rm /tmp/ready');
  await pods.main('a', { ready: false, restartCount: 0 });
  await pods.exec('a', 'rm /tmp/alive');
  const second = await pods.main('a', { restartCount: 1, lastState: { terminated: { exitCode: 137 } } });
  expect(second.status.podIP).toBe(first.status.podIP);
  await pods.event('a', 'Killing: Container main failed liveness probe, will be restarted');
});

test('a startup probe that outlasts its timeout fails', async ({ pods }) => {
  const startupProbe = execProbe('exec sleep 30', { timeoutSeconds: 1, failureThreshold: 1 });
  await pods.create('a', { restartPolicy: 'Never', containers: [shell('main', 'exec sleep 600', { startupProbe })] });
  await pods.phase('a', 'Failed');
  await pods.event('a', 'Startup probe failed: command timed out');
});

test('a readiness gate keeps a running pod unready until someone opens it', async ({ pods, client, expect }) => {
  await pods.create('a', { readinessGates: [{ conditionType: 'example.com/gate' }] });
  const pod = await pods.main('a', { ready: true });
  expect(findCondition(pod.status.conditions, 'Ready')?.reason).toBe('ReadinessGatesNotReady');
  const conditions = [{ type: 'example.com/gate', status: 'True' }];
  await client.patch(Pods, pod.metadata, { status: { conditions } }, { subresource: 'status', strategic: true });
  await pods.ready('a');
});

test('the node puts right a status that someone else has changed', async ({ pods, client, expect }) => {
  await pods.create('a', {});
  const { metadata } = await pods.ready('a');
  const conditions = [{ type: 'Ready', status: 'False' }];
  expect(
    isPodReady(
      await client.patch(Pods, metadata, { status: { conditions } }, { subresource: 'status', strategic: true }),
    ),
  ).toBe(false);
  await pods.ready('a');
});

test("an ephemeral container sees its target's processes", async ({ pods, kubectl, expect }) => {
  await pods.create('a', { containers: [shell('main', 'exec sleep 601')] });
  await pods.ready('a');
  await kubectl('debug a --profile=general --image=busybox:1.36 --target=main -c look -- ps');
  await eventually(async () => expect(await kubectl('logs a -c look')).toContain('sleep 601'));
  const pod = await until(
    async () => (await pods.get('a')).status.ephemeralContainerStatuses?.[0]?.state.terminated && pods.get('a'),
  );
  expect(isPodReady(pod)).toBe(true);
});

test('a new image restarts the container in place', async ({ pods, kubectl }) => {
  await pods.create('a', {});
  await pods.ready('a');
  await kubectl('set image pod/a main=nginx:1.27');
  await pods.main('a', { image: 'docker.io/library/nginx:1.27', restartCount: 1, ready: true });
});

test('a command that does not exist is a RunContainerError', async ({ pods }) => {
  await pods.create('a', { containers: [shell('main', '', { command: ['/missing'] })] });
  await pods.main('a', {
    state: { waiting: { reason: 'RunContainerError' } },
    lastState: { terminated: { reason: 'StartError', exitCode: 128 } },
  });
  await pods.event('a', '/missing');
});

test('a pod that bypasses the scheduler and does not fit is refused', async ({ pods, kubectl, expect }) => {
  await pods.create('a', {
    nodeName: 'node-1',
    containers: [shell('main', idle, { resources: { requests: { cpu: '5000' } } })],
  });
  expect((await pods.phase('a', 'Failed')).status.message).toContain("Node didn't have enough resource: cpu");
  expect(await kubectl('get pod a')).toContain('OutOfcpu');
  await kubectl('delete pod a');
});

test('an exec probe may name a variable', async ({ pods }) => {
  const readinessProbe = { exec: { command: ['test', '$(WORD)', '=', 'yes'] }, timeoutSeconds: 20 };
  await pods.create('a', {
    containers: [shell('main', idle, { env: [{ name: 'WORD', value: 'yes' }], readinessProbe })],
  });
  await pods.ready('a');
});

test('under OnFailure a container that fails its probe is restarted although it exits cleanly', async ({ pods }) => {
  const script = 'trap "touch /data/well; exit 0" TERM; touch /tmp/trapped; sleep 600 & wait';
  const livenessProbe = execProbe('test -e /data/well || ! test -e /tmp/trapped', { failureThreshold: 1 });
  await pods.create('a', {
    restartPolicy: 'OnFailure',
    terminationGracePeriodSeconds: 60,
    volumes,
    containers: [sharing('main', script, { livenessProbe })],
  });
  await pods.main('a', { restartCount: 1, ready: true, lastState: { terminated: { exitCode: 0 } } });
});

test('exec reaches a container whose postStart hook is still running', async ({ pods }) => {
  const postStart = { exec: { command: ['sh', '-c', 'until [ -e /tmp/go ]; do sleep 0.1; done'] } };
  await pods.create('a', { containers: [shell('main', idle, { lifecycle: { postStart } })] });
  await pods.event('a', 'Started');
  await pods.main('a', { state: { waiting: { reason: 'ContainerCreating' } } });
  await pods.exec('a', 'touch /tmp/go');
  await pods.ready('a');
});

test("a sidecar's preStop hook runs while the main container is still stopping", async ({ pods, client }) => {
  const preStop = { exec: { command: ['touch', '/data/drained'] } };
  await pods.create('a', {
    volumes,
    terminationGracePeriodSeconds: 600,
    initContainers: [sharing('side', idle, { restartPolicy: 'Always', lifecycle: { preStop } })],
    containers: [sharing('main', 'until [ -e /data/drained ]; do sleep 0.1; done')],
  });
  await client.delete(Pods, (await pods.ready('a')).metadata);
  await pods.gone('a');
});

/** No test image speaks gRPC, so this serves the node's network for a pod on it. Only `shop` is SERVING. */
const healthService = `require('node:http2').createServer(async (request, response) => {
  const isServing = Buffer.concat(await request.toArray()).includes('shop');
  response.setHeader('content-type', 'application/grpc');
  response.addTrailers({ 'grpc-status': 0 });
  response.end(Buffer.from([0, 0, 0, 0, 2, 8, isServing ? 1 : 2]));
}).listen(9555);
process.stdin.on('end', process.exit).resume();`;

test('a gRPC probe follows the health service', async ({ pods, cluster, onTestFinished }) => {
  for (const service of ['shop', 'other']) {
    const readinessProbe = { grpc: { port: 9555, service }, periodSeconds: 1, timeoutSeconds: 20 };
    await pods.create(service, { hostNetwork: true, containers: [shell('main', idle, { readinessProbe })] });
  }
  await pods.event('shop', 'failed to connect service');
  const server = cluster.node('node-1').run.start([process.execPath, '--eval', healthService]);
  onTestFinished(() => void server.stdin.end());
  await pods.ready('shop');
  await pods.event('other', 'Readiness probe failed: service unhealthy (responded with "NOT_SERVING")');
});

test('under Never a new image still restarts a running container', async ({ pods, kubectl }) => {
  await pods.create('a', { restartPolicy: 'Never' });
  await pods.ready('a');
  await kubectl('set image pod/a main=nginx:1.27');
  await pods.main('a', { restartCount: 1, ready: true });
});

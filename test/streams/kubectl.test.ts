import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { get } from 'node:https';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { Exec, KubeConfig, PortForward } from '@kubernetes/client-node';
import { WebSocket } from 'ws';
import { execProbe, idle, podTest, shell } from '../pods/pods.fixture.ts';
import { eventually, fetchPage, start, tool, until } from '../support/index.ts';
import { upstreamProgram } from '../support/upstream.ts';

const test = podTest();

/** Serves a page, and at `/cgi-bin/echo` the request's headers as variables. */
const server = shell(
  'main',
  `mkdir -p /tmp/www/cgi-bin; cd /tmp/www; echo hello >index.html; echo '<a href="/next">' >links.html
   printf '#!/bin/sh\\necho Content-Type: text/plain; echo; env\\n' >cgi-bin/echo; chmod +x cgi-bin/echo; exec httpd -f -p 8080`,
  { ports: [{ name: 'web', containerPort: 8080 }], readinessProbe: execProbe('wget -qO- 127.0.0.1:8080') },
);

function outputOf(child: ChildProcessWithoutNullStreams): () => string {
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  return () => output;
}

test.concurrent('logs selects lines, and follows a container until it ends', async ({ pods, kubectl, expect }) => {
  const script = 'seq 3; until [ -e /tmp/go ]; do sleep 0.1; done; echo last';
  await pods.create('talker', { restartPolicy: 'Never', containers: [shell('main', script)] });
  await pods.ready('talker');
  const follower = kubectl.start('logs -f talker');
  const ended = once(follower, 'close');
  const followed = outputOf(follower);
  await until(() => followed() === '1\n2\n3\n');

  expect(await kubectl('logs talker --tail 1 --timestamps')).toMatch(/^\d{4}-\S+\.\d{9}\S+ 3$/);
  expect(await kubectl('logs talker --since 1h --limit-bytes 3')).toBe('1\n2');
  expect(await kubectl('logs talker --since-time 2999-01-01T00:00:00Z')).toBe('');
  expect((await kubectl.attempt('logs talker --previous')).stderr).toContain('previous terminated container "main"');

  await kubectl.attempt('exec talker -- touch /tmp/go');
  expect(await ended).toEqual([0, null]);
  expect(followed()).toBe('1\n2\n3\nlast\n');
});

test.concurrent('a log is served over WebSocket, as bytes or as base64', async ({
  client,
  pods,
  namespace,
  expect,
}) => {
  await pods.create('greeter', { containers: [shell('main', `echo hello; ${idle}`)] });
  await pods.ready('greeter');
  const { ca, cert, key, servers } = client.connection;
  async function read(protocols: string[]) {
    const socket = new WebSocket(`${servers[0]}/api/v1/namespaces/${namespace}/pods/greeter/log`, protocols, {
      ca,
      cert,
      key,
    });
    let text = '';
    socket.on('message', (message) => (text += message));
    const [code] = await once(socket, 'close');
    return [code, text];
  }
  await eventually(async () => expect(await read(['binary.k8s.io'])).toEqual([1000, 'hello\n']));
  expect(await read([])).toEqual([1000, 'hello\n']);
  expect(await read(['base64.binary.k8s.io'])).toEqual([1000, btoa('hello\n')]);
});

test.concurrent("a node has a machine's usual files, and serves its logs but nothing beside them", async ({
  pods,
  kubectl,
  expect,
}) => {
  const script = `cd /host/var/log; echo line >own.log; ln -s ../../etc/hosts out; ln -s /etc/passwd away; mkfifo pipe
    stat -c %a /host/tmp; head -n 1 /host/etc/hosts | cut -f 1; ${idle}`;
  await pods.create('visitor', {
    nodeName: 'node-1',
    securityContext: { seLinuxOptions: { level: 's0:c0,c1' } },
    containers: [shell('main', script, { volumeMounts: [{ name: 'host', mountPath: '/host' }] })],
    volumes: [{ name: 'host', hostPath: { path: '/' } }],
  });
  await eventually(async () => expect(await kubectl('logs visitor')).toBe('1777\n127.0.0.1'));
  const logs = 'get --raw /api/v1/nodes/node-1/proxy/logs/';
  expect(await kubectl(logs)).toContain('own.log');
  expect(await kubectl(`${logs}own.log`)).toBe('line');
  for (const name of ['out', 'away', 'pipe', 'absent'])
    expect((await kubectl.attempt(logs + name)).stderr).toContain('NotFound');
  expect(await kubectl(logs)).not.toContain('absent');
});

test.concurrent('logs --previous shows the run before a restart', async ({ pods, kubectl, expect }) => {
  const script = `[ -e /state/ran ] || { touch /state/ran; echo first; exit 1; }; echo second; ${idle}`;
  const container = shell('main', script, { volumeMounts: [{ name: 'state', mountPath: '/state' }] });
  await pods.create('crasher', { containers: [container], volumes: [{ name: 'state' }] });
  await pods.main('crasher', { restartCount: 1, ready: true });
  expect(await kubectl('logs crasher --previous')).toBe('first');
  await eventually(async () => expect(await kubectl('logs crasher')).toBe('second'));
});

test.concurrent('a container that has not started says why', async ({ pods, kubectl, namespace, expect }) => {
  await pods.create('stuck', { containers: [shell('main', idle, { image: 'absent:1', imagePullPolicy: 'Never' })] });
  await pods.main('stuck', { state: { waiting: { reason: 'ErrImageNeverPull' } } });
  const refusal = async (args: string) => (await kubectl.attempt(args)).stderr;
  const path = `/api/v1/namespaces/${namespace}/pods/stuck`;
  expect(await refusal('logs stuck')).toContain('is waiting to start: ErrImageNeverPull');
  expect(await refusal('exec stuck -- true')).toContain('container not found ("main")');
  expect(await refusal(`get --raw ${path}/log?container=../other`)).toContain('is not valid for pod stuck');
  expect(await refusal(`get --raw ${path}/log?tailLines=-1`)).toContain('must be greater than or equal to 0');
  expect(await refusal(`get --raw ${path}/exec?command=true&stdout=1`)).toContain('Upgrade request required');
});

test.concurrent('exec and cp carry input, both outputs and the exit code', async ({
  pods,
  kubectl,
  scratch,
  expect,
}) => {
  await pods.create('box', {});
  await pods.ready('box');
  const command = ['sh', '-c', 'cat; echo "$0" >&2; exit 7', 'a&b=c %20'];
  expect(await kubectl.attempt(['exec', '-i', 'box', '--', ...command], { input: 'typed\n' })).toEqual({
    code: 7,
    stdout: 'typed\n',
    stderr: 'a&b=c %20\ncommand terminated with exit code 7\n',
  });

  const bytes = randomBytes(2_000_000);
  await writeFile(join(scratch, 'sent'), bytes);
  await kubectl(`cp ${scratch}/sent box:/tmp/file`);
  await kubectl(`cp box:/tmp/file ${scratch}/back`);
  expect(bytes.equals(await readFile(join(scratch, 'back')))).toBe(true);
});

test.concurrent('over WebSocket v5 a client ends its input and sizes its terminal, and SPDY works too', async ({
  cluster,
  client,
  pods,
  namespace,
  expect,
}) => {
  await pods.create('box', {});
  await pods.ready('box');
  const { ca, cert, key, servers } = client.connection;
  async function exec(options: string, script: string, ...messages: Buffer[]) {
    const command = `command=sh&command=-c&command=${encodeURIComponent(script)}`;
    const url = `${servers[0]}/api/v1/namespaces/${namespace}/pods/box/exec?stdin=1&stdout=1&stderr=1&${options}&${command}`;
    const socket = new WebSocket(url, ['v4.channel.k8s.io', 'v5.channel.k8s.io'], { ca, cert, key });
    const channels = ['', '', '', ''];
    socket.on('message', (message: Buffer) => (channels[message[0]] += message.subarray(1)));
    await once(socket, 'open');
    for (const message of messages) socket.send(message);
    const [code] = await once(socket, 'close');
    expect([socket.protocol, code]).toEqual(['v5.channel.k8s.io', 1000]);
    return { stdout: channels[1], stderr: channels[2], status: JSON.parse(channels[3]) };
  }
  const meaningless = [Buffer.of(), Buffer.of(255), Buffer.of(9, 1), Buffer.of(1, 1), Buffer.of(255, 1)];
  const input = [Buffer.alloc(3_000_001), Buffer.of(255, 0), Buffer.from('\0late')];
  expect(await exec('', 'wc -c; echo no >&2; exit 3', ...meaningless, ...input)).toMatchObject({
    stdout: '3000000\n',
    stderr: 'no\n',
    status: { reason: 'NonZeroExitCode', details: { causes: [{ message: '3' }] } },
  });
  const size = Buffer.from('\x04{"Width":91,"Height":17}');
  expect(
    await exec('tty=1', 'until [ "$(stty size 2>&1)" = "17 91" ]; do sleep 0.1; done; echo sized', size),
  ).toMatchObject({
    stdout: 'sized\r\n',
    status: { status: 'Success' },
  });

  const env = { KUBECONFIG: cluster.kubeconfig, KUBECTL_REMOTE_COMMAND_WEBSOCKETS: 'false' };
  expect(await tool('kubectl', [`-n=${namespace}`], env)('exec -i box -- cat', { input: 'typed' })).toBe('typed');
});

test.concurrent('run -it attaches a terminal', async ({ cluster, namespace, expect }) => {
  const container = shell('main', 'read line; tty; echo "got $line"', { stdin: true, stdinOnce: true, tty: true });
  const overrides = JSON.stringify({ spec: { containers: [container] } });
  const env = { KUBECONFIG: cluster.kubeconfig, KUBECTL: upstreamProgram('kubectl'), OVERRIDES: overrides };
  const run = `"$KUBECTL" -n ${namespace} run main -it --restart Never --image busybox:1.36 --overrides "$OVERRIDES"`;
  // kubectl asks for a terminal only if it has one itself, which `script` gives it.
  const terminal = start('script', ['-qec', run, '/dev/null'], { env });
  const ended = once(terminal, 'close');
  const screen = outputOf(terminal);
  await until(() => screen().includes('pressing enter'));
  terminal.stdin.write('words\n');
  expect(await ended).toEqual([0, null]);
  expect(screen()).toMatch(/\/dev\/pts\/\d+\s+got words/);
});

test.concurrent('debug adds a container that sees its target, and attach reaches it', async ({
  pods,
  kubectl,
  expect,
}) => {
  await pods.create('patient', {});
  await pods.ready('patient');
  await kubectl('debug patient -c doctor --image busybox:1.36 --target main --profile general -i --attach=false -- sh');
  await until(async () => (await pods.get('patient')).status.ephemeralContainerStatuses?.[0]?.state?.running);
  const session = kubectl.start('attach patient -c doctor -i');
  const ended = once(session, 'close');
  const output = outputOf(session);
  session.stdin.write('cat /proc/1/cmdline\n');
  await until(() => output().includes('sleep 600'));
  session.stdin.write('exit\n');
  await ended;
  expect(await kubectl('logs patient -c doctor')).toContain('sleep 600');
});

test.concurrent('port-forward and the proxies reach a pod', async ({ client, pods, kubectl, namespace, expect }) => {
  await pods.create('web', { containers: [server] }, { labels: { app: 'web' } });
  await kubectl('create service clusterip web --tcp 80:8080');
  await pods.ready('web');

  const forwarder = kubectl.start('port-forward -v=6 --address 127.0.0.1 web :8080');
  const said = outputOf(forwarder);
  const address = await until(() => /Forwarding from (\S+)/.exec(said())?.[1]);
  expect(await Promise.all([1, 2].map(() => fetchPage(`http://${address}/`)))).toEqual(['hello\n', 'hello\n']);
  // After a refusal of the WebSocket, kubectl would have tried SPDY with a POST.
  expect(said()).toContain('negotiated protocol: portforward.k8s.io');
  expect(said()).not.toMatch(/fallback|POST/);
  forwarder.kill();

  const root = `/api/v1/namespaces/${namespace}`;
  expect(await kubectl(`get --raw ${root}/pods/web/proxy`)).toBe('hello');
  await eventually(async () => expect(await kubectl(`get --raw ${root}/services/http:web:80/proxy/`)).toBe('hello'));
  expect((await kubectl.attempt(`get --raw ${root}/services/web:81/proxy/`)).stderr).toContain('ServiceUnavailable');

  expect(await kubectl(`get --raw ${root}/pods/web/proxy/links.html`)).toBe(`<a href="${root}/pods/web/proxy/next">`);
  const { ca, cert, key, servers } = client.connection;
  const [redirect] = await once(
    get(`${servers[0]}${root}/pods/web/proxy?a`, { ca, cert, key, method: 'HEAD' }),
    'response',
  );
  expect([redirect.resume().statusCode, redirect.headers.location]).toEqual([301, `${root}/pods/web/proxy/?a`]);

  const asAnother = '--as admin-too --as-group system:masters';
  const seen = await kubectl(`create ${asAnother} --raw ${root}/pods/web:8080/proxy/cgi-bin/echo?a=%2F -f -`, {
    input: 'sent',
  });
  expect(seen).toContain('QUERY_STRING=a=%2F');
  expect(seen).toContain('HTTP_USER_AGENT=kubectl');
  expect(seen).not.toMatch(/IMPERSONATE|AUTHORIZATION/);
});

test.concurrent('top shows what a busy pod and its node use', async ({ pods, kubectl, expect }) => {
  const resources = { limits: { cpu: '50m', memory: '64Mi' } };
  await pods.create(
    'busy',
    { containers: [shell('main', 'while :; do :; done', { resources })] },
    { labels: { busy: 'yes' } },
  );
  await pods.ready('busy');
  await eventually(async () =>
    expect(await kubectl('top pod -l busy --no-headers')).toMatch(/^busy +[1-9]\dm +\d+Mi$/),
  );
  await eventually(async () =>
    expect(await kubectl('top node --no-headers')).toMatch(/^node-1 +[1-9]\d*m +\d+% +\d+Mi/),
  );
  await kubectl('delete pod busy --wait=false');
});

test.concurrent('the JavaScript client runs a command and forwards a port over WebSocket', async ({
  cluster,
  pods,
  namespace,
  expect,
}) => {
  await pods.create('web', { containers: [server] });
  await pods.ready('web');
  const config = new KubeConfig();
  config.loadFromFile(cluster.kubeconfig);
  let received = '';
  const sink = () => new PassThrough().on('data', (chunk) => (received += chunk));

  const status = await new Promise((resolve, reject) => {
    new Exec(config).exec(namespace, 'web', 'main', ['echo', 'ran'], sink(), null, null, false, resolve).catch(reject);
  });
  expect(status).toMatchObject({ status: 'Success' });
  await until(() => received === 'ran\n');

  const request = new PassThrough();
  await new PortForward(config).portForward(namespace, 'web', [8080], sink(), null, request);
  request.write('GET / HTTP/1.0\r\n\r\n');
  await until(() => received.includes('hello'));
});

// What a server sees of a client that a kubeconfig describes.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createSecureServer } from 'node:http2';
import { createServer as createTcpServer, connect as dial } from 'node:net';
import { join } from 'node:path';
import { Client, loadKubeconfig } from '@coracle/client';
import { afterEach, expect, onTestFinished, vi } from 'vitest';
import { createAuthority, createSigner } from '../../packages/cluster/src/parts/credentials/certificates.ts';
import * as x509 from '../../packages/cluster/src/parts/credentials/x509.ts';
import { coracleEntry, scratchTest as test, tool } from '../support/index.ts';

afterEach(() => vi.unstubAllEnvs());

const root = createAuthority('root');
const intermediate = certifiedBy(root, createAuthority('intermediate'));
const hosts = ['127.0.0.1', 'api.example'];
const serving = createSigner(intermediate)({ user: 'server', usages: ['server'], hosts });
const V1 = 'client.authentication.k8s.io/v1';

function certifiedBy(parent, { cert, key }) {
  const [issuer, { subject, publicKey }] = [parent.cert, cert].map((pem) =>
    x509.readCertificate(new X509Certificate(pem).raw),
  );
  const content = { issuer: issuer.subject, subject, publicKey, extensions: x509.authorityExtensions(publicKey) };
  return { cert: x509.certificate(content, createPrivateKey(parent.key)), key };
}

async function listen(server): Promise<number> {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

/** Answers with what it was sent, and with 401 to whoever is called `stale`. */
function mirror(): Promise<number> {
  const tls = {
    key: serving.key,
    cert: serving.cert + intermediate.cert,
    requestCert: true,
    rejectUnauthorized: false,
  };
  return listen(
    createSecureServer({ ...tls, allowHTTP1: true }, ({ headers, socket, httpVersion }, response) => {
      const name = socket.getPeerCertificate().subject?.CN;
      const isStale = name === 'stale' || headers.authorization === 'Bearer stale';
      response.writeHead(isStale ? 401 : 200).end(JSON.stringify({ ...headers, name, httpVersion }));
    }),
  );
}

function save(scratch: string, cluster: object, user: object = {}): string {
  const content = {
    'current-context': 'a',
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    clusters: [{ name: 'a', cluster: { 'certificate-authority-data': btoa(root.cert), ...cluster } }],
    users: [{ name: 'a', user }],
  };
  writeFileSync(join(scratch, 'config'), JSON.stringify(content));
  return join(scratch, 'config');
}

async function connect(kubeconfig: string, http2 = false) {
  const client = Client.fromConnection({ ...(await loadKubeconfig({ kubeconfig })), http2 });
  onTestFinished(() => client.close());
  return () => client.request('POST', '/', { body: {} });
}

const direct = async () => ({ server: `https://127.0.0.1:${await mirror()}` });

/** Gives one answer after the other, and notes what it was asked. */
function plugin(scratch: string, ...answers: object[]) {
  const lines = answers.map((status) => JSON.stringify({ apiVersion: V1, kind: 'ExecCredential', status }));
  writeFileSync(join(scratch, 'answers'), `${lines.join('\n')}\n`);
  const script = 'cd "$FOLDER"; printenv KUBERNETES_EXEC_INFO >>asked; sed -n "$(wc -l <asked)p" answers';
  const exec = { apiVersion: V1, command: 'sh', args: ['-c', script], env: [{ name: 'FOLDER', value: scratch }] };
  const asked = () =>
    readFileSync(join(scratch, 'asked'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  return { exec: { ...exec, interactiveMode: 'Never' }, asked };
}

test('the authority may be any certificate of the chain, but not a sibling of the server', async ({ scratch }) => {
  const cluster = await direct();
  const trusting = async ({ cert }) =>
    (await connect(save(scratch, { ...cluster, 'certificate-authority-data': btoa(cert) })))();
  for (const authority of [root, intermediate, serving])
    expect(await trusting(authority)).toHaveProperty('httpVersion');
  const sibling = createSigner(intermediate)({ user: 'server', usages: ['server'], hosts });
  await expect(trusting(sibling)).rejects.toThrow('certificate');
});

test('a password and all parts of an impersonation are sent', async ({ scratch }) => {
  const as = { as: 'zoë', 'as-uid': '7', 'as-groups': ['a', 'b'], 'as-user-extra': { 'acme.com/team': ['x', 'y'] } };
  const ask = await connect(save(scratch, await direct(), { username: 'me', password: 'pass', ...as }));
  expect(await ask()).toMatchObject({
    authorization: `Basic ${btoa('me:pass')}`,
    'impersonate-user': Buffer.from('zoë').toString('latin1'),
    'impersonate-uid': '7',
    'impersonate-group': 'a, b',
    'impersonate-extra-acme.com%2fteam': 'x, y',
  });
});

test('a program is run again after a 401, once for all the requests that got one', async ({ scratch }) => {
  const { exec, asked } = plugin(scratch, { token: 'stale' }, { token: 'fresh' });
  const ask = await connect(save(scratch, await direct(), { exec }));
  expect(await Promise.all([ask(), ask(), ask()])).toMatchObject(Array(3).fill({ authorization: 'Bearer fresh' }));
  expect(asked()).toEqual(Array(2).fill({ apiVersion: V1, kind: 'ExecCredential', spec: { interactive: false } }));
});

test('a second 401 is the answer', async ({ scratch }) => {
  const { exec } = plugin(scratch, { token: 'stale' }, { token: 'stale' }, { token: 'fresh' });
  const ask = await connect(save(scratch, await direct(), { exec }));
  await expect(ask()).rejects.toMatchObject({ code: 401 });
});

test("a program's new certificate replaces the old", async ({ scratch }) => {
  const pairs = ['stale', 'fresh'].map((user) => createSigner(root)({ user, usages: ['client'] }));
  const { exec } = plugin(
    scratch,
    ...pairs.map(({ cert, key }) => ({ clientCertificateData: cert, clientKeyData: key })),
  );
  const ask = await connect(save(scratch, await direct(), { exec }), true);
  expect(await ask()).toMatchObject({ name: 'fresh', httpVersion: '2.0' });
});

test('a program that asks is told about the cluster', async ({ scratch }) => {
  const { exec, asked } = plugin(scratch, { token: 'a' });
  const cluster = { server: 'https://127.0.0.1:1', 'tls-server-name': 'api.example' };
  const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a' } }];
  await connect(save(scratch, { ...cluster, extensions }, { exec: { ...exec, provideClusterInfo: true } }));
  expect(asked()[0].spec.cluster).toEqual({
    ...cluster,
    'certificate-authority-data': btoa(root.cert),
    config: { audience: 'a' },
  });
});

test("a program's prompt reaches the terminal, and what is typed reaches the program", async ({ scratch }) => {
  const script = 'echo "Code? $KUBERNETES_EXEC_INFO" >&2; read code; exit "$code"';
  const exec = { apiVersion: V1, command: 'sh', args: ['-c', script], interactiveMode: 'Always' };
  const env = {
    KUBECONFIG: save(scratch, { server: 'https://127.0.0.1:1' }, { exec }),
    NODE: process.execPath,
    ENTRY: coracleEntry,
  };
  const { stdout } = await tool('script', [], env).attempt(['-qec', '"$NODE" "$ENTRY" why pod/a', '/dev/null'], {
    input: '7\n',
  });
  expect(stdout).toMatch(/Code\? .*"interactive":true.*exited with code 7/s);
});

/** Both proxies lead only to loopback, whatever name they are given. */
async function httpProxy(seen: string[]): Promise<string> {
  const server = createServer().on('connect', ({ url, headers }, socket) => {
    if (headers['proxy-authorization'] !== `Basic ${btoa('me:p@ss')}`) return socket.end('HTTP/1.1 407 Who\r\n\r\n');
    seen.push(url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    relay(socket, Number(url.split(':')[1]));
  });
  return `http://me:p%40ss@127.0.0.1:${await listen(server)}`;
}

async function socksProxy(seen: string[]): Promise<string> {
  const server = createTcpServer(async (socket) => {
    await once(socket, 'data');
    socket.write(Buffer.of(5, 0));
    const [request] = await once(socket, 'data');
    const port = request.readUInt16BE(request.length - 2);
    seen.push(`${request.subarray(5, -2)}:${port}`);
    socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    relay(socket, port);
  });
  return `socks5://127.0.0.1:${await listen(server)}`;
}

function relay(socket, port: number): void {
  socket.pipe(dial(port, '127.0.0.1').on('error', () => {})).pipe(socket);
}

test.for([httpProxy, socksProxy])('both protocols go through a proxy-url: %o', async (start, { scratch }) => {
  const [seen, address] = [[], `api.example:${await mirror()}`];
  const kubeconfig = save(scratch, { server: `https://${address}`, 'proxy-url': await start(seen) });
  expect(await (await connect(kubeconfig))()).toMatchObject({ httpVersion: '1.1' });
  expect(await (await connect(kubeconfig, true))()).toMatchObject({ httpVersion: '2.0' });
  expect(seen).toEqual([address, address]);
});

test("through a proxy the server's name is still checked, and a refusal names the proxy", async ({ scratch }) => {
  const [proxy, port] = [await httpProxy([]), await mirror()];
  const ask = async (host: string, url: string) =>
    (await connect(save(scratch, { server: `https://${host}:${port}`, 'proxy-url': url })))();
  await expect(ask('other.example', proxy)).rejects.toThrow('altnames');
  await expect(ask('127.0.0.2', proxy)).rejects.toThrow('altnames');
  await expect(ask('api.example', proxy.replace('p%40ss', 'wrong'))).rejects.toMatchObject({
    message: expect.stringMatching(/the proxy 127\.0\.0\.1:\d+ gave no tunnel: it answered 407 Who$/),
    sent: false,
  });
});

test('HTTPS_PROXY is used, but not for loopback, and not by a component', async ({ scratch }) => {
  const [seen, port] = [[], await mirror()];
  vi.stubEnv('HTTPS_PROXY', await httpProxy(seen)).stubEnv('NO_PROXY', 'other.example');
  for (const host of hosts) await (await connect(save(scratch, { server: `https://${host}:${port}` })))();
  expect(seen).toEqual([`api.example:${port}`]);
  expect(await loadKubeconfig({ kubeconfig: join(scratch, 'config'), ignoreProxyVariables: true })).not.toHaveProperty(
    'proxy',
  );
});

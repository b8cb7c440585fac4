import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { isLinkLocal } from '@coracle/api';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { expect, onTestFinished, test } from 'vitest';
import { checkNetwork } from './network-checks.ts';

const { signal } = new AbortController();
const local = { host: '127.0.0.1', timeoutSeconds: 10 };

async function webServer() {
  const server = createServer(({ url, headers }, response) => {
    const location = { '/moved': '/missing', '/loop': '/loop' }[url ?? ''];
    if (url !== '/silent')
      response.writeHead(location ? 302 : headers.host === 'shop' ? 200 : 404, location ? { location } : {}).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  const get = (path: string, more = {}) =>
    checkNetwork({ type: 'http', secure: false, headers: [], path, port, ...local, ...more }, signal);
  return { server, port, get };
}

test('an HTTP probe sends its headers, follows redirects and says what it got', async () => {
  const { get, port } = await webServer();
  expect(await get('/', { headers: [{ name: 'Host', value: 'shop' }] })).toBeUndefined();
  expect(await get('moved')).toBe('HTTP probe failed with statuscode: 404');
  expect(await get('/missing', { anyStatus: true })).toBeUndefined();
  expect(await get('/loop')).toContain('stopped after 10 redirects');
  expect(await get('/silent', { timeoutSeconds: 0.05 })).toBe(
    `Get "http://127.0.0.1:${port}/silent": context deadline exceeded (Client.Timeout exceeded while awaiting headers)`,
  );
});

test('a TCP probe passes while the port is open', async () => {
  const { server, port } = await webServer();
  expect(await checkNetwork({ type: 'tcp', port, ...local }, signal)).toBeUndefined();
  await once(server.close(), 'close');
  expect(await checkNetwork({ type: 'tcp', port, ...local }, signal)).toBe(
    `dial tcp 127.0.0.1:${port}: connect: connection refused`,
  );
});

test('a gRPC probe asks the health service about the named service', async () => {
  const server = new Server();
  onTestFinished(() => server.forceShutdown());
  const same = (bytes: Buffer) => bytes;
  const answer = ({ request }, reply) => reply(null, Buffer.from([8, request.toString() === '\n\x04shop' ? 1 : 2]));
  server.register('/grpc.health.v1.Health/Check', answer, same, same, 'unary');
  const port = await new Promise<number>((resolve) =>
    server.bindAsync('127.0.0.1:0', ServerCredentials.createInsecure(), (_, bound) => resolve(bound)),
  );
  const ask = (service: string) => checkNetwork({ type: 'grpc', service, port, ...local }, signal);
  expect(await ask('shop')).toBeUndefined();
  expect(await ask('other')).toBe('service unhealthy (responded with "NOT_SERVING")');
});

test('link-local addresses are told from others', () => {
  expect(['169.254.0.1', '169.25.4.1', '10.169.254.1'].map(isLinkLocal)).toEqual([true, false, false]);
});

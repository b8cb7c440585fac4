import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { createEnvironment } from './controllers/environment.ts';
import { Client } from './rest/client.ts';

/** A server that misbehaves on cue, in ways that a real one does only rarely. */
export async function scriptedServer(handle) {
  const requests = [];
  const server = createServer((request, response) => {
    const url = new URL(request.url, 'http://server');
    const call = {
      method: request.method,
      path: url.pathname,
      query: Object.fromEntries(url.searchParams),
      headers: request.headers,
    };
    requests.push(call);
    const send = (body, code = 200, headers = {}) => response.writeHead(code, headers).end(JSON.stringify(body));
    const emit = (type, object) => response.write(`${JSON.stringify({ type, object })}\n`);
    const open = () => response.flushHeaders();
    handle({ ...call, send, emit, open, end: () => response.end(), cut: () => request.socket.destroy() });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

export function environmentFor(...servers) {
  const stop = new AbortController();
  const client = Client.fromConnection({ servers });
  onTestFinished(() => {
    stop.abort();
    return client.close();
  });
  return createEnvironment(client, { signal: stop.signal, log: { debug() {}, info() {}, warn() {}, error() {} } });
}

export const stored = (name, resourceVersion, uid = name) => ({
  metadata: { name, namespace: 'n', uid, resourceVersion },
});
export const listOf = (resourceVersion, ...items) => ({ metadata: { resourceVersion }, items });

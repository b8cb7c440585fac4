import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { messageOf, SETTLE_PATH } from '@coracle/api';
import type { HostPort } from './flag-types.ts';

interface Answer {
  code: number;
  text: string;
}

/** Of this process and its work queues, in Prometheus' text format. */
export const processMetrics = async () => (await import('./metrics.ts')).registry.metrics();

/** Serves `/livez`, `/readyz` and `/metrics` until `signal` aborts. */
export async function serveHealth(
  { host, port }: HostPort,
  isReady: () => boolean,
  signal: AbortSignal,
  settle?: (request: IncomingMessage) => Promise<object>,
): Promise<void> {
  async function answer(request: IncomingMessage): Promise<Answer> {
    const [path, query = ''] = (request.url ?? '').split('?');
    const verbose = new URLSearchParams(query).has('verbose');
    if (path === '/livez' || path === '/healthz') return report('livez', { ping: true }, verbose);
    if (path === '/readyz') return report('readyz', { ping: true, 'informer-sync': isReady() }, verbose);
    if (path === '/metrics') return { code: 200, text: await processMetrics() };
    if (path === SETTLE_PATH && settle) return { code: 200, text: JSON.stringify(await settle(request)) };
    return { code: 404, text: 'not found; try /livez, /readyz or /metrics\n' };
  }

  const server = createServer(async (request, response) => {
    const { code, text } = await answer(request).catch((error) => ({ code: 500, text: messageOf(error) }));
    response.writeHead(code, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(text);
  });
  await once(server.listen({ host, port, signal }), 'listening').catch((cause) => {
    throw new Error(`cannot serve --health-address ${host}:${port}: ${messageOf(cause)}`, { cause });
  });
}

function report(name: string, checks: Record<string, boolean>, verbose: boolean): Answer {
  const passed = Object.values(checks).every(Boolean);
  if (passed && !verbose) return { code: 200, text: 'ok' };
  const lines = Object.entries(checks).map(([check, ok]) => (ok ? `[+]${check} ok` : `[-]${check} failed`));
  return { code: passed ? 200 : 500, text: `${lines.join('\n')}\n${name} check ${passed ? 'passed' : 'failed'}\n` };
}

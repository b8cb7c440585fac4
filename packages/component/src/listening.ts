// A refused request costs ten times what a refused connection does, and a server that is starting needs the processor.
import { connect } from 'node:net';
import { pause } from '@coracle/client';

const PATIENCE_MS = 3000;

function isRefused(server: string): Promise<boolean> {
  const { hostname, port, protocol } = new URL(server);
  const host = hostname.replace(/^\[|\]$/g, '');
  const socket = connect({ host, port: Number(port) || (protocol === 'https:' ? 443 : 80), timeout: 1000 });
  return new Promise<boolean>((resolve) => {
    socket.on('error', (error: NodeJS.ErrnoException) => resolve(error.code === 'ECONNREFUSED'));
    socket.on('connect', () => resolve(false)).on('timeout', () => resolve(false));
  }).finally(() => socket.destroy());
}

/** Waits while every one of the servers refuses connections, but only for a few seconds. */
export async function whileRefused(servers: readonly string[], signal: AbortSignal): Promise<void> {
  const start = performance.now();
  for (let waited = 0; waited < PATIENCE_MS; waited = performance.now() - start) {
    await pause(20 + waited / 50, signal);
    if ((await Promise.all(servers.map(isRefused))).includes(false)) return;
  }
}

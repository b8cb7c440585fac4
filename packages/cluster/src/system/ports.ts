import { randomInt } from 'node:crypto';
import { connect, createServer } from 'node:net';
import { ClusterError } from './cluster-error.ts';

export function isPortFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer();
    server.once('error', () => resolve(false));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}

export function isListening(address: { host: string; port: number } | { path: string }): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(address);
    socket.once('error', () => resolve(false));
    socket.once('connect', () => {
      socket.destroy();
      resolve(true);
    });
  });
}

/** Longer than a process may take to start. */
const RESERVATION_MS = 120_000;

/**
 * A port looks free until the process that it is meant for listens, so clusters that start together could pick the same
 * one. The reservation is an abstract socket: it belongs to the network namespace, as the port does, and leaves no file.
 * Resolves to false if the port is reserved already.
 */
export function reservePort(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const reservation = createServer((socket) => socket.destroy()).unref();
    reservation.on('error', (error: NodeJS.ErrnoException) => resolve(error.code !== 'EADDRINUSE'));
    reservation.listen(`\0coracle-port-${port}`, () => {
      setTimeout(() => reservation.close(), RESERVATION_MS).unref();
      resolve(true);
    });
  });
}

/** A free port below the NodePort range and the kernel's ephemeral range, where no outgoing connection can take it. */
export async function pickPort(taken: readonly number[] = []): Promise<number> {
  for (let attempt = 0; attempt < 100; attempt++) {
    const port = randomInt(11_000, 30_000);
    if (!taken.includes(port) && (await reservePort(port)) && (await isPortFree(port))) return port;
  }
  throw new ClusterError('Cannot listen on 127.0.0.1. If the loopback interface is down, run: ip link set lo up');
}

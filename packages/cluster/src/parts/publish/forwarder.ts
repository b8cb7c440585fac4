// Carries the connections of published ports into the cluster. It is a process and not a NAT rule, so that the port is
// really held, and so that the kernel need not route loopback addresses to other links.
import { once } from 'node:events';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { messageOf } from '@coracle/api';
import { formatListener, isIngressPort, type PublishedPort } from '../folder/published-port.ts';

export interface ForwardingPlan {
  ports: readonly PublishedPort[];
  /** The addresses of the nodes. */
  nodes: readonly string[];
  /** The address or name of the Ingress proxy. */
  ingress: string;
}

const MAX_CONNECTIONS = 4096;
/** A dead node does not refuse, so the next is asked too after this time. */
const PATIENCE_MS = 1000;
/** Each side may finish sending before the other does, and one that has vanished is noticed. */
const socketOptions = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 };

/** A node that does not serve a port refuses it at once, so asking in turn finds the pod with no help from the API. */
const candidatesFor = ({ nodes, ingress }: ForwardingPlan, target: number) =>
  isIngressPort(target) ? [ingress, ...nodes] : nodes;

function connectToFirst(hosts: readonly string[], port: number, client: Socket): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const untried = [...hosts];
    const waiting = new Set<Socket>();
    let patience: NodeJS.Timeout | undefined;
    const stopTrying = () => {
      clearTimeout(patience);
      for (const socket of waiting) socket.destroy();
      waiting.clear();
    };
    const tryNext = () => {
      clearTimeout(patience);
      const host = untried.shift();
      if (host === undefined) {
        if (waiting.size === 0) reject(new Error(`nothing in the cluster takes connections at port ${port}`));
        return;
      }
      const socket = connect({ host, port, ...socketOptions });
      waiting.add(socket);
      patience = setTimeout(tryNext, PATIENCE_MS);
      socket.on('error', () => waiting.delete(socket) && tryNext());
      socket.once('connect', () => {
        waiting.delete(socket);
        stopTrying();
        resolve(socket);
      });
    };
    client.once('close', stopTrying);
    tryNext();
  });
}

/** A reset tells the peer that the stream was cut, where a plain close would make it look complete. */
function cut(socket: Socket): void {
  if (socket.destroyed) return;
  if (socket.writableEnded) socket.destroy();
  else socket.resetAndDestroy();
}

function splice(from: Socket, to: Socket): void {
  from.pipe(to);
  from.once('close', () => (from.readableEnded && from.writableFinished ? undefined : cut(to)));
}

interface Listener {
  server: Server;
  clients: Set<Socket>;
}

const keyOf = (published: PublishedPort) => `${formatListener(published)}:${published.target}`;

export class Forwarder {
  readonly #listeners = new Map<string, Listener>();
  readonly #warn: (message: string) => void;
  #plan: ForwardingPlan = { ports: [], nodes: [], ingress: '' };

  constructor(warn: (message: string) => void) {
    this.#warn = warn;
  }

  /** A port that stays keeps its connections, and one that goes loses them. Calls must not overlap. */
  async apply(plan: ForwardingPlan): Promise<void> {
    this.#plan = plan;
    const wanted = new Map(plan.ports.map((published) => [keyOf(published), published]));
    for (const [key, { server, clients }] of this.#listeners) {
      if (wanted.delete(key)) continue;
      this.#listeners.delete(key);
      server.close();
      for (const client of clients) cut(client);
    }
    for (const [key, published] of wanted) this.#listeners.set(key, await this.#listen(published));
  }

  async #listen(published: PublishedPort): Promise<Listener> {
    const clients = new Set<Socket>();
    const warn = (error: unknown) => this.#warn(`${formatListener(published)}: ${messageOf(error)}`);
    const server = createServer(socketOptions, async (client) => {
      clients.add(client);
      client.on('error', () => client.destroy()).once('close', () => clients.delete(client));
      try {
        const upstream = await connectToFirst(candidatesFor(this.#plan, published.target), published.target, client);
        splice(client, upstream);
        splice(upstream, client);
      } catch (error) {
        warn(error);
        cut(client);
      }
    });
    server.maxConnections = MAX_CONNECTIONS;
    await once(server.listen({ host: published.address, port: published.port, ipv6Only: true }), 'listening');
    server.on('error', warn);
    return { server, clients };
  }
}

// With `externalTrafficPolicy: Local`, only the nodes that have one of the Service's pods can serve it. A load balancer
// learns which by asking each node at the Service's `healthCheckNodePort`.
import { createServer, type Server, type ServerResponse } from 'node:http';
import { messageOf, type Service, unproxiedLabel } from '@coracle/api';
import type { EventRecorder } from '@coracle/client';
import type { ServiceAndSlices } from './plans.ts';

interface HealthCheck {
  readonly server: Server;
  current: ServiceAndSlices;
}

const MAX_CONNECTIONS = 100;
const TIMEOUT_MS = 10_000;

export class HealthChecks {
  readonly #node: { name: string; address: string };
  readonly #events: Pick<EventRecorder, 'warning'>;
  readonly #byPort = new Map<number, HealthCheck>();

  constructor(node: { name: string; address: string }, events: Pick<EventRecorder, 'warning'>) {
    this.#node = node;
    this.#events = events;
  }

  /** A port that could not be opened is tried again at the next call. */
  sync(all: readonly ServiceAndSlices[]): void {
    const wanted = new Map<number, ServiceAndSlices>();
    for (const each of all) {
      const { metadata, spec } = each.service;
      if (spec.healthCheckNodePort && !unproxiedLabel(metadata)) wanted.set(spec.healthCheckNodePort, each);
    }
    for (const [port, { server }] of this.#byPort) {
      if (wanted.has(port)) continue;
      server.close().closeAllConnections();
      this.#byPort.delete(port);
    }
    for (const [port, current] of wanted) {
      const check = this.#byPort.get(port);
      if (check) check.current = current;
      else this.#open(port, current);
    }
  }

  #open(port: number, current: ServiceAndSlices): void {
    const server = createServer((_, response) => this.#answer(check.current, response)).setTimeout(TIMEOUT_MS);
    const check = { server, current };
    this.#byPort.set(port, check);
    server.maxConnections = MAX_CONNECTIONS;
    server.on('error', (error) => {
      server.close();
      if (this.#byPort.get(port) === check) this.#byPort.delete(port);
      this.#report(check.current.service, port, error);
    });
    server.listen(port, this.#node.address).unref();
  }

  #answer({ service, slices }: ServiceAndSlices, response: ServerResponse): void {
    const local = slices
      .flatMap(({ endpoints }) => endpoints ?? [])
      .filter(({ nodeName, conditions }) => nodeName === this.#node.name && conditions?.ready !== false);
    const localEndpoints = new Set(local.map(({ addresses }) => addresses[0])).size;
    const { namespace, name } = service.metadata;
    const headers = { 'Content-Type': 'application/json', 'X-Load-Balancing-Endpoint-Weight': localEndpoints };
    const body = { service: { namespace, name }, localEndpoints, serviceProxyHealthy: true };
    response.writeHead(localEndpoints > 0 ? 200 : 503, headers).end(JSON.stringify(body));
  }

  #report(service: Service, port: number, error: Error): void {
    const message = `Node ${this.#node.name} cannot answer health checks on port ${port}: ${messageOf(error)}`;
    this.#events.warning(service, 'FailedToStartServiceHealthcheck', message);
  }
}

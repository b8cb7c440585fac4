// UDP has no close, so the kernel would go on sending a busy client to an endpoint that is gone.
import { networkInterfaces } from 'node:os';
import { messageOf } from '@coracle/api';
import { type Environment, WorkQueue } from '@coracle/client';
import { runProgram } from '../../system/programs.ts';
import type { ProxiedPort } from './service-ports.ts';

export interface UdpDestination {
  owner: string;
  /** Without one, any of the node's. */
  address?: string | undefined;
  port: number;
}

/** Forgets flows in the background, since a Service with many ports and endpoints can leave thousands of filters. */
export class UdpFlows {
  #ports: readonly ProxiedPort[] = [];
  /** By a Service's `namespace/name`, or the address of a pod with host ports. These take turns, a filter at a time. */
  readonly #filters = new Map<string, Set<string>>();
  readonly #queue: WorkQueue;

  constructor({ log, signal }: Pick<Environment, 'log' | 'signal'>) {
    this.#queue = new WorkQueue({
      name: 'udp-flows',
      signal,
      concurrency: 2,
      work: (service) => this.#forgetOne(service),
      onError: (error, service) => log.warn({ service, error: messageOf(error) }, 'stale UDP flows remain'),
    });
  }

  /** Call it once the kernel has the rules for these ports. */
  follow(ports: readonly ProxiedPort[]): void {
    for (const { service, filter } of staleUdpFlows(this.#ports, ports)) this.forget(service, [filter]);
    this.#ports = ports;
  }

  /** Each filter is some of `conntrack`'s arguments. */
  forget(owner: string, filters: readonly string[]): void {
    for (const filter of filters) {
      this.#filters.set(owner, (this.#filters.get(owner) ?? new Set<string>()).add(filter));
      this.#queue.add(owner);
    }
  }

  /**
   * Call it once a whole table is loaded. Only a flow's first packet meets the rules, so one that began while they were
   * missing would pass them by for as long as its client sends. Flows that were redirected are left alone.
   */
  forgetMissed(destinations: readonly UdpDestination[]): void {
    const own = destinations.length > 0 ? nodeAddresses() : [];
    for (const { owner, address, port } of destinations) {
      const filterFor = (each: string) => `--orig-port-dst ${port} --orig-dst ${each} --reply-src ${each}`;
      this.forget(owner, (address ? [address] : own).map(filterFor));
    }
  }

  async #forgetOne(service: string): Promise<void> {
    const filters = this.#filters.get(service) ?? new Set();
    const [filter] = filters;
    if (!filter) return void this.#filters.delete(service);
    filters.delete(filter);
    this.#queue.add(service);
    await runProgram('conntrack', ['--delete', '--proto', 'udp', ...filter.split(' ')]).catch((error) => {
      // It counts finding nothing as a failure.
      if (!messageOf(error).includes(' 0 flow entries')) throw error;
    });
  }
}

function nodeAddresses(): string[] {
  const all = Object.values(networkInterfaces()).flatMap((each) => each ?? []);
  return [...new Set(all.filter(({ family }) => family === 'IPv4').map(({ address }) => address))];
}

interface StaleFlows {
  service: string;
  filter: string;
}

/** The `conntrack` filters of the flows that the change from `before` to `after` makes wrong. */
export function staleUdpFlows(before: readonly ProxiedPort[], after: readonly ProxiedPort[]): StaleFlows[] {
  const udp = (ports: readonly ProxiedPort[]) =>
    new Map(ports.flatMap((port) => (port.protocol === 'udp' ? [[port.id, port]] : [])));
  const [old, current] = [udp(before), udp(after)];
  const addresses = (port?: ProxiedPort) =>
    new Set(port && [...port.endpoints, ...port.localEndpoints].map((each) => each.address));

  const stale: StaleFlows[] = [];
  const add = (id: string, filter: string) => stale.push({ service: id.replace(/\/udp\/\d+$/, ''), filter });
  for (const port of old.values()) {
    if (current.get(port.id) === port) continue;
    const remaining = addresses(current.get(port.id));
    for (const address of [...addresses(port)].filter((each) => !remaining.has(each))) {
      for (const number of port.nodePort ? [port.port, port.nodePort] : [port.port]) {
        add(port.id, `--orig-port-dst ${number} --dst-nat ${address}`);
      }
    }
  }
  // While a node port had no endpoint, its flows were recorded as meant for the node itself.
  for (const { id, nodePort, endpoints } of current.values()) {
    if (nodePort && endpoints.length > 0 && addresses(old.get(id)).size === 0) add(id, `--orig-port-dst ${nodePort}`);
  }
  return stale;
}

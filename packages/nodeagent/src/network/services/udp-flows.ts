// UDP has no close, so the kernel would go on sending a busy client to a backend that is gone.
import { messageOf } from '@coracle/api';
import { runProgram } from '../../programs.ts';
import type { ProxiedPort } from './service-ports.ts';

/** The `conntrack` filters of the flows that the change from `before` to `after` makes wrong. */
export function staleUdpFlows(before: readonly ProxiedPort[], after: readonly ProxiedPort[]): string[][] {
  const udp = (ports: readonly ProxiedPort[]) =>
    new Map(ports.flatMap((port) => (port.protocol === 'udp' ? [[port.id, port]] : [])));
  const [old, current] = [udp(before), udp(after)];
  const addresses = (port?: ProxiedPort) =>
    new Set(port && [...port.backends, ...port.localBackends].map((each) => each.address));

  const filters: string[][] = [];
  for (const port of old.values()) {
    const remaining = addresses(current.get(port.id));
    for (const address of [...addresses(port)].filter((each) => !remaining.has(each))) {
      for (const number of port.nodePort ? [port.port, port.nodePort] : [port.port]) {
        filters.push(['--orig-port-dst', `${number}`, '--dst-nat', address]);
      }
    }
  }
  // While a node port had no backend, its flows were recorded as meant for the node itself.
  for (const { id, nodePort, backends } of current.values()) {
    if (nodePort && backends.length > 0 && addresses(old.get(id)).size === 0)
      filters.push(['--orig-port-dst', `${nodePort}`]);
  }
  return filters;
}

export async function forgetUdpFlows(filter: string[]): Promise<void> {
  await runProgram('conntrack', ['--delete', '--proto', 'udp', ...filter]).catch((error) => {
    // It counts finding nothing as a failure.
    if (!messageOf(error).includes(' 0 flow entries')) throw error;
  });
}

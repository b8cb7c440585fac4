// The endpoints of the `kubernetes` Service, given the live API servers. No I/O.
import type { EndpointSlice, Endpoints } from '@coracle/api';

export interface ServerAddress {
  readonly ip: string;
  readonly port: number;
}

export const SERVICE_NAME = 'kubernetes';

/** A slice has one set of ports, and servers that share a machine differ in theirs. So each port gets a slice. */
export function planSlices(servers: readonly ServerAddress[]): Map<string, Pick<EndpointSlice, 'endpoints' | 'ports'>> {
  return new Map(
    groupByPort(servers).map(({ ports, ips }, index) => [
      index === 0 ? SERVICE_NAME : `${SERVICE_NAME}-${ports[0]?.port}`,
      { ports, endpoints: ips.map((ip) => ({ addresses: [ip], conditions: { ready: true } })) },
    ]),
  );
}

export function planEndpoints(servers: readonly ServerAddress[]): Pick<Endpoints, 'subsets'> {
  return { subsets: groupByPort(servers).map(({ ports, ips }) => ({ ports, addresses: ips.map((ip) => ({ ip })) })) };
}

function groupByPort(servers: readonly ServerAddress[]) {
  return [...new Set(servers.map(({ port }) => port))]
    .sort((a, b) => a - b)
    .map((port) => ({
      ports: [{ name: 'https', port, protocol: 'TCP' as const }],
      ips: servers.flatMap((server) => (server.port === port ? server.ip : [])).sort(),
    }));
}

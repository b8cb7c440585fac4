import type { HostPort } from '../cluster/tenant.ts';
import type { Filter } from './plugin.ts';

const reason = "node(s) didn't have free ports for the requested pod ports";

const everywhere = '0.0.0.0';
const nameOf = ({ port, protocol }: HostPort) => `${port}/${protocol}`;

export const nodePorts: Filter = {
  name: 'NodePorts',
  retryOn: ['podLeft'],
  prepare({ tenant: { hostPorts } }) {
    if (hostPorts.length === 0) return undefined;
    const wanted = new Map<string, Set<string>>();
    for (const port of hostPorts)
      wanted.set(nameOf(port), (wanted.get(nameOf(port)) ?? new Set<string>()).add(port.ip));
    const clashes = (used: HostPort) => {
      const addresses = wanted.get(nameOf(used));
      return addresses && (used.ip === everywhere || addresses.has(everywhere) || addresses.has(used.ip));
    };
    return ({ occupancy }) => {
      const taken = [...occupancy.hostPorts].find(clashes);
      return taken && [{ reason, figures: { port: nameOf(taken) }, isPreemptible: true }];
    };
  },
};

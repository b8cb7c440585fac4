import type { HostPort } from '../cluster/tenant.ts';
import type { Filter } from './plugin.ts';

const reason = "node(s) didn't have free ports for the requested pod ports";

const clash = (a: HostPort, b: HostPort) =>
  a.port === b.port && a.protocol === b.protocol && (a.ip === b.ip || a.ip === '0.0.0.0' || b.ip === '0.0.0.0');

export const nodePorts: Filter = {
  name: 'NodePorts',
  retryOn: ['podLeft'],
  prepare({ tenant: { hostPorts } }) {
    if (hostPorts.length === 0) return undefined;
    return ({ occupancy }) => {
      const taken = [...occupancy.hostPorts].find((used) => hostPorts.some((wanted) => clash(used, wanted)));
      return taken && [{ reason, figures: { port: `${taken.port}/${taken.protocol}` }, isPreemptible: true }];
    };
  },
};

// NodePorts keeps apart pods that ask for the same `hostPort`, since only one of them could listen on it.
import type { HostPort } from '../cluster/pod-info.ts';
import type { FilterPlugin } from './plugin.ts';

const REASON = "node(s) didn't have free ports for the requested pod ports";

const ALL_ADDRESSES = '0.0.0.0';
const nameOf = ({ port, protocol }: HostPort) => `${port}/${protocol}`;

export const nodePorts: FilterPlugin = {
  name: 'NodePorts',
  retryOn: ['assignedPodDeleted'],
  preFilter({ podInfo: { hostPorts } }) {
    if (hostPorts.length === 0) return undefined;
    const wanted = new Map<string, Set<string>>();
    for (const port of hostPorts)
      wanted.set(nameOf(port), (wanted.get(nameOf(port)) ?? new Set<string>()).add(port.ip));
    const clashes = (used: HostPort) => {
      const addresses = wanted.get(nameOf(used));
      return addresses && (used.ip === ALL_ADDRESSES || addresses.has(ALL_ADDRESSES) || addresses.has(used.ip));
    };
    return ({ usage }) => {
      const taken = [...usage.hostPorts].find(clashes);
      return taken && [{ reason: REASON, figures: { port: nameOf(taken) }, isPreemptible: true }];
    };
  },
};

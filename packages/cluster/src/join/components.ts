import { isIPv4 } from 'node:net';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import type { JoinedNode } from '../parts/folder/joined-node.ts';
import { agentComponent, containerdComponent } from '../parts/nodes/components.ts';
import { nodePaths } from '../parts/nodes/power.ts';
import { type Component, toFlags } from '../parts/supervisor/component.ts';
import { coracleCommand } from '../system/installation.ts';

/** The processes of a machine that has joined a cluster, in the order in which they start. */
export function joinedComponents(folder: DataFolder, node: JoinedNode, initPid: number) {
  const { servingPair, authority } = nodePaths(folder, node.name);
  const place = { folder, name: node.name, initPid };
  // The name means the same to every pod: the machine that runs the control plane.
  const { hostname } = new URL(node.server);
  const flags = toFlags({
    'machine-address': isIPv4(hostname) ? hostname : undefined,
    'tls-cert-file': servingPair,
    'tls-private-key-file': servingPair,
    'client-ca-file': authority,
  });
  // Between two looks at the certificates only a `sleep` stays in memory. The supervisor starts the next round.
  const renewalRound = ['/bin/sh', '-c', 'pause=$("$@") || pause=30; exec sleep "$pause"', 'renewal'];
  const renewal: Component = {
    name: 'renewal',
    command: [...renewalRound, ...coracleCommand('join', '--renew', `--dir=${folder.root}`)],
    prepare: async () => {},
    isReady: async () => true,
  };
  return {
    containerd: containerdComponent(place),
    agent: agentComponent(place, {
      address: node.address,
      healthHost: '127.0.0.1',
      ranges: node,
      flags,
      prepare: async () => {},
    }),
    renewal,
  };
}

// The one direction in which the API server calls out: to node agents for logs, streams and metrics, and to pods.
import { Nodes, Pods, Services } from '@coracle/api';
import type { ServerContext } from '../../core/request/context.ts';
import type { Authorizer, Extension } from '../../core/request/interfaces.ts';
import type { ServedKind } from '../../core/request/served-kind.ts';
import { Agents, type RelayFlags } from './agents.ts';
import { logSubresource } from './log.ts';
import { metricsKinds } from './metrics.ts';
import { nodeProxy, podProxy, serviceProxy } from './proxy.ts';
import { streamSubresources } from './streams.ts';

export { relayFlags } from './agents.ts';

export interface Relay extends Extension {
  readonly agents: Agents;
  /** Served until an add-on takes their place. */
  readonly standIns: readonly ServedKind[];
}

export function createRelay({ flags, store }: ServerContext<RelayFlags>, authorizer: Authorizer): Relay {
  const agents = new Agents(flags, store);
  const ofPods = { log: logSubresource(agents), ...streamSubresources(agents), proxy: podProxy };
  return {
    agents,
    standIns: metricsKinds(agents, store),
    subresources: [
      ...Object.entries(ofPods).map(([name, subresource]) => ({ resource: Pods, name, subresource })),
      { resource: Services, name: 'proxy', subresource: serviceProxy(store) },
      { resource: Nodes, name: 'proxy', subresource: nodeProxy(agents, authorizer) },
    ],
  };
}

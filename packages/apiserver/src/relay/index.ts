// The one direction in which the API server calls out: to node agents for logs, streams and metrics, and to pods.
import type { ServerContext } from '../context.ts';
import { Agents, type RelayFlags } from './agents.ts';
import { logSubresource } from './log.ts';
import { metricsKinds } from './metrics.ts';
import { nodeProxy, podProxy, serviceProxy } from './proxy.ts';
import { streamSubresources } from './streams.ts';

export { relayFlags } from './agents.ts';

export function createRelay({ flags, store }: ServerContext<RelayFlags>) {
  const agents = new Agents(flags, store);
  return {
    podStreams: { log: logSubresource(agents), ...streamSubresources(agents), proxy: podProxy },
    serviceProxy: serviceProxy(store),
    nodeProxy: nodeProxy(agents),
    metricsKinds: metricsKinds(agents, store),
  };
}

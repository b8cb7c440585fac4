import { ingressAddress, parseCidr } from '@coracle/api';
import { ClusterError } from '../../system/cluster-error.ts';
import { readIfPresent, writePrivate } from '../../system/files.ts';
import { coracleCommand } from '../../system/installation.ts';
import type { ClusterConfig } from '../folder/config.ts';
import { type PublishedPort, parsePublish } from '../folder/published-port.ts';
import { nodeAddress } from '../folder/ranges.ts';
import type { LocalCluster } from '../local-cluster.ts';
import { type Component, toFlags } from '../supervisor/component.ts';
import { answersOk, ask } from '../supervisor/probe.ts';
import { startTimeoutMs } from '../supervisor/start-timeout.ts';
import type { ForwardingPlan } from './forwarder.ts';

export const PUBLISHER_NAME = 'publisher';

export const publishedPorts = ({ publish = [] }: ClusterConfig): PublishedPort[] => publish.map(parsePublish);

const controlUrl = (cluster: LocalCluster) => `http://127.0.0.1:${cluster.port(PUBLISHER_NAME)}/`;

function planFor({ config, ranges }: LocalCluster): ForwardingPlan {
  return {
    ports: publishedPorts(config),
    nodes: config.nodes.filter(({ stopped }) => !stopped).map(({ host }) => nodeAddress(ranges, host)),
    ingress: ingressAddress(parseCidr(ranges.loadBalancers)),
  };
}

/** The plan is in a file and not in the command, so that a change restarts nothing and open connections go on. */
export function publisherComponent(cluster: LocalCluster): Component {
  const plan = cluster.folder.path('run', 'publisher.json');
  return {
    name: PUBLISHER_NAME,
    command: coracleCommand('forward-ports', ...toFlags({ plan, 'control-port': cluster.port(PUBLISHER_NAME) })),
    async prepare() {
      const text = JSON.stringify(planFor(cluster));
      if (readIfPresent(plan) !== text) writePrivate(plan, text);
      // A publisher that is not running yet reads the file when it starts.
      const options = { method: 'POST', signal: AbortSignal.timeout(startTimeoutMs()) };
      const answer = await ask(controlUrl(cluster), options).catch(() => undefined);
      if (answer?.status === 500) throw new ClusterError(`Cannot publish a port: ${answer.body}`);
    },
    isReady: () => answersOk(controlUrl(cluster)),
  };
}

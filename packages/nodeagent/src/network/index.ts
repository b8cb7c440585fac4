// The node's network: pod addresses, routes to the other nodes, Service rules and cluster DNS.
import {
  type Cidr,
  cidrAddress,
  EndpointSlices,
  formatCidr,
  messageOf,
  type Node,
  Nodes,
  nodeInternalIp,
  peerGroupListedBy,
  Services,
  tryParseCidr,
} from '@coracle/api';
import { type Change, type Environment, EventRecorder, type Informer, onChange, runController } from '@coracle/client';
import { writeCniConfig } from './cni.ts';
import { createForwarder } from './dns/forwarder.ts';
import { createResponder } from './dns/responder.ts';
import { serveDns } from './dns/server.ts';
import type { NetworkFlags } from './flags.ts';
import type { HostPorts } from './host-ports/host-ports.ts';
import { claimClusterRanges, enableForwarding, findUplink } from './kernel.ts';
import { syncRoutes, wantedRoutes } from './routes.ts';
import type { SavedServices } from './saved-services.ts';
import { createServiceLister } from './service-lister.ts';
import { HealthChecks } from './services/health-checks.ts';
import { ServicePlanner } from './services/plans.ts';
import { ServiceProxy } from './services/proxy.ts';
import { affectsReturnPaths, repliesReturn, returnPathsController } from './services/return-paths.ts';
import { CHECK_MS, NftTable } from './services/table.ts';
import { UdpFlows } from './services/udp-flows.ts';

export { type NetworkFlags, networkFlags } from './flags.ts';

export { HostPorts, type SandboxReader } from './host-ports/host-ports.ts';
export { PolicyEnforcer } from './policies/enforcer.ts';
export { SavedServices } from './saved-services.ts';

export const clusterDnsAddress = (flags: NetworkFlags): string =>
  flags.clusterDns ?? cidrAddress(flags.serviceClusterIpRange, 10);

interface NetworkParts {
  nodeName: string;
  flags: NetworkFlags;
  saved: SavedServices;
  hostPorts: HostPorts;
}

/** Runs until the signal aborts. The rules and routes stay in the kernel, so traffic flows while the agent restarts. */
export async function runNetwork(
  environment: Environment,
  { nodeName, flags, saved, hostPorts }: NetworkParts,
): Promise<void> {
  const { informers, log, signal } = environment;
  const nodes = informers.of(Nodes, { labelSelector: '!coracle.dev/simulated' });
  const services = informers.of(Services);
  const slices = informers.of(EndpointSlices);
  const lister = createServiceLister(informers);

  const dnsAddress = clusterDnsAddress(flags);
  const forwarder = createForwarder(flags.resolvConf, dnsAddress, log);
  const domain = flags.clusterDomain.toLowerCase();
  const responder = createResponder(domain, saved.before(lister), forwarder, flags.machineAddress);
  const startDns = () => serveDns(dnsAddress, responder, environment);
  // After a restart the node has its DNS address already. If it has not, a second attempt follows.
  const failed = (error: unknown) => log.debug({ error: messageOf(error) }, 'cannot serve DNS yet');
  const servesDns = saved.copy && (await startDns().then(() => true, failed));

  await enableForwarding();
  const hasHostPorts = hostPorts.takeOver();
  const [own] = await Promise.all([ownAddresses(nodes, nodeName, signal), services.synced, slices.synced]);
  if (!own || signal.aborted) return;

  const virtual = [flags.serviceClusterIpRange, flags.loadBalancerRange ?? []].flat();
  const ranges = { podRange: formatCidr(own.podRange), clusterRange: formatCidr(flags.clusterCidr) };
  const planner = new ServicePlanner(nodeName, ranges.clusterRange);
  const events = new EventRecorder(environment, { component: 'kube-proxy', host: nodeName });
  const healthChecks = new HealthChecks({ name: nodeName, address: own.address }, events);
  const proxy = new ServiceProxy(
    new NftTable({ ...ranges, virtualRanges: virtual.map(formatCidr), dnsAddress }),
    new UdpFlows(environment),
    events,
  );
  async function syncRules(): Promise<void> {
    const all = services.list().map((service) => ({ service, slices: lister.slicesOf(service) }));
    await proxy.sync(planner.plan(all, (each) => repliesReturn(each, nodes, nodeName)));
    healthChecks.sync(all);
  }

  const [uplink] = await Promise.all([findUplink(own.address), syncRules()]);
  await claimClusterRanges(uplink, { pods: flags.clusterCidr, virtual, dns: dnsAddress });
  if (!servesDns) await startDns();

  await Promise.all([
    // Last, because it lets pods start, and they must find the rules and DNS in place.
    hasHostPorts.then(() => (signal.aborted ? undefined : writeCniConfig(flags.cniConfDir, own.podRange, uplink.mtu))),
    runController(environment, {
      name: 'service-rules',
      triggers: [
        onChange(services, () => ['all']),
        onChange(slices, ({ object }) => (peerGroupListedBy(object) ? [] : ['all'])),
        onChange(nodes, (change) => (affectsReturnPaths(change) ? ['all'] : [])),
      ],
      async reconcile(_key, { requeueAfter }) {
        await syncRules();
        requeueAfter(CHECK_MS);
      },
    }),
    runController(
      environment,
      returnPathsController(
        { nodes, services },
        { name: nodeName, device: uplink.device, clusterRange: flags.clusterCidr },
      ),
    ),
    runController(environment, {
      name: 'routes',
      triggers: [onChange(nodes, (change) => (affectsRoutes(change) ? ['all'] : []))],
      reconcile: () => syncRoutes(wantedRoutes(nodes.list(), nodeName, flags.clusterCidr)),
    }),
  ]);
}

function affectsRoutes({ type, object, previous = object }: Change<Node>): boolean {
  return (
    type !== 'modified' ||
    object.spec.podCIDR !== previous.spec.podCIDR ||
    nodeInternalIp(object) !== nodeInternalIp(previous)
  );
}

/** Waits until this node is registered and the controller manager has given it a pod range. */
function ownAddresses(nodes: Informer<Node>, name: string, signal: AbortSignal) {
  return new Promise<{ address: string; podRange: Cidr } | undefined>((resolve) => {
    signal.addEventListener('abort', () => resolve(undefined));
    nodes.subscribe(({ object }) => {
      const [address, podRange] = [nodeInternalIp(object), tryParseCidr(object.spec.podCIDR ?? '')];
      if (object.metadata.name === name && address && podRange) resolve({ address, podRange });
    });
  });
}

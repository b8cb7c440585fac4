// How long a node takes to load the rules of many Services into the kernel, and then to change one.
import type { EndpointSlice, Service } from '@coracle/api';
import { type ServiceAndSlices, ServicePlanner } from '../packages/nodeagent/src/network/services/plans.ts';
import { NftTable } from '../packages/nodeagent/src/network/services/table.ts';
import type { Figures } from './report.ts';

const network = {
  podRange: '10.128.0.0/24',
  clusterRange: '10.128.0.0/9',
  virtualRanges: ['10.96.0.0/16'],
  dnsAddress: '10.96.255.254',
};

function serviceNumber(n: number, sessionAffinity: string): ServiceAndSlices {
  const suffix = `${n >> 8}.${n & 255}`;
  const ports = [{ protocol: 'TCP', port: 80 }];
  const metadata = { namespace: 'bench', name: `s${n}`, uid: `${n}`, creationTimestamp: '' };
  const endpoints = [200, 201, 202].map((range) => ({ addresses: [`10.${range}.${suffix}`] }));
  const spec = { clusterIP: `10.96.${suffix}`, ports, sessionAffinity };
  // These hold only the fields that the rules are made from.
  return {
    service: { metadata, spec, status: { loadBalancer: {} } } as Service,
    slices: [{ ports, endpoints } as EndpointSlice],
  };
}

export async function measureServiceRules(): Promise<Figures> {
  const figures: Figures = {};
  for (const affinity of ['None', 'ClientIP']) {
    for (const count of [1000, 4000, 10_000]) {
      const [planner, table] = [new ServicePlanner('here', network.clusterRange), new NftTable(network)];
      const secondsToLoad = async (services: ServiceAndSlices[]) => {
        const started = performance.now();
        const refused = await table.load(planner.plan(services).map(({ rules }) => rules));
        if (refused.size > 0) throw new Error(`the kernel refused rules: ${[...refused.values()][0]}`);
        return (performance.now() - started) / 1000;
      };
      const services = Array.from({ length: count }, (_, n) => serviceNumber(n, affinity));
      await secondsToLoad([]);
      figures[`${count} Services, affinity ${affinity}: load all (s)`] = await secondsToLoad(services);
      figures[`${count} Services, affinity ${affinity}: add one (s)`] = await secondsToLoad([
        ...services,
        serviceNumber(count, affinity),
      ]);
      await secondsToLoad([]);
    }
  }
  return figures;
}

import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { endpoint, network, service, slice } from './network.fixture.ts';
import { transaction } from './nftables.ts';
import { ServicePlanner } from './services/plans.ts';
import { buildRuleset } from './services/ruleset.ts';

/** What the kernel holds after these transactions, in a network namespace of its own. */
function kernelAfter(transactions) {
  const script = 'for commands; do printf "%s\\n" "$commands" | nft -f - || exit; done; nft list ruleset';
  const args = ['--map-root-user', '--net', 'sh', '-c', script, 'sh', ...transactions.map((each) => each.join('\n'))];
  const listing = execFileSync('unshare', args, { encoding: 'utf8', env: { PATH: `${process.env.PATH}:/usr/sbin` } });
  const blocks = listing.split(/^(?=\t(?:chain|set|map) )/m).map((block) => block.replace(/^}\s*/m, '').trim());
  const sortElements = (_, list) =>
    list
      .split(',')
      .map((each) => each.trim())
      .sort()
      .join();
  return blocks.map((block) => block.replace(/elements = \{([^}]*)\}/, sortElements)).sort();
}

const policy = fc.constantFrom('Cluster', 'Local');
const anyService = (n) =>
  fc
    .record({
      endpoints: fc.subarray([
        endpoint('10.244.0.2', { nodeName: 'here' }),
        endpoint('10.244.1.2'),
        endpoint('10.244.1.3'),
      ]),
      protocol: fc.constantFrom('TCP', 'UDP'),
      spec: fc.record({
        type: fc.constantFrom('ClusterIP', 'LoadBalancer'),
        sessionAffinity: fc.constantFrom('None', 'ClientIP'),
        internalTrafficPolicy: policy,
        externalTrafficPolicy: policy,
        externalIPs: fc.subarray(['10.99.0.1']),
        loadBalancerSourceRanges: fc.subarray(['10.1.0.0/16', '10.2.0.0/16']),
      }),
    })
    .map(({ endpoints, protocol, spec }) => {
      const port = { name: 'p', protocol, port: 80, nodePort: spec.type === 'ClusterIP' ? undefined : 30_000 + n };
      const status = { loadBalancer: { ingress: [{ ip: `10.97.0.${n}` }] } };
      return {
        service: service(`s${n}`, { ...spec, clusterIP: `10.96.0.${n}`, ports: [port] }, status),
        slices: [slice(endpoints, port)],
      };
    });

test('any series of changes leaves the kernel with the rules that a fresh start would', () => {
  const services = fc.tuple(fc.option(anyService(1)), fc.option(anyService(2)));
  const property = fc.property(fc.array(services, { minLength: 2, maxLength: 4 }), (states) => {
    const planner = new ServicePlanner('here', network.clusterRange);
    const series = states.map((state) =>
      buildRuleset(
        network,
        planner.plan(state.filter(Boolean)).map(({ rules }) => rules),
      ),
    );
    const stepwise = series.map((ruleset, i) => transaction(series[i - 1], ruleset));
    expect(kernelAfter(stepwise)).toEqual(kernelAfter([transaction(undefined, series.at(-1))]));
  });
  fc.assert(property, { seed: 1, numRuns: 12 });
});

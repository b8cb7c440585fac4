import { expect, test } from 'vitest';
import { endpoint, network, service, slice } from '../network.fixture.ts';
import { ServicePlanner } from './plans.ts';
import { buildRuleset } from './ruleset.ts';

const planner = () => new ServicePlanner('here', network.clusterRange);
const rulesetOf = (...services) =>
  buildRuleset(
    network,
    planner()
      .plan(
        services.map((each) => ({ service: each, slices: [slice([endpoint('10.244.1.2'), endpoint('10.244.1.3')])] })),
      )
      .map(({ rules }) => rules),
  );

test("an external IP takes over neither a cluster IP, nor a load balancer's, nor an older Service's", () => {
  const thief = service('thief', { clusterIP: '10.96.0.21', externalIPs: ['10.96.0.20', '10.97.0.1', '10.99.0.1'] });
  const older = service('older', { clusterIP: '10.96.0.22', externalIPs: ['10.99.0.1'] });
  const victim = service('victim', { type: 'LoadBalancer' }, { loadBalancer: { ingress: [{ ip: '10.97.0.1' }] } });
  const { elements } = rulesetOf(victim, thief, older).collections.get('addresses');
  expect(['10.96.0.20', '10.97.0.1', '10.99.0.1'].map((address) => elements.get(`${address} . tcp . 80`))).toEqual([
    'goto any/shop/victim/tcp/80',
    'goto balancer/shop/victim/tcp/80',
    'goto external/shop/older/tcp/80',
  ]);
});

test('however many Services there are, the table has a bounded number of sets, none with memory set aside', () => {
  const services = Array.from({ length: 2000 }, (_, n) =>
    service(`s${n}`, { sessionAffinity: n % 2 ? 'ClientIP' : 'None' }),
  );
  const { collections, chains } = rulesetOf(...services);
  expect(collections.size).toBeLessThanOrEqual(5 + 256);
  expect([...collections.values()].filter(({ declaration }) => declaration.includes('size'))).toEqual([]);
  // Braces after anything but a set's name make an anonymous set.
  expect([...chains.values()].flatMap(({ rules }) => rules).filter((rule) => /(?<!@\S+) \{/.test(rule))).toEqual([]);
});

test('a backend keeps its clients while it stays, and starts afresh when it comes back', () => {
  const [sticky, planning] = [service('web', { sessionAffinity: 'ClientIP' }), planner()];
  const ticketsWith = (...addresses) => [
    ...planning
      .plan([{ service: sticky, slices: [slice(addresses.map((each) => endpoint(each)))] }])[0]
      .affinityIds.values(),
  ];
  expect(ticketsWith('10.244.1.2', '10.244.1.3')).toEqual([1, 2]);
  expect(ticketsWith('10.244.1.3')).toEqual([2]);
  expect(ticketsWith('10.244.1.2', '10.244.1.3')).toEqual([3, 2]);
});

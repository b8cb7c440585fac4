import { expect, test } from 'vitest';
import { endpoint, service, slice } from '../network.fixture.ts';
import { proxiedPorts } from './service-ports.ts';
import { staleUdpFlows } from './udp-flows.ts';

const addressesOf = (endpoints) =>
  proxiedPorts(service('web'), [slice(endpoints)], 'here')[0].backends.map((each) => each.address);
const unready = endpoint('10.244.1.3', { conditions: { ready: false, serving: false } });
const draining = endpoint('10.244.1.4', { conditions: { ready: false, serving: true, terminating: true } });

test('only ready endpoints get traffic, each once', () => {
  expect(addressesOf([endpoint('10.244.1.2'), endpoint('10.244.1.2'), unready, draining])).toEqual(['10.244.1.2']);
});

test('with none ready, traffic goes to those that still serve while they stop', () => {
  expect(addressesOf([unready, draining])).toEqual(['10.244.1.4']);
});

test('text that is no name or address never reaches a rule', () => {
  const hostile = '10.0.0.1 } ; flush ruleset';
  expect(addressesOf([endpoint(hostile)])).toEqual([]);
  expect(proxiedPorts(service('a; flush ruleset'), [], 'here')).toEqual([]);
  expect(
    proxiedPorts(service('web', { externalIPs: [hostile], loadBalancerSourceRanges: [hostile] }), [], 'here'),
  ).toMatchObject([{ externalIps: [], sourceRanges: [] }]);
});

test('a headless Service has no rules', () => {
  expect(proxiedPorts(service('web', { clusterIP: 'None' }), [], 'here')).toEqual([]);
});

test('the UDP flows to a backend are forgotten when it leaves, and no others', () => {
  const port = { name: 'dns', protocol: 'UDP', port: 53 };
  const portsWith = (...addresses) =>
    proxiedPorts(
      service('dns', { ports: [port] }),
      [
        slice(
          addresses.map((each) => endpoint(each)),
          port,
        ),
      ],
      'here',
    );
  expect(staleUdpFlows(portsWith('10.244.1.2', '10.244.1.3'), portsWith('10.244.1.3', '10.244.1.4'))).toEqual([
    ['--orig-port-dst', '53', '--dst-nat', '10.244.1.2'],
  ]);
});

import { expect, test } from 'vitest';
import { endpoint, service, slice } from '../network.fixture.ts';
import { proxiedService } from './service-ports.ts';
import { staleUdpFlows } from './udp-flows.ts';

const addressesOf = (endpoints) =>
  proxiedService(service('web'), [slice(endpoints)], 'here').ports[0].endpoints.map((each) => each.address);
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
  expect(proxiedService(service('a; flush ruleset'), [], 'here')).toBeUndefined();
  expect(
    proxiedService(service('web', { externalIPs: [hostile], loadBalancerSourceRanges: [hostile] }), [], 'here'),
  ).toMatchObject({ externalIps: [], sourceRanges: [] });
});

test('a headless Service has no rules', () => {
  expect(proxiedService(service('web', { clusterIP: 'None' }), [], 'here')).toBeUndefined();
});

test('the UDP flows to a backend are forgotten when it leaves, and no others', () => {
  const port = { name: 'dns', protocol: 'UDP', port: 53 };
  const portsWith = (...addresses) =>
    proxiedService(
      service('dns', { ports: [port] }),
      [
        slice(
          addresses.map((each) => endpoint(each)),
          port,
        ),
      ],
      'here',
    ).ports;
  expect(staleUdpFlows(portsWith('10.244.1.2', '10.244.1.3'), portsWith('10.244.1.3', '10.244.1.4'))).toEqual([
    { service: 'shop/dns', filter: '--orig-port-dst 53 --dst-nat 10.244.1.2' },
  ]);
});

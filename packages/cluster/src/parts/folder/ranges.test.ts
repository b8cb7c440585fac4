import { expect, test } from 'vitest';
import { parseRoutes } from '../network/routes.ts';
import { addressBlocks, freeBlocks, overlaps, rangesOf } from './ranges.ts';

test.each(addressBlocks)('the ranges of %s lie inside it and apart from each other', (block) => {
  const { services, loadBalancers, nodes, pods } = rangesOf(block);
  const ranges = [services, loadBalancers, nodes, pods];
  for (const range of ranges) {
    expect(addressBlocks.filter((other) => overlaps(other, range))).toEqual([block]);
    expect(ranges.filter((other) => overlaps(other, range))).toEqual([range]);
  }
});

test('a block that holds a route or a name server of the machine is not offered', () => {
  const free = freeBlocks(['10.100.3.0/24', '10.17.0.53'], 0);
  expect(addressBlocks.filter((block) => !free.includes(block))).toEqual(['10.16.0.0/12', '10.96.0.0/12']);
});

test('under a VPN that takes all of 10.0.0.0/8, other private ranges are used', () => {
  expect(freeBlocks(['10.0.0.0/8'], 7)[0]).toBe('100.64.0.0/12');
});

test('default routes claim no addresses', () => {
  const table = `Iface\tDestination\tGateway\tFlags\tRefCnt\tUse\tMetric\tMask
eth0\t00000000\t0101A8C0\t0003\t0\t0\t0\t00000000
tun0\t00000080\t00000000\t0001\t0\t0\t0\t00000080
eth0\t0001A8C0\t00000000\t0001\t0\t0\t0\t00FFFFFF`;
  expect(parseRoutes(table)).toEqual([{ device: 'eth0', range: '192.168.1.0/24' }]);
});

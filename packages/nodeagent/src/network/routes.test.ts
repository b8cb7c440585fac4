import { parseCidr } from '@coracle/api';
import { expect, test } from 'vitest';
import { routeCommands, wantedRoutes } from './routes.ts';

const node = (name, podCIDR, address) => ({
  metadata: { name },
  spec: { podCIDR },
  status: { addresses: [{ type: 'InternalIP', address }] },
});

test("only other nodes' ranges inside the cluster's range are routed", () => {
  const nodes = [
    node('self', '10.244.0.0/24', '10.0.0.1'),
    node('peer', '10.244.1.0/24', '10.0.0.2'),
    node('new', undefined, '10.0.0.3'),
    node('greedy', '0.0.0.0/0', '10.0.0.4'),
    node('odd', '10.244.2.0/24', '10.0.0.5\nroute flush all'),
  ];
  expect([...wantedRoutes(nodes, 'self', parseCidr('10.244.0.0/16'))]).toEqual([['10.244.1.0/24', '10.0.0.2']]);
});

test('routes that are right are left alone', () => {
  const present = new Map([
    ['10.244.1.0/24', '10.0.0.2'],
    ['10.244.2.0/24', '10.0.0.3'],
  ]);
  const wanted = new Map([
    ['10.244.1.0/24', '10.0.0.2'],
    ['10.244.3.0/24', '10.0.0.4'],
  ]);
  expect(routeCommands(present, wanted)).toEqual([
    'route del 10.244.2.0/24 proto 167',
    'route replace 10.244.3.0/24 via 10.0.0.4 proto 167',
  ]);
});

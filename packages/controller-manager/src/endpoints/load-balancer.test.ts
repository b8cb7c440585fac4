import { parseCidr } from '@coracle/api';
import { expect, test } from 'vitest';
import { chooseAddress } from './load-balancer.ts';

const service = (name, spec, ip) => ({
  metadata: { namespace: 'shop', name, uid: name },
  spec: { clusterIP: '10.96.0.20', ...spec },
  status: { loadBalancer: { ingress: [{ ip }] } },
});

const pool = {
  range: parseCidr('10.97.0.0/16'),
  serviceRange: parseCidr('10.96.0.0/16'),
  holdersOf: (address) => (address === '10.97.0.30' ? [service('holder', {}, address)] : []),
};

test.for([
  [{}, undefined, { ip: '10.97.0.20' }],
  [{}, '10.97.5.5', { ip: '10.97.5.5' }],
  [{}, '10.17.5.5', { ip: '10.97.0.20' }],
  [{ clusterIP: '10.96.0.30' }, undefined, { ip: '10.97.0.31' }],
  [{ loadBalancerIP: '10.97.9.9' }, '10.97.0.20', { ip: '10.97.9.9' }],
  [{ loadBalancerIP: '10.97.0.30' }, undefined, { fault: 'loadBalancerIP 10.97.0.30 belongs to shop/holder' }],
  [{ loadBalancerIP: '10.97.0.1' }, undefined, { fault: 'loadBalancerIP 10.97.0.1 is kept for Ingresses' }],
  [{ loadBalancerIP: '10.96.0.1' }, undefined, { fault: expect.stringContaining('not an address in the range') }],
  [{ loadBalancerIP: '2001:db8::1' }, undefined, { fault: expect.stringContaining('not an address in the range') }],
])('a Service with %j that has the address %s gets %j', ([spec, present, choice]) => {
  expect(chooseAddress(service('web', spec, present), pool)).toEqual(choice);
});

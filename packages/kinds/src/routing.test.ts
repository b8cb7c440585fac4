import { expect, test } from 'vitest';
import { checkIngress } from './service/ingress.ts';
import { checkNetworkPolicy } from './service/network-policy.ts';
import { type Field, faultsOf } from './validation/field.ts';

const faultyFields = <T>(spec: object, check: (root: Field<T>) => void) =>
  faultsOf({ spec } as T, check).map(({ field }) => field);

const backend = { service: { name: 'web', port: { number: 80 } } };
const route = (path: object) => ({
  rules: [{ http: { paths: [{ path: '/', pathType: 'Prefix', backend, ...path }] } }],
});

test.each([
  [route({}), []],
  [route({ path: undefined, pathType: 'ImplementationSpecific' }), []],
  [{ rules: [{ host: '*.example.com' }] }, []],
  [{}, ['spec']],
  [{ rules: [{ host: '10.0.0.1' }] }, ['spec.rules[0].host']],
  [route({ path: 'shop' }), ['spec.rules[0].http.paths[0].path']],
  [{ defaultBackend: { service: { name: 'web' } } }, ['spec.defaultBackend']],
])('the Ingress %j has faults at %j', (spec, fields) => {
  expect(faultyFields(spec, checkIngress)).toEqual(fields);
});

test.each([
  [{ ingress: [{ from: [{ podSelector: {} }], ports: [{ port: 80, endPort: 90 }] }] }, []],
  [{ ingress: [{ from: [{}] }] }, ['spec.ingress[0].from[0]']],
  [{ egress: [{ to: [{ ipBlock: { cidr: '10.0.0.0' } }] }] }, ['spec.egress[0].to[0].ipBlock.cidr']],
  [
    { egress: [{ to: [{ ipBlock: { cidr: '10.0.0.0/8', except: ['10.0.0.0/8'] } }] }] },
    ['spec.egress[0].to[0].ipBlock.except[0]'],
  ],
  [{ egress: [{ ports: [{ port: 80, endPort: 1 }] }] }, ['spec.egress[0].ports[0].endPort']],
])('the NetworkPolicy %j has faults at %j', (spec, fields) => {
  expect(faultyFields(spec, checkNetworkPolicy)).toEqual(fields);
});

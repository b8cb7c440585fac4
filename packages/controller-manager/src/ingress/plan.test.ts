import { parseCidr } from '@coracle/api';
import { expect, test } from 'vitest';
import { planProxy } from './plan.ts';

const backend = { service: { name: 'web', port: { number: 80 } } };
const ingress = (key, year, spec) => {
  const [namespace, name] = key.split('/');
  return { metadata: { namespace, name, creationTimestamp: `${year}-01-01T00:00:00Z` }, spec };
};
const withPaths = (host, count) => ({
  rules: [
    { host, http: { paths: Array.from({ length: count }, (_, n) => ({ pathType: 'Exact', path: `/${n}`, backend })) } },
  ],
});

const observed = (spec = {}, addresses = ['10.244.0.5']) => ({
  findService: (namespace, name) => ({
    metadata: { namespace, name },
    spec: { clusterIP: '10.96.0.20', selector: { app: 'web' }, ports: [{ port: 80, protocol: 'TCP' }], ...spec },
  }),
  findKeyPair: ({ name }) => ({ id: name, pem: name, certificate: { checkHost: (host) => host } }),
  slicesOf: () => [{ ports: [{ port: 8080 }], endpoints: addresses.map((address) => ({ addresses: [address] })) }],
  hasPodAt: (_namespace, address) => address === '10.244.0.5',
  leadsElsewhere: (_namespace, address) => address === '192.0.2.9',
  clusterRanges: ['10.244.0.0/16', '10.96.0.0/16'].map(parseCidr),
});

const reasons = ({ problems }) => problems.map(({ ingress, reason }) => `${ingress.metadata.name} ${reason}`);

test.for([
  [{}, ['10.244.0.5'], ['10.96.0.20:80']],
  [{}, [], []],
  [{ clusterIP: 'None' }, ['10.244.0.5'], ['10.244.0.5:8080']],
  [{ sessionAffinity: 'ClientIP' }, ['10.244.0.5'], ['10.244.0.5:8080']],
  [{}, ['10.244.0.5', '10.244.0.6'], ['10.244.0.5:8080']],
  [
    { selector: {} },
    ['192.0.2.1', '192.0.2.9', '10.96.0.1', '127.0.0.1', '0.0.0.0', '169.254.1.1', 'x y'],
    ['192.0.2.1:8080'],
  ],
])('a Service with %j and the endpoints %j is reached at %j', ([spec, addresses, servers]) => {
  const { files } = planProxy([ingress('shop/site', 2020, { defaultBackend: backend })], observed(spec, addresses));
  expect(files['haproxy.cfg'].match(/(?<=^ {2}server s\d+ ).*/gm) ?? []).toEqual(servers);
});

test('when room runs out, the namespace that takes the most goes without, however old', () => {
  const ingresses = [
    ingress('greedy/first', 2018, withPaths('a.test', 200)),
    ingress('greedy/second', 2019, withPaths('b.test', 200)),
    ingress('vast/alone', 2017, withPaths('c.test', 2000)),
    ingress('modest/new', 2020, withPaths('d.test', 20)),
  ];
  const plan = planProxy(ingresses, observed(), 11_000);
  expect(reasons(plan)).toEqual(['second NoRoom', 'alone NoRoom']);
  expect(plan.files['sites.map']).toBe('a.test 1\nd.test 2\n');
});

test("a newer Ingress cannot replace the certificate of a host that an older one's wildcard covers", () => {
  const plan = planProxy(
    [
      ingress('shop/old', 2020, { ...withPaths('a.test', 1), tls: [{ hosts: ['*.test'], secretName: 'wild' }] }),
      ingress('other/new', 2021, { tls: [{ hosts: ['a.test', 'b.test', 'c.test\nx'], secretName: 'own' }] }),
    ],
    observed(),
  );
  expect(reasons(plan)).toEqual(['new CertificateConflict', 'new BadRule']);
  expect(plan.files['certificates.list']).toBe(
    'placeholder.pem !*\nwild.pem *.test !b.test\nwild.pem a.test\nown.pem b.test\n',
  );
});

import dns from 'dns-packet';
import { expect, test } from 'vitest';
import { endpoint, service, slice } from '../network.fixture.ts';
import { createResponder } from './responder.ts';

const headless = { clusterIP: 'None' };
const alias = (externalName) => ({ type: 'ExternalName', externalName });
const services = [
  service('web'),
  service('db', headless),
  service('big', headless),
  service('inner', alias('web.shop.svc.cluster.local')),
  service('outer', alias('example.test.')),
  service('loop', alias('loop.shop.svc.cluster.local')),
];
const slices = {
  db: [
    slice([
      endpoint('10.244.1.2', { hostname: 'db-0' }),
      endpoint('10.244.1.3'),
      endpoint('10.244.1.4', { conditions: { ready: false } }),
    ]),
  ],
  big: [slice(Array.from({ length: 100 }, (_, i) => endpoint(`10.244.2.${i}`)))],
};
const lister = {
  service: (namespace, name) =>
    services.find(({ metadata }) => metadata.namespace === namespace && metadata.name === name),
  servicesIn: (namespace) => services.filter(({ metadata }) => metadata.namespace === namespace),
  slicesOf: ({ metadata }) => slices[metadata.name] ?? [],
  servicesAt: () => services.slice(0, 2),
};

async function outside(message) {
  const query = dns.decode(message);
  if (query.questions[0].name !== 'example.test') return undefined;
  return dns.encode({ ...query, type: 'response', answers: [{ type: 'A', name: 'example.test', data: '192.0.2.9' }] });
}

const respond = createResponder('cluster.local', lister, outside, '10.98.0.1');
const ask = async (type, name, transport = 'udp') =>
  dns.decode(await respond(dns.encode({ type: 'query', id: 7, questions: [{ type, name }] }), transport));

test.for([
  ['A', 'WEB.shop.svc.cluster.local', ['10.96.0.20']],
  ['AAAA', 'web.shop.svc.cluster.local', []],
  ['A', 'db.shop.svc.cluster.local', ['10.244.1.2', '10.244.1.3']],
  ['A', 'db-0.db.shop.svc.cluster.local', ['10.244.1.2']],
  ['A', '10-244-1-3.db.shop.svc.cluster.local', ['10.244.1.3']],
  ['A', '10-244-9-9.shop.pod.cluster.local', ['10.244.9.9']],
  ['SRV', '_http._tcp.web.shop.svc.cluster.local', ['web.shop.svc.cluster.local:80']],
  [
    'SRV',
    'db.shop.svc.cluster.local',
    ['10-244-1-3.db.shop.svc.cluster.local:8080', 'db-0.db.shop.svc.cluster.local:8080'],
  ],
  ['PTR', '20.0.96.10.in-addr.arpa', ['web.shop.svc.cluster.local']],
  ['PTR', '2.1.244.10.in-addr.arpa', ['db-0.db.shop.svc.cluster.local']],
  ['A', 'inner.shop.svc.cluster.local', ['10.96.0.20', 'web.shop.svc.cluster.local']],
  ['A', 'outer.shop.svc.cluster.local', ['192.0.2.9', 'example.test']],
  ['A', 'example.test', ['192.0.2.9']],
  ['A', 'Host.coracle.internal', ['10.98.0.1']],
  ['AAAA', 'host.coracle.internal', []],
])('%s %s', async ([type, name, expected]) => {
  const { id, rcode, answers } = await ask(type, name);
  const values = answers.map(({ data }) => (data.target ? `${data.target}:${data.port}` : data));
  expect([id, rcode, values.sort()]).toEqual([7, 'NOERROR', expected]);
});

test.for([
  ['absent.shop.svc.cluster.local', 'NXDOMAIN'],
  ['10-244-1-4.db.shop.svc.cluster.local', 'NXDOMAIN'],
  ['_other._tcp.web.shop.svc.cluster.local', 'NXDOMAIN'],
  ['example.test.svc.cluster.local', 'NXDOMAIN'],
  ['loop.shop.svc.cluster.local', 'SERVFAIL'],
  ['unanswered.test', 'SERVFAIL'],
])('%s is %s', async ([name, rcode]) => {
  expect((await ask('A', name)).rcode).toBe(rcode);
});

test('an answer too long for a datagram is marked as cut, and is whole over TCP', async () => {
  expect((await ask('A', 'big.shop.svc.cluster.local')).flag_tc).toBe(true);
  expect((await ask('A', 'big.shop.svc.cluster.local', 'tcp')).answers).toHaveLength(100);
});

test('bytes that are no question get no reply', async () => {
  expect(await respond(Buffer.from('hello'), 'udp')).toBeUndefined();
});

test('a message far longer than any question is not decoded', async () => {
  const questions = Array(100).fill({ type: 'A', name: 'web.shop.svc.cluster.local' });
  expect(await respond(dns.encode({ type: 'query', questions }), 'tcp')).toBeUndefined();
});

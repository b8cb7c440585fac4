import { expect, test } from 'vitest';
import { INGRESS_CONTROLLER, isServedByCoracle } from './ingress-classes.ts';
import { matchIngressRoute, routeIngresses } from './ingress-routes.ts';

const backend = (name, port = { number: 80 }) => ({ service: { name, port } });
const rule = (host, ...paths) => ({
  host,
  http: { paths: paths.map(([pathType, path, name]) => ({ pathType, path, backend: backend(name) })) },
});
const ingress = (name, year, spec, annotations = {}) => ({
  metadata: { namespace: 'shop', name, creationTimestamp: `${year}-01-01T00:00:00Z`, annotations },
  spec,
});

function findService(namespace, name) {
  if (name === 'missing') return undefined;
  const ports = [
    { name: 'web', port: 80, protocol: 'TCP' },
    { name: 'rpc', port: 90, protocol: 'TCP', appProtocol: 'kubernetes.io/h2c' },
    { name: 'dns', port: 53, protocol: 'UDP' },
  ];
  return { metadata: { namespace, name }, spec: { type: name === 'alias' ? 'ExternalName' : 'ClusterIP', ports } };
}

function route(...ingresses) {
  const table = routeIngresses(ingresses, findService);
  const backendOf = (url) => matchIngressRoute(table, ...url.split(/(?=\/)(.*)/s, 2))?.backend;
  return {
    backendOf,
    serviceOf: (url) => backendOf(url)?.service?.metadata.name,
    problems: table.problems.map(({ ingress, message }) => `${ingress.metadata.name}: ${message}`),
  };
}

test.for([
  ['a.test/foo', 'exact'],
  ['A.TEST.:8080/foo?x=/foo/bar', 'exact'],
  ['a.test/foo/', 'prefix'],
  ['a.test/foo/barn', 'prefix'],
  ['a.test/foo/bar', 'longer'],
  ['a.test/f%6Fo/bar/baz', 'longer'],
  ['a.test/caf%C3%A9/au%20lait', 'odd'],
  ['a.test//foo/./%2Fbar', 'longer'],
  ['a.test/food', undefined],
  ['a.test/FOO', undefined],
  ['b.test/foo', 'wildcard'],
  ['c.b.test/foo', 'any'],
  ['test/foo', 'any'],
])('%s goes to %s', ([url, service]) => {
  const rules = [
    rule('a.test', ['Prefix', '/foo', 'prefix'], ['Exact', '/foo', 'exact'], ['Prefix', '/foo/bar/', 'longer']),
    rule('a.test', ['ImplementationSpecific', '/café/au lait', 'odd']),
    rule('*.test', ['ImplementationSpecific', undefined, 'wildcard']),
    rule(undefined, ['Prefix', '/', 'any']),
  ];
  expect(route(ingress('site', 2020, { rules })).serviceOf(url)).toBe(service);
});

test('of two Ingresses with one host and path, the older has it and the newer is told', () => {
  const { serviceOf, problems } = route(
    ingress('new', 2021, { rules: [rule('a.test', ['Prefix', '/x/', 'new'], ['Prefix', '/y', 'new'])] }),
    ingress('old', 2020, { rules: [rule('a.test', ['Prefix', '/x', 'old'])] }),
  );
  expect(['a.test/x', 'a.test/y'].map(serviceOf)).toEqual(['old', 'new']);
  expect(problems).toEqual([
    'new: The path "/x/" for a.test gets no requests, because the older Ingress shop/old has them',
  ]);
});

test("a default backend gets other Ingresses' hosts only if it is for any host", () => {
  const own = ingress('own', 2020, { defaultBackend: backend('own'), rules: [{ host: 'a.test' }, { host: 'a.test' }] });
  const other = ingress('other', 2021, { rules: [rule('b.test', ['Exact', '/x', 'x'])] });
  const all = ingress('all', 2022, { defaultBackend: backend('all') });
  const urls = ['a.test/', 'b.test/', 'c.test/'];
  expect(urls.map(route(own, other).serviceOf)).toEqual(['own', undefined, 'own']);
  expect(urls.map(route(own, other, all).serviceOf)).toEqual(['own', 'all', 'all']);
  expect(route(own, other, all).problems).toEqual([]);
});

test("a default backend gets no requests for another namespace's host", () => {
  const elsewhere = (each) => ({ ...each, metadata: { ...each.metadata, namespace: 'other' } });
  const foreign = elsewhere(ingress('foreign', 2019, { defaultBackend: backend('foreign') }));
  const site = ingress('site', 2020, { rules: [rule('a.test', ['Exact', '/x', 'x'])] });
  const own = ingress('own', 2021, { defaultBackend: backend('own') });
  const urls = ['a.test/', 'b.test/'];
  expect(urls.map(route(foreign, site).serviceOf)).toEqual([undefined, 'foreign']);
  expect(urls.map(route(foreign, site, own).serviceOf)).toEqual(['own', 'foreign']);
});

test.for([
  [backend('missing'), {}, 'the Service "missing" does not exist'],
  [backend('web', { number: 53 }), {}, 'has no TCP port 53'],
  [backend('web', { name: 'admin' }), {}, 'has no TCP port "admin"'],
  [backend('alias'), {}, 'is an ExternalName'],
  [{ resource: { kind: 'Bucket', name: 'b' } }, {}, 'only a Service can be served'],
  [backend('web'), { 'nginx.ingress.kubernetes.io/auth-type': 'basic' }, 'restricts access'],
  [backend('web'), { 'nginx.ingress.kubernetes.io/whitelist-source-range': '10.0.0.0/8' }, 'restricts access'],
])('a backend that cannot be served keeps its route, and says why: %j %j', ([defaultBackend, annotations, why]) => {
  const { backendOf, problems } = route(ingress('site', 2020, { defaultBackend }, annotations));
  expect(backendOf('a.test/').fault).toContain(why);
  expect(problems.at(-1)).toContain(why);
});

test("HTTP/2 is chosen by the port or by ingress-nginx's annotation, and other annotations are reported", () => {
  const byPort = route(ingress('site', 2020, { defaultBackend: backend('web', { name: 'rpc' }) }));
  expect(byPort.backendOf('a/').protocol).toEqual({ http2: true, tls: false });
  const annotations = {
    'nginx.ingress.kubernetes.io/backend-protocol': 'GRPCS',
    'nginx.ingress.kubernetes.io/rewrite-target': '/',
    'cert-manager.io/issuer': 'mine',
  };
  const { backendOf, problems } = route(ingress('site', 2020, { defaultBackend: backend('web') }, annotations));
  expect(backendOf('a/').protocol).toEqual({ http2: true, tls: true });
  expect(problems).toEqual([expect.stringMatching(/no effect: nginx.ingress.kubernetes.io\/rewrite-target$/)]);
});

test("an Ingress with no class is Coracle's only while no other class is the default", () => {
  const ingressClass = (name, controller, year) => ({
    ...ingress(name, year, { controller }, { 'ingressclass.kubernetes.io/is-default-class': 'true' }),
  });
  const [ours, theirs] = [ingressClass('coracle', INGRESS_CONTROLLER, 2021), ingressClass('traefik', 'other', 2020)];
  const ingresses = [
    ingress('none', 2020, {}),
    ingress('field', 2020, { ingressClassName: 'coracle' }),
    ingress('annotation', 2020, {}, { 'kubernetes.io/ingress.class': 'coracle' }),
    ingress('theirs', 2020, {}, { 'kubernetes.io/ingress.class': 'traefik' }),
  ];
  const served = (classes) => ingresses.filter((each) => isServedByCoracle(each, classes)).map((i) => i.metadata.name);
  expect(served([ours])).toEqual(['none', 'field', 'annotation']);
  expect(served([ours, theirs])).toEqual(['field', 'annotation']);
});

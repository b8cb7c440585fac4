import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import {
  DaemonSets,
  Deployments,
  INGRESS_PROXY,
  IngressClasses,
  Ingresses,
  matchIngressRoute,
  NetworkPolicies,
  Nodes,
  nodeInternalIp,
  Pods,
  routeIngresses,
  Services,
} from '@coracle/api';
import { WebSocket } from 'ws';
import { clusterTest, eventually, until } from '../support/index.ts';
import { backend, echoServer, grpcLikeServer, keyPair, path, siteIn } from './ingress.fixture.ts';
import { inNamespace, nginx } from './network.fixture.ts';

const test = clusterTest({ nodes: 2, images: ['nginx:1.27'] }).extend({
  here: ({ client, namespace }, use) => use(inNamespace(client, undefined, namespace)),
  async site({ cluster, namespace }, use) {
    const ended = new AbortController();
    await use(siteIn(cluster, namespace, ended.signal));
    ended.abort();
  },
});

test("Coracle's class makes way for another default, and runs no proxy for that one's Ingresses", async ({
  client,
  site,
  expect,
}) => {
  const DEFAULT = 'ingressclass.kubernetes.io/is-default-class';
  const isDefault = async () => (await client.get(IngressClasses, { name: 'coracle' })).metadata.annotations[DEFAULT];
  await eventually(async () => expect(await isDefault()).toBe('true'));
  const metadata = { name: 'traefik', annotations: { [DEFAULT]: 'true' } };
  await client.create(IngressClasses, { metadata, spec: { controller: 'traefik.io/ingress-controller' } });
  expect((await site.ingress('theirs', [path('Prefix', '/', 'web')])).spec.ingressClassName).toBe('traefik');
  await eventually(async () => expect(await isDefault()).toBe('false'));
  await client.delete(IngressClasses, metadata);
  await eventually(async () => expect(await isDefault()).toBe('true'));
  expect(await client.find(DaemonSets, INGRESS_PROXY)).toBeUndefined();
});

test.concurrent('the proxy routes as the table says, whatever is in a path', async ({ client, site, expect }) => {
  const names = ['a', 'b', 'c', 'd'];
  for (const name of names)
    await site.serve(
      name,
      http.createServer((_, response) => response.end(name)),
    );
  const odd = ['/a b', '/"q\'', '/$HOME', '/#x', '/.*', '/line\nbreak', '/é', '/%[src]', '/a+b', '/back\\slash'];
  const paths = [
    path('Prefix', '/foo', 'a'),
    path('Exact', '/foo', 'b'),
    path('Prefix', '/foo/bar/', 'c'),
    ...odd.map((each) => path('ImplementationSpecific', each, 'b')),
  ];
  const rules = [
    { host: site.host, http: { paths } },
    { host: `*.${site.host}`, http: { paths: [path('Prefix', '/', 'c')] } },
  ];
  const ingress = await site.ingress('site', [], { rules, defaultBackend: backend('d') });
  await eventually(async () =>
    expect((await client.get(Ingresses, ingress.metadata)).status.loadBalancer.ingress).toEqual([{ ip: site.address }]),
  );

  const service = (_, name) => ({ metadata: { name }, spec: { ports: [{ port: 80, protocol: 'TCP' }] } });
  const table = routeIngresses([ingress], service);
  const hosts = [site.host, `${site.host.toUpperCase()}.:80`, `x.${site.host}`, `x.y.${site.host}`];
  const encoded = odd.map((each) => `/${encodeURIComponent(each.slice(1))}`);
  const urls = ['/', '/foo', '/foo?a=%', '/foo/', '/food', '/foo/bar', '/f%6fo/barn', '/a+b', '/any', ...encoded];
  urls.push('//foo', '/./foo/.//bar');
  const cases = hosts.flatMap((host) => urls.map((url) => [host, url]));
  await eventually(async () => {
    const answers = await Promise.all(cases.map(([host, url]) => site.ask(url, { headers: { host } })));
    expect(answers.map(({ body }, i) => `${cases[i]} ${body}`)).toEqual(
      cases.map((each) => `${each} ${matchIngressRoute(table, ...each).backend.service.metadata.name}`),
    );
  });
  expect((await site.ask('/foo/%2e%2e/admin')).status).toBe(400);
});

test.concurrent('a backend learns who asked and how, and a client cannot forge it', async ({
  cluster,
  site,
  expect,
}) => {
  await site.serve('echo', echoServer());
  await site.ingress('site', [path('Prefix', '/', 'echo')]);
  await site.answers('/', 200);
  const forged = ['x-forwarded-for', 'x_forwarded_for', 'x-forwarded-prefix', 'x-real-ip', 'forwarded'];
  const headers = Object.fromEntries(forged.map((name) => [name, 'forged']));
  const body = randomBytes(32 * 2 ** 20);
  const answer = await eventually(async () =>
    JSON.parse((await site.ask('/a%2Fb?c', { tls: true, method: 'PUT', headers, body })).body),
  );
  expect(JSON.stringify(answer)).not.toContain('forged');
  expect(answer).toMatchObject({
    url: '/a%2Fb?c',
    sha256: createHash('sha256').update(body).digest('hex'),
    headers: {
      host: site.host,
      'x-forwarded-for': cluster.local.ranges.gateway,
      'x-forwarded-host': site.host,
      'x-forwarded-proto': 'https',
      'x-forwarded-port': '443',
    },
  });
});

test.concurrent('WebSockets, streams and gRPC flow both ways, and outlast a reload', async ({ site, expect }) => {
  await Promise.all([site.serve('echo', echoServer()), site.serve('rpc', grpcLikeServer(), 'kubernetes.io/h2c')]);
  await site.ingress('site', [
    path('Exact', '/ws', 'echo'),
    path('Exact', '/stream', 'echo'),
    path('Exact', '/rpc', 'rpc'),
  ]);
  await eventually(async () => expect((await site.ask('/ws')).body).toContain('sha256'));

  const headers = { host: site.host };
  const socket = new WebSocket(`ws://${site.address}/ws`, { headers });
  const upload = http.request({ host: site.address, path: '/stream', method: 'POST', headers, agent: false });
  upload.write('hello');
  const sessions = ['http', 'https'].map((to) =>
    http2.connect(`${to}://${site.address}`, { rejectUnauthorized: false }),
  );
  const calls = sessions.map((each) => each.request({ ':method': 'POST', ':path': '/rpc', ':authority': site.host }));
  const [[download]] = await Promise.all([once(upload, 'response'), once(socket, 'open')]);
  await once(download, 'data');

  async function echo(word) {
    const echoes = [once(socket, 'message'), ...[download, ...calls].map((each) => once(each, 'data'))];
    socket.send(word);
    for (const each of [upload, ...calls]) each.write(word);
    expect((await Promise.all(echoes)).map(([data]) => `${data}`)).toEqual([word, word, word, word]);
  }
  await echo('before');
  await site.ingress('more', [path('Exact', '/new', 'echo')]);
  await eventually(async () => expect((await site.ask('/new')).body).toContain('sha256'));
  await echo('after');

  const trailers = await Promise.all(calls.map((call) => once(call.end(), 'trailers')));
  expect(trailers.map(([each]) => each['grpc-status'])).toEqual(['0', '0']);
  for (const each of [socket, ...sessions]) each.close();
  upload.end();
});

test.concurrent('a connection that was idle during a change is served by the new routes', async ({
  cluster,
  site,
  expect,
}) => {
  await site.serve('echo', echoServer());
  await site.ingress('site', [path('Exact', '/old', 'echo')]);
  await eventually(async () => expect((await site.ask('/old')).body).toContain('sha256'));
  const agent = new https.Agent({ keepAlive: true });
  await site.ask('/old', { tls: true, agent });
  await site.ingress('more', [path('Exact', '/new', 'echo')]);
  await eventually(async () => expect((await site.ask('/new')).body).toContain('sha256'));

  const { body } = await site.ask('/new', { tls: true, agent, method: 'POST' });
  agent.destroy();
  expect(JSON.parse(body)).toMatchObject({
    url: '/new',
    headers: { 'x-forwarded-for': cluster.local.ranges.gateway, 'x-forwarded-proto': 'https' },
  });
});

test.concurrent('each host gets its certificate, and a bad one harms only its own', async ({ site, expect }) => {
  const hostOf = (name) => `${name}.${site.host}`;
  const pairs = {
    rsa: keyPair('rsa', hostOf('rsa'), ['rsa:2048']),
    weak: keyPair('weak', hostOf('weak'), ['rsa:1024']),
    crossed: { ...keyPair('crossed', hostOf('crossed')), key: keyPair('other', 'other').key },
    junk: { cert: 'junk', key: 'junk' },
  };
  for (const [name, pair] of Object.entries(pairs)) await site.secret(name, pair);
  const names = [...Object.keys(pairs), 'missing'];
  const tls = names.map((name) => ({ hosts: [hostOf(name)], secretName: name }));
  await site.ingress('site', [path('Prefix', '/', 'none')], { tls });
  const shownFor = async (name) => (await site.ask('/', { tls: true, servername: hostOf(name) })).certificate;

  await eventually(async () => expect(await shownFor('rsa')).toBe('rsa'));
  expect(await shownFor('weak')).toBe('Coracle Ingress placeholder');
  await eventually(async () =>
    expect(await site.warnings()).toEqual([
      'site: Requests get 503, because the Service "none" does not exist',
      `site: The Secret "crossed" has a key that is not its certificate's`,
      'site: The Secret "junk" has no PEM certificate in tls.crt',
      'site: The Secret "missing" does not exist',
      expect.stringMatching(/"weak" .* key too small/),
    ]),
  );

  await site.secret('wild', keyPair('wild', hostOf('*')));
  await site.ingress('wild', [path('Exact', '/w', 'none')], { tls: [{ hosts: [hostOf('*')], secretName: 'wild' }] });
  await site.secret('junk', keyPair('mended', hostOf('junk')));
  await eventually(async () =>
    expect(await Promise.all(['any', 'rsa', 'junk'].map(shownFor))).toEqual(['wild', 'rsa', 'mended']),
  );
});

test.concurrent("a backend is a ready pod of the Ingress's namespace that admits the proxy", async ({
  client,
  namespace,
  here,
  site,
  expect,
}) => {
  const admitted = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'kube-system' } },
    podSelector: { matchLabels: { 'app.kubernetes.io/name': 'coracle-ingress' } },
  };
  await client.create(NetworkPolicies, {
    metadata: { namespace, name: 'only-ingress' },
    spec: { podSelector: {}, ingress: [{ from: [admitted] }] },
  });
  await here.service('headless', { clusterIP: 'None', ports: [{ name: 'site', port: 8000, targetPort: 80 }] });
  await here.service('empty', { selector: { app: 'none' } });
  await here.service('alias', { type: 'ExternalName', externalName: 'localhost', selector: undefined });
  await site.ingress('site', [
    path('Prefix', '/who', 'headless', { name: 'site' }),
    ...['empty', 'alias', 'foreign', 'detour'].map((name) => path('Prefix', `/${name}`, name)),
  ]);
  await here.pod('web', 'node-2');
  await eventually(async () => expect((await site.ask('/who')).body).toMatch(/^web from/));

  const proxies = await client.list(Pods, { namespace: 'kube-system' });
  const foreign = proxies.items.find(({ status }) => status.podIP).status.podIP;
  await site.serviceAt('foreign', foreign, 8404);
  await eventually(async () => expect((await site.warnings()).join()).toContain(`${foreign} of the Service "foreign"`));

  const { nodePort } = (await client.get(Services, INGRESS_PROXY)).spec.ports[0];
  await site.serviceAt('detour', nodeInternalIp(await client.get(Nodes, { name: 'node-1' })), nodePort);
  await eventually(async () => expect((await site.warnings()).join()).toContain('of the Service "detour" gets no'));
  for (const name of ['empty', 'alias', 'foreign']) expect((await site.ask(`/${name}`)).status).toBe(503);
});

test.concurrent('a rollout and reloads under traffic lose no request', async ({
  client,
  namespace,
  here,
  site,
  expect,
}) => {
  const [metadata, labels] = [{ namespace, name: 'web' }, { app: 'web' }];
  const template = { metadata: { labels }, spec: { containers: [nginx] } };
  await client.create(Deployments, { metadata, spec: { replicas: 1, selector: { matchLabels: labels }, template } });
  await here.service('web');
  await site.ingress('site', [path('Prefix', '/', 'web')]);
  const first = await until(async () => /^web-\S+/.exec((await site.ask('/who')).body)?.[0]);

  let isOver = false;
  const agent = new http.Agent({ keepAlive: true });
  const outcomes = new Set();
  const clients = [agent, agent, false].map(async (agent) => {
    while (!isOver) outcomes.add(await site.ask('/who', { agent }).then(({ status }) => status, String));
  });
  try {
    await client.patch(Deployments, metadata, { spec: { template: { metadata: { annotations: { again: 'yes' } } } } });
    await site.ingress('more', [path('Exact', '/more', 'none')]);
    await site.answers('/more', 503);
    await until(async () => !(await client.find(Pods, { namespace, name: first })));
  } finally {
    isOver = true;
    await Promise.all(clients);
    agent.destroy();
  }
  expect([...outcomes]).toEqual([200]);
});

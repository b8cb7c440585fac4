import { createSocket } from 'node:dgram';
import { Resolver } from 'node:dns/promises';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { EndpointSlices, NetworkPolicies, Pods, Services } from '@coracle/api';
import dns from 'dns-packet';
import { clusterTest, eventually, fetchPage, tool, until } from '../support/index.ts';
import { inNamespace, nginx } from './network.fixture.ts';
import { busybox, pidOf, proberBeside } from './policies.fixture.ts';

const outsideResolver = '198.18.8.53';
const resolvConf = fileURLToPath(new URL('resolv.conf', import.meta.url));

const test = clusterTest({ nodes: 2, flags: { nodeagent: [`--resolv-conf=${resolvConf}`] } }).extend({
  here: ({ client, kubectl, namespace }, use) => use(inNamespace(client, kubectl, namespace)),
});

/** The pods that answer twenty new connections. */
async function answering(host) {
  const pages = await Promise.all(Array.from({ length: 20 }, () => fetchPage(`http://${host}/who`)));
  return [...new Set(pages.map((page) => page.split(' ')[0]))].sort();
}

test.concurrent('pods see each other’s own addresses, directly and through a Service, and reach themselves', async ({
  here,
  expect,
}) => {
  const [near, far] = await Promise.all([here.pod('near', 'node-1'), here.pod('web', 'node-2'), here.service('web')]);
  const seen = `web from ${near.status.podIP}`;
  expect(await here.inside('near', `wget -qO- ${far.status.podIP}/who`)).toBe(seen);
  await eventually(async () => expect(await here.inside('near', 'wget -qO- web/who')).toBe(seen));
  await eventually(async () => expect(await here.inside('web', 'timeout 2 wget -qO- web/who')).toMatch(/^web from/));
});

test.concurrent('a LoadBalancer Service answers the machine at its own address, its cluster IP and every node', async ({
  here,
  client,
  expect,
}) => {
  const [a, b, { metadata, spec }] = await Promise.all([
    here.pod('web-a', 'node-1'),
    here.pod('web-b', 'node-2'),
    here.service('web', { type: 'LoadBalancer' }),
  ]);
  const { ip } = await until(async () => (await client.get(Services, metadata)).status.loadBalancer.ingress?.[0]);
  const [atA, atB] = [a, b].map((pod) => `${pod.status.hostIP}:${spec.ports[0].nodePort}`);
  for (const host of [ip, spec.clusterIP, atA, atB])
    await eventually(async () => expect(await answering(host)).toEqual(['web-a', 'web-b']));

  await client.patch(Services, metadata, { spec: { externalTrafficPolicy: 'Local' } });
  await eventually(async () => expect([await answering(atA), await answering(atB)]).toEqual([['web-a'], ['web-b']]));
});

test.concurrent('with the policy Local, a pod sees the client of a load balancer on whichever node it runs', async ({
  here,
  cluster,
  client,
  expect,
}) => {
  // The machine sends all of a load balancer's traffic to node-1.
  const { gateway, loadBalancers } = cluster.local.ranges;
  const loadBalancerIP = loadBalancers.replace('0.0/16', '200.7');
  const [{ metadata }] = await Promise.all([
    here.service('web', { type: 'LoadBalancer', externalTrafficPolicy: 'Local', loadBalancerIP }),
    here.pod('web', 'node-2'),
    here.pod('other', 'node-1'),
  ]);
  await eventually(async () => expect(await fetchPage(`http://${loadBalancerIP}/who`)).toBe(`web from ${gateway}\n`));
  expect(await here.inside('other', `wget -qO- ${loadBalancerIP}/who`)).toMatch(/^web from/);

  const rival = await here.service('rival', { type: 'LoadBalancer', loadBalancerIP });
  await client.delete(Services, metadata);
  await eventually(async () =>
    expect((await client.get(Services, rival.metadata)).status.loadBalancer.ingress?.[0].ip).toBe(loadBalancerIP),
  );
});

test.concurrent('a health check port says on each node whether a pod is there, for as long as it is asked for', async ({
  here,
  client,
  expect,
}) => {
  const [web, other, { metadata, spec }] = await Promise.all([
    here.pod('web', 'node-1'),
    here.pod('other', 'node-2'),
    here.service('web', { type: 'LoadBalancer', externalTrafficPolicy: 'Local' }),
  ]);
  const ask = async ({ status }) => {
    const answer = await fetch(`http://${status.hostIP}:${spec.healthCheckNodePort}/healthz`);
    return [answer.status, (await answer.json()).localEndpoints];
  };
  await eventually(async () =>
    expect([await ask(web), await ask(other)]).toEqual([
      [200, 1],
      [503, 0],
    ]),
  );
  await client.patch(Services, metadata, { spec: { externalTrafficPolicy: 'Cluster' } });
  await eventually(() => expect(ask(web)).rejects.toThrow());
});

test.concurrent('a Service that is labelled as headless gets no traffic', async ({ here, client, expect }) => {
  const [{ metadata, spec }] = await Promise.all([here.service('web'), here.pod('web', 'node-1')]);
  await eventually(() => fetchPage(`http://${spec.clusterIP}/`));
  await client.patch(Services, metadata, { metadata: { labels: { 'service.kubernetes.io/headless': '' } } });
  await eventually(() => expect(fetchPage(`http://${spec.clusterIP}/`)).rejects.toThrow());
});

test.concurrent('with session affinity a client stays with one pod', async ({ here, expect }) => {
  await Promise.all([here.pod('web-a', 'node-1'), here.pod('web-b', 'node-2')]);
  const [sticky, loose] = [await here.service('sticky', { sessionAffinity: 'ClientIP' }), await here.service('loose')];
  await eventually(async () => expect(await answering(loose.spec.clusterIP)).toHaveLength(2));
  const first = await eventually(() => fetchPage(`http://${sticky.spec.clusterIP}/who`));
  expect(await answering(sticky.spec.clusterIP)).toEqual([first.split(' ')[0]]);
});

test.concurrent('a load balancer with a long list of source ranges lets in those and no others', async ({
  here,
  client,
  expect,
}) => {
  const others = Array.from({ length: 60 }, (_, n) => `10.250.${n}.0/28`);
  const [, friend] = await Promise.all([
    here.pod('web', 'node-1'),
    here.pod('friend', 'node-1'),
    here.pod('foe', 'node-1'),
  ]);
  const loadBalancerSourceRanges = [...others, `${friend.status.podIP}/32`];
  const { metadata } = await here.service('web', { type: 'LoadBalancer', loadBalancerSourceRanges });
  const { ip } = await until(async () => (await client.get(Services, metadata)).status.loadBalancer.ingress?.[0]);
  const ask = (pod, host) => here.inside(pod, `timeout 2 wget -qO- ${host}/who || echo nothing`);
  await eventually(async () => expect(await ask('friend', ip)).toMatch(/^web from/));
  await eventually(async () => expect(await ask('foe', 'web')).toMatch(/^web from/));
  expect(await ask('foe', ip)).toBe('nothing');
});

test.concurrent('a Service that the nodes cannot load says so, and others still change', async ({
  here,
  cluster,
  client,
  namespace,
  expect,
}) => {
  const ports = Array.from({ length: 250 }, (_, n) => ({ name: `p${n}`, port: n + 1, targetPort: 80 }));
  await here.pod('web', 'node-1');
  const { metadata } = await here.service('vast', { ports, externalIPs: ports.map(({ port }) => `198.18.9.${port}`) });
  const why = () => cluster.coracle.attempt(`why -n ${namespace} service/vast`);
  await eventually(async () => expect((await why()).stdout).toContain('FailedToLoadRules'));

  const { spec } = await here.service('web');
  await eventually(async () => expect(await answering(spec.clusterIP)).toEqual(['web']));
  await client.patch(Services, metadata, { spec: { externalIPs: null } });
  await eventually(async () => expect((await why()).code).toBe(0));
});

test.concurrent('a named target port is looked up in each pod', async ({ here, expect }) => {
  const server = (port) => ({
    ...nginx,
    command: ['sh', '-c', `hostname >/tmp/who; exec httpd -f -p ${port} -h /tmp`],
    ports: [{ name: 'site', containerPort: port }],
    readinessProbe: { tcpSocket: { port: 'site' } },
  });
  await Promise.all([here.pod('web-a', 'node-1', server(8080)), here.pod('web-b', 'node-2', server(8081))]);
  const { spec } = await here.service('web', { ports: [{ port: 80, targetPort: 'site' }] });
  await eventually(async () => expect(await answering(spec.clusterIP)).toEqual(['web-a\n', 'web-b\n']));
});

test.concurrent('a Service with no ready pod refuses the machine and pods alike', async ({ here, expect }) => {
  const [{ spec }] = await Promise.all([here.service('web'), here.pod('client', 'node-2')]);
  await expect(fetchPage(`http://${spec.clusterIP}/`)).rejects.toMatchObject({ code: 'ECONNREFUSED' });
  expect(await here.inside('client', `wget -qO- ${spec.clusterIP} 2>&1 || true`)).toContain('Connection refused');
});

test.concurrent('a pod reaches an ordinary address of the machine but not a link-local one', async ({
  here,
  expect,
  onTestFinished,
}) => {
  const [ordinary, linkLocal] = ['198.18.8.1', '169.254.77.77'];
  const server = createServer((_, response) => response.end('reached')).listen(0);
  onTestFinished(() => void server.close());
  await Promise.all([once(server, 'listening'), here.pod('client', 'node-2')]);
  for (const address of [ordinary, linkLocal]) await tool('ip')(`address replace ${address}/32 dev lo scope host`);
  const fetchFrom = (address) => here.inside('client', `wget -qO- ${address}:${server.address().port} 2>&1 || true`);
  expect(await fetchFrom(ordinary)).toBe('reached');
  expect(await fetchFrom(linkLocal)).toContain('Connection refused');
});

test.concurrent('a terminating pod gets new connections only while no other is ready', async ({
  here,
  client,
  expect,
}) => {
  const lingering = { ...nginx, lifecycle: { preStop: { exec: { command: ['sleep', '100'] } } } };
  const [old, { spec }] = await Promise.all([
    here.pod('web-old', 'node-1', lingering, { terminationGracePeriodSeconds: 100 }),
    here.service('web'),
  ]);
  await client.delete(Pods, old.metadata);
  const fresh = await here.pod('web-new', 'node-2');
  await eventually(async () => expect(await answering(spec.clusterIP)).toEqual(['web-new']));
  await client.patch(Pods, fresh.metadata, { metadata: { labels: { app: 'other' } } });
  await eventually(async () => expect(await answering(spec.clusterIP)).toEqual(['web-old']));
});

test.concurrent('a UDP client that keeps its port follows the Service to a new endpoint', async ({
  here,
  client,
  namespace,
  expect,
  onTestFinished,
}) => {
  const addresses = ['198.18.8.2', '198.18.8.3'];
  const [socket, ...servers] = [0, ...addresses].map(() => createSocket('udp4'));
  onTestFinished(() => Promise.all([socket, ...servers].map((each) => once(each.close(), 'close'))));
  for (const [i, server] of servers.entries()) {
    await tool('ip')(`address replace ${addresses[i]}/32 dev lo scope host`);
    server.on('message', (_, { address, port }) => server.send(addresses[i], port, address)).bind(7777, addresses[i]);
  }
  const { spec } = await here.service('echo', { selector: undefined, ports: [{ port: 7, protocol: 'UDP' }] });
  const metadata = { name: 'echo', namespace, labels: { 'kubernetes.io/service-name': 'echo' } };
  for (const address of addresses) {
    await client.apply(EndpointSlices, {
      metadata,
      addressType: 'IPv4',
      ports: [{ port: 7777, protocol: 'UDP' }],
      endpoints: [{ addresses: [address] }],
    });
    await eventually(async () => {
      socket.send('who', 7, spec.clusterIP);
      expect(String((await once(socket, 'message', { signal: AbortSignal.timeout(500) }))[0])).toBe(address);
    });
  }
});

test.concurrent('DNS knows Services, headless pods, ports and aliases, over UDP and TCP', async ({
  here,
  cluster,
  namespace,
  expect,
}) => {
  const suffix = `${namespace}.svc.cluster.local`;
  const [pod, { spec }] = await Promise.all([
    here.pod('web-0', 'node-1', nginx, { hostname: 'web-0', subdomain: 'peers' }),
    here.service('web', { ports: [{ name: 'http', port: 80 }] }),
    here.service('peers', { clusterIP: 'None' }),
    here.service('alias', { type: 'ExternalName', externalName: `web.${suffix}`, selector: undefined }),
  ]);
  const resolver = new Resolver({ timeout: 1000 });
  resolver.setServers([cluster.local.ranges.dns]);
  await eventually(async () => expect(await resolver.resolve4(`web-0.peers.${suffix}`)).toEqual([pod.status.podIP]));
  expect(await resolver.resolveSrv(`_http._tcp.web.${suffix}`)).toMatchObject([{ name: `web.${suffix}`, port: 80 }]);
  await expect(resolver.resolve4(`absent.${suffix}`)).rejects.toMatchObject({ code: 'ENOTFOUND' });
  for (const name of ['alias', `web.${namespace}`, 'web-0.peers']) {
    await eventually(async () =>
      expect(await here.inside('web-0', `timeout 2 wget -qO- ${name}`)).toBe('Welcome to nginx!'),
    );
  }

  const question = dns.streamEncode({ type: 'query', id: 1, questions: [{ type: 'A', name: `web.${suffix}` }] });
  const reply = await connect(53, cluster.local.ranges.dns).end(question).toArray();
  expect(dns.streamDecode(Buffer.concat(reply)).answers).toMatchObject([{ data: spec.clusterIP }]);
});

test.concurrent('other names go to the machine’s resolver, over UDP and TCP and behind an alias', async ({
  here,
  cluster,
  namespace,
  expect,
  onTestFinished,
}) => {
  const answer = ({ id, questions }) => {
    const answers = [{ type: 'A', name: questions[0].name, data: '192.0.2.9' }];
    return { type: 'response', id, questions, answers: questions[0].name === 'outside.test' ? answers : [] };
  };
  await tool('ip')(`address replace ${outsideResolver}/32 dev lo scope host`);
  const udp = createSocket('udp4', (query, { port, address }) =>
    udp.send(dns.encode(answer(dns.decode(query))), port, address),
  );
  const tcp = createTcpServer((socket) =>
    socket.once('data', (query) => socket.end(dns.streamEncode(answer(dns.streamDecode(query))))),
  );
  onTestFinished(() => Promise.all([udp, tcp].map((each) => once(each.close(), 'close'))));
  await Promise.all([
    once(udp.bind(53, outsideResolver), 'listening'),
    once(tcp.listen(53, outsideResolver), 'listening'),
    here.pod('client', 'node-2'),
    here.service('alias', { type: 'ExternalName', externalName: 'outside.test', selector: undefined }),
  ]);
  for (const name of ['outside.test', `alias.${namespace}.svc.cluster.local`]) {
    await eventually(async () =>
      expect(await here.inside('client', `nslookup -type=a ${name}.`)).toContain('192.0.2.9'),
    );
  }
  await eventually(async () => {
    const socket = connect(53, cluster.local.ranges.dns);
    const reply = await socket
      .end(dns.streamEncode({ type: 'query', id: 1, questions: [{ type: 'A', name: 'outside.test' }] }))
      .toArray();
    expect(dns.streamDecode(Buffer.concat(reply)).answers).toMatchObject([{ data: '192.0.2.9' }]);
  });
});

const withPorts = (container, ...ports) => ({
  ...container,
  ports: ports.map((port) => ({ containerPort: 80, ...port })),
});

async function remove(client, { metadata }) {
  await client.delete(Pods, metadata);
  await until(async () => !(await client.find(Pods, metadata)));
}

test('a host port answers other machines, its node, pods and its own pod, at the addresses that it names', async ({
  here,
  cluster,
  client,
  expect,
}) => {
  const ports = [
    { hostPort: 8001 },
    { hostPort: 8001, protocol: 'SCTP' },
    { hostPort: 8002, hostIP: '127.0.0.1' },
    { hostPort: 8003, hostIP: '::1' },
    { hostPort: 8004, hostIP: '0.0.0.0 . tcp . 8004 : accept }; #' },
    { hostPort: 53 },
  ];
  const [web, near] = await Promise.all([
    here.pod('web', 'node-1', withPorts(nginx, ...ports)),
    here.pod('near', 'node-1'),
    here.pod('far', 'node-2'),
  ]);
  const { hostIP } = web.status;
  const { gateway, dns: dnsAddress } = cluster.local.ranges;
  const fromNode = (host) => cluster.node('node-1').run(`busybox wget -qO- http://${host}/who`);

  expect(await fetchPage(`http://${hostIP}:8001/who`)).toBe(`web from ${gateway}\n`);
  expect(await here.inside('near', `wget -qO- ${hostIP}:8001/who`)).toBe(`web from ${near.status.podIP}`);
  for (const pod of ['far', 'web']) expect(await here.inside(pod, `wget -qO- ${hostIP}:8001/who`)).toMatch(/^web from/);
  for (const host of [`${hostIP}:8001`, '127.0.0.1:8001', '127.0.0.1:8002'])
    expect(await fromNode(host)).toMatch(/^web from/);
  for (const port of [8002, 8003, 8004])
    await expect(once(connect(port, hostIP), 'connect')).rejects.toThrow('ECONNREFUSED');

  const question = dns.streamEncode({ type: 'query', id: 7, questions: [{ type: 'A', name: 'no.cluster.local' }] });
  await eventually(async () => {
    const reply = await connect(53, dnsAddress).end(question).toArray();
    expect(dns.streamDecode(Buffer.concat(reply))).toMatchObject({ id: 7, rcode: 'NXDOMAIN' });
  });

  const { namespace } = web.metadata;
  const policy = await client.create(NetworkPolicies, {
    metadata: { namespace, name: 'only-near' },
    spec: {
      podSelector: { matchLabels: web.metadata.labels },
      ingress: [{ from: [{ podSelector: { matchLabels: near.metadata.labels } }], ports: [{ port: 80 }] }],
    },
  });
  await eventually(async () =>
    expect(await here.inside('far', `timeout 1 wget -qO- ${hostIP}:8001/who || echo blocked`)).toBe('blocked'),
  );
  await eventually(async () =>
    expect(await here.inside('near', `timeout 2 wget -qO- ${hostIP}:8001/who`)).toMatch(/^web from/),
  );
  await client.delete(NetworkPolicies, policy.metadata);

  await remove(client, web);
  await expect(once(connect(8001, hostIP), 'connect')).rejects.toThrow('ECONNREFUSED');
  expect(await cluster.node('node-1').run('nft list tables')).not.toContain('host-ports');
});

test("a pod with a host port is kept from its node's loopback, also once the rules have been deleted", async ({
  here,
  cluster,
  client,
  namespace,
  expect,
}) => {
  const node = cluster.node('node-1');
  const mark = `${namespace}-loopback`;
  const container = withPorts(busybox(`sleep 3600; echo ${mark}`), { hostPort: 8007 });
  const pod = await here.pod('pod', 'node-1', container, { terminationGracePeriodSeconds: 0 });
  const pid = await pidOf(mark);
  const inPod = (script) => tool('nsenter')(['--target', pid, '--net', 'bash', '-c', script]);
  await inPod('ip address flush dev lo && echo 1 >/proc/sys/net/ipv4/conf/eth0/route_localnet');
  const send = () => inPod('echo >/dev/udp/127.0.0.9/9');
  const counting = (hook) =>
    `chain ${hook} { type filter hook ${hook} priority -400; ip daddr 127.0.0.9 udp dport 9 counter; }`;
  await node.run(['nft', `table ip counts { ${counting('prerouting')}; ${counting('input')}; }`]);
  const count = async (hook) => Number(/packets (\d+)/.exec(await node.run(`nft list chain ip counts ${hook}`))[1]);

  // Without the guard a packet does get there.
  await node.run('nft flush chain ip coracle-host-ports guard-loopback');
  await send();
  await until(async () => (await count('input')) === 1);

  await node.run('nft delete table ip coracle-host-ports');
  await until(async () => (await node.run('nft list tables')).includes('host-ports'));
  await send();
  await until(async () => (await count('prerouting')) === 2);
  expect(await count('input')).toBe(1);
  await node.run('nft delete table ip counts');
  await remove(client, pod);
});

test('a UDP client that keeps sending to a host port reaches each pod that comes to have it', async ({
  here,
  client,
  namespace,
  onTestFinished,
}) => {
  const { hostIP } = (await here.pod('first', 'node-2')).status;
  const socket = createSocket('udp4');
  onTestFinished(() => void socket.close());
  const echoes = new Set();
  socket.on('message', (message) => echoes.add(`${message}`));
  socket.send('nobody', 8005, hostIP);
  for (const name of ['a', 'b']) {
    const mark = `${namespace}-echo-${name}`;
    const container = withPorts(busybox(`sleep 3600; echo ${mark}`), { hostPort: 8005, protocol: 'UDP' });
    const pod = await here.pod(name, 'node-2', container, { terminationGracePeriodSeconds: 0 });
    await proberBeside(mark);
    await until(() => {
      socket.send(name, 8005, hostIP);
      return echoes.has(name);
    });
    await remove(client, pod);
  }
});

test("a sidecar's host port is served, and another init container's takes no pod's port", async ({
  here,
  client,
  expect,
}) => {
  const sidecar = { ...withPorts(nginx, { hostPort: 8008 }), name: 'sidecar', restartPolicy: 'Always' };
  const init = { ...withPorts(busybox('true'), { hostPort: 8008 }), name: 'init' };
  const web = await here.pod('web', 'node-1', busybox('sleep 3600'), { initContainers: [sidecar] });
  await here.pod('other', 'node-1', nginx, { initContainers: [init] });
  expect(await fetchPage(`http://${web.status.hostIP}:8008/who`)).toMatch(/^web from/);
  await remove(client, web);
});

test('UDP clients that began to send while the rules were missing get through once they are back', async ({
  here,
  cluster,
  client,
  namespace,
  expect,
  onTestFinished,
}) => {
  const node = cluster.node('node-2');
  const mark = `${namespace}-missed`;
  const container = withPorts(busybox(`sleep 3600; echo ${mark}`), { hostPort: 8009, protocol: 'UDP' });
  const pod = await here.pod('web', 'node-2', container, { terminationGracePeriodSeconds: 0 });
  const { spec } = await here.service('web', { type: 'NodePort', ports: [{ port: 80, protocol: 'UDP' }] });
  await proberBeside(mark);
  const { hostIP } = pod.status;
  /** From one port throughout, to which it resolves at the first answer. */
  async function keepSending(port, afterFirstPacket = async () => {}) {
    const socket = createSocket('udp4');
    const timer = setInterval(() => socket.send('hello', port, hostIP), 100);
    onTestFinished(() => {
      clearInterval(timer);
      socket.close();
    });
    let isAnswered = false;
    socket.once('message', () => {
      isAnswered = true;
    });
    await new Promise((resolve) => socket.send('hello', port, hostIP, resolve));
    await afterFirstPacket();
    await until(() => isAnswered);
    return socket.address().port;
  }
  const flowOf = async (port) =>
    /id=\d+/.exec(await node.run(`conntrack --dump --proto udp --orig-port-src ${port} --output id`))[0];
  const earlier = await keepSending(8009);
  const flow = await flowOf(earlier);

  // One table at a time: a kernel that has none remembers no flows.
  await node.run('nft delete table ip coracle-host-ports');
  await keepSending(8009);
  await keepSending(spec.ports[0].nodePort);
  await node.run('nft delete table ip coracle');
  // A change of any Service brings the table back sooner than the next check.
  await keepSending(spec.ports[0].nodePort, () => here.service('other'));
  expect(await flowOf(earlier), 'a flow that was served is left alone').toBe(flow);
  await remove(client, pod);
});

test("an agent takes over its pods' host ports, also from the CNI plugin portmap", async ({
  here,
  cluster,
  client,
  expect,
}) => {
  const node = cluster.node('node-1');
  const file = join(node.cni, '10-coracle.conflist');
  const written = readFileSync(file, 'utf8');
  const config = JSON.parse(written);
  config.plugins.push({ type: 'portmap', capabilities: { portMappings: true } });
  writeFileSync(file, JSON.stringify(config));
  const container = withPorts(nginx, { hostPort: 8006 }, { hostPort: 8006, protocol: 'UDP' });
  const natRules = () => node.run('iptables -w -t nat -S');
  // containerd reads the file a moment later.
  let old = await here.pod('old', 'node-1', container);
  while (!(await natRules()).includes('CNI-DN-')) {
    await remove(client, old);
    old = await here.pod('old', 'node-1', container);
  }
  await node.run('nft delete table ip coracle-host-ports');

  await cluster.kill('nodeagent/node-1');
  await until(() => readFileSync(file, 'utf8') === written);
  expect(await natRules()).not.toContain('CNI-DN-');
  const url = `http://${old.status.hostIP}:8006/who`;
  expect(await fetchPage(url)).toMatch(/^old from/);
  await remove(client, old);
  await here.pod('new', 'node-1', container);
  expect(await fetchPage(url)).toMatch(/^new from/);
});

// Services with several protocols, with several slices, and in a further range.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { EndpointSlices, Endpoints, SERVICE_NAME_LABEL, ServiceCIDRs, Services } from '@coracle/api';
import { inNamespace } from '../network/network.fixture.ts';
import { idle, shell } from '../pods/pods.fixture.ts';
import { clusterTest, eventually, fetchPage, tool } from '../support/index.ts';

const test = clusterTest({ nodes: 1 }).extend({
  here: ({ client, kubectl, namespace }, use) => use(inNamespace(client, kubectl, namespace)),
}).concurrent;

const slice = (namespace: string, address: string, ports: object[]) => ({
  metadata: { namespace, generateName: 'manual-', labels: { [SERVICE_NAME_LABEL]: 'manual' } },
  addressType: 'IPv4',
  endpoints: [{ addresses: [address] }],
  ports,
});

/** What answers a datagram from a new port, or the code of the refusal. */
async function askOverUdp(address: string, port: number): Promise<string> {
  const socket = createSocket('udp4');
  try {
    socket.connect(port, address, () => socket.send('who'));
    return String((await once(socket, 'message', { signal: AbortSignal.timeout(1000) }))[0]);
  } catch (error) {
    return error.code;
  } finally {
    socket.close();
  }
}

test('one port number serves TCP and UDP, and each stops when it is taken out', async ({
  here,
  client,
  namespace,
  expect,
  onTestFinished,
}) => {
  const [tcp, udp] = ['TCP', 'UDP'].map((protocol) => ({ name: protocol.toLowerCase(), port: 80, protocol }));
  const [selecting] = await Promise.all([here.service('web', { ports: [tcp, udp] }), here.pod('web', 'node-1')]);
  await eventually(async () =>
    expect((await client.get(Endpoints, selecting.metadata)).subsets).toEqual([
      expect.objectContaining({ ports: expect.arrayContaining([tcp, udp]) }),
    ]),
  );

  // No stand-in image answers over UDP, so this process is the endpoint.
  const backend = '198.18.8.4';
  await tool('ip')(`address replace ${backend}/32 dev lo scope host`);
  const web = createServer((_, response) => response.end('tcp')).listen(7777, backend);
  const echo = createSocket('udp4', (_, { address, port }) => echo.send('udp', port, address)).bind(7777, backend);
  onTestFinished(() => void [web.close(), echo.close()]);
  const { metadata, spec } = await here.service('manual', { selector: undefined, ports: [tcp, udp] });
  await client.create(
    EndpointSlices,
    slice(
      namespace,
      backend,
      [tcp, udp].map((port) => ({ ...port, port: 7777 })),
    ),
  );
  for (const ports of [[tcp, udp], [tcp], [udp]]) {
    await client.patch(Services, metadata, { spec: { ports } });
    const wanted = [tcp, udp].map((port) => (ports.includes(port) ? port.name : 'ECONNREFUSED'));
    await eventually(async () => {
      const overTcp = await fetchPage(`http://${spec.clusterIP}/`).catch(({ code }) => code);
      expect([overTcp, await askOverUdp(spec.clusterIP, 80)]).toEqual(wanted);
    });
  }
});

test("a Service's ports may each come from a slice of their own, with one address or with several", async ({
  here,
  client,
  namespace,
  expect,
}) => {
  const serve = (port: number) =>
    `mkdir /${port}; echo $HOSTNAME:${port} > /${port}/index.html; httpd -p ${port} -h /${port}`;
  const server = shell('main', `${serve(8001)}; ${serve(8002)}; ${idle}`);
  const [a, b] = await Promise.all(['a', 'b'].map((name) => here.pod(name, 'node-1', server)));
  const routes = [
    [81, a, 8001],
    [82, a, 8002],
    [83, b, 8002],
  ];
  await here.service('manual', {
    selector: undefined,
    ports: routes.map(([port]) => ({ name: `port-${port}`, port })),
  });
  for (const [port, pod, target] of routes)
    await client.create(EndpointSlices, slice(namespace, pod.status.podIP, [{ name: `port-${port}`, port: target }]));
  const script = 'for port in 81 82 83; do timeout 2 wget -qO- manual:$port; done';
  await eventually(async () =>
    expect((await here.inside('b', script)).split('\n')).toEqual(['a:8001', 'a:8002', 'b:8002']),
  );
});

test('pods reach a Service in a further range, and the node refuses what has no endpoint there', async ({
  here,
  client,
  expect,
}) => {
  await client.create(ServiceCIDRs, { metadata: { name: 'further' }, spec: { cidrs: ['198.18.30.0/24'] } });
  const [caller] = await Promise.all([
    here.pod('caller', 'node-1', shell('main')),
    here.pod('on-node', 'node-1', shell('main'), { hostNetwork: true }),
    here.pod('web', 'node-1'),
    here.service('web', { clusterIP: '198.18.30.10' }),
    here.service('empty', { clusterIP: '198.18.30.11', selector: { app: 'none' } }),
  ]);
  const fetchFrom = (pod: string, host: string) => here.inside(pod, `timeout 2 wget -qO- ${host}/who 2>&1 || true`);
  await eventually(async () => expect(await fetchFrom('caller', 'web')).toBe(`web from ${caller.status.podIP}`));
  await eventually(async () => expect(await fetchFrom('on-node', '198.18.30.10')).toMatch(/^web from/));
  // A packet that left the node would find the network unreachable instead.
  for (const pod of ['caller', 'on-node'])
    for (const host of ['198.18.30.11', '198.18.30.10:81'])
      await eventually(async () => expect(await fetchFrom(pod, host)).toContain('Connection refused'));
});

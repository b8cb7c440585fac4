// A pod's sockets, as its node reports them.
import { Pods } from '@coracle/api';
import { fetchSockets, formatSocket, listeningOn } from '../../packages/journey/src/observe/sockets.ts';
import { clusterTest, eventually, until } from '../support/index.ts';

const test = clusterTest({ nodes: 1, simulatedNodes: 1, images: ['nginx:1.27'] });

const listens = ['8080', '127.0.0.1:8081', '[::]:8082', '[::]:8083 ipv6only=off'].map((each) => `listen ${each};`);
const conf = `user nobody nogroup; daemon off; events {} http { server { ${listens.join(' ')} } }`;
// This is the only UDP server in busybox.
const udp = 'echo interface lo >/run/udp; udhcpd -f /run/udp';
const script = `echo '${conf}' >/run/conf; nginx -c /run/conf & ${udp}`;

test.concurrent.for([false, true])(
  'with hostNetwork %s, whoever may read the log sees what listens',
  async (hostNetwork, { cluster, client, namespace, kubectl, expect }) => {
    const name = { namespace, name: 'web' };
    const resources = { limits: { memory: '64Mi' } };
    const containers = [{ name: 'web', image: 'nginx:1.27', command: ['sh', '-c', script], resources }];
    await client.create(Pods, { metadata: name, spec: { nodeName: 'node-1', hostNetwork, containers } });
    await until(async () => (await client.get(Pods, name)).status.phase === 'Running');
    const pod = await client.get(Pods, name);
    await eventually(async () => {
      const seen = await fetchSockets(client, pod);
      const states = [8080, 8081, 8082, 8083, 8084].map((port) => listeningOn(pod, seen, port).state);
      expect(states).toEqual(['listening', 'elsewhere', 'elsewhere', 'listening', 'closed']);
      expect(listeningOn(pod, seen, 10250).state).toBe(hostNetwork ? 'listening' : 'closed');
    });

    const { client: reader } = await cluster.user(namespace);
    expect(await fetchSockets(reader, pod)).toEqual({ notChecked: "you may not read the pod's log" });
    await kubectl('create role logs --verb=get --resource=pods/log');
    await kubectl(`create rolebinding logs --role=logs --user=${namespace}`);
    await eventually(async () => {
      const seen = await fetchSockets(reader, pod);
      expect('sockets' in seen && seen.sockets.map(formatSocket)).toEqual([
        '0.0.0.0:8080/TCP',
        '127.0.0.1:8081/TCP',
        '[::]:8082/TCP',
        '*:8083/TCP',
        '127.0.0.1:67/UDP',
      ]);
      expect(listeningOn(pod, seen, 8084).state).toBe(hostNetwork ? 'unknown' : 'closed');
    });
  },
);

test.concurrent('a simulated node has no sockets to show', async ({ client, namespace, expect }) => {
  const name = { namespace, name: 'web' };
  const containers = [{ name: 'web', image: 'nginx:1.27' }];
  await client.create(Pods, { metadata: name, spec: { nodeName: 'simulated-1', containers } });
  await eventually(async () =>
    expect(await fetchSockets(client, await client.get(Pods, name))).toEqual({ notChecked: 'its node is simulated' }),
  );
});

// What monitoring, log shippers and debuggers expect of a node.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { type RequestOptions, request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { EndpointSlices, Nodes, Services } from '@coracle/api';
import { describe } from 'vitest';
import { eventually, type TestCluster, until } from '../support/index.ts';
import { execProbe, idle, mainStatus, mount, podTest, shell } from './pods.fixture.ts';

const test = podTest();

const hostPath = (name: string, path: string, type?: string) => ({ name, hostPath: { path, type } });
const WEBSOCKET = { connection: 'Upgrade', upgrade: 'websocket' };

/** The server's certificate is verified against the cluster's authority. */
async function ask(cluster: TestCluster, url: string, options: RequestOptions = {}) {
  const ca = (await cluster.local.pki.authority('ca')).cert;
  return new Promise<{ code?: number; body: string }>((resolve, reject) => {
    request(url, { ca, agent: false, ...options }, async (answer) =>
      resolve({ code: answer.statusCode, body: await text(answer) }),
    )
      .on('error', reject)
      .end();
  });
}

async function agentUrl({ client }: TestCluster): Promise<string> {
  const { status } = await client.get(Nodes, { name: 'node-1' });
  return `https://${status.addresses[0].address}:${status.daemonEndpoints.kubeletEndpoint.Port}`;
}

// By itself, since another test's request could have the pod's files measured before it has written them.
test("a node reports a pod's usage in each of the kubelet's formats", async ({ pods, kubectl, namespace, expect }) => {
  const script = `head -c 1048576 /dev/zero | tee /tmp/file >/scratch/file; touch /tmp/done; ${idle}`;
  const volumeMounts = [mount('scratch', '/scratch'), mount('data', '/data')];
  const fields = { volumeMounts, readinessProbe: execProbe('test -e /tmp/done') };
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } };
  const volumes = [{ name: 'scratch' }, { name: 'data', ephemeral: { volumeClaimTemplate: { spec } } }];
  await pods.create('seen', { containers: [shell('main', script, fields)], volumes });
  await pods.ready('seen');
  const page = (path: string) => kubectl(`get --raw /api/v1/nodes/node-1/proxy${path}`);
  await eventually(async () => expect(await page('/stats/summary')).toContain('scratch'));
  const [summary, resource, cadvisor, probes, own] = await Promise.all(
    ['/stats/summary', '/metrics/resource', '/metrics/cadvisor', '/metrics/probes', '/metrics'].map(page),
  );

  const { node, pods: all } = JSON.parse(summary);
  const seen = all.find(({ podRef }) => podRef.namespace === namespace);
  const [{ cpu, memory, rootfs }] = seen.containers;
  expect(node).toMatchObject({ nodeName: 'node-1', network: { name: 'eth0' } });
  expect(seen).toMatchObject({
    network: { name: 'eth0' },
    volume: [
      { name: 'scratch', inodesUsed: 2 },
      { name: 'data', pvcRef: { namespace, name: 'seen-data' }, capacityBytes: node.fs.capacityBytes },
    ],
  });
  expect(memory.availableBytes + memory.workingSetBytes).toBe(64 * 2 ** 20);
  for (const figure of [cpu.usageCoreNanoSeconds, memory.workingSetBytes, node.cpu.usageNanoCores, node.fs.usedBytes])
    expect(figure).toBeGreaterThan(0);
  expect(rootfs.usedBytes).toBeGreaterThanOrEqual(2 ** 20);

  const labels = `container="main",namespace="${namespace}",pod="seen"`;
  for (const name of ['cpu_usage_seconds_total', 'memory_working_set_bytes']) {
    expect(resource).toMatch(new RegExp(`^container_${name}{${labels}} [\\d.]+ \\d{13}$`, 'm'));
    expect(resource).toMatch(new RegExp(`^node_${name} [\\d.]+ \\d{13}$`, 'm'));
  }
  const ofPod = cadvisor.split('\n').filter((line) => line.includes(namespace));
  expect(ofPod).toContainEqual(
    expect.stringMatching(/^container_spec_memory_limit_bytes{container="main",.*image="[^"]*busybox.* 67108864$/),
  );
  expect(ofPod).toContainEqual(expect.stringMatching(/^container_network_receive_bytes_total{.*interface="eth0"/));
  expect(probes).toMatch(/^prober_probe_total{.*pod="seen".*probe_type="Readiness",result="successful"} [1-9]/m);
  expect(own).toContain(
    `kubelet_volume_stats_capacity_bytes{namespace="${namespace}",persistentvolumeclaim="seen-data"} ${node.fs.capacityBytes}\n`,
  );
  expect(own).toMatch(/^kubelet_running_pods [1-9].*^process_cpu_seconds_total /ms);
});

describe.concurrent("the agent's port", () => {
  test('gives a token what its role allows, and nothing beside it', async ({ cluster, kubectl, namespace, expect }) => {
    const agent = await agentUrl(cluster);
    const holderOf = async (subresource: string) => {
      const role = `${namespace}-${subresource}`;
      await kubectl(`create serviceaccount ${subresource}`);
      await kubectl(`create clusterrole ${role} --verb=get --resource=nodes/${subresource} --resource-name=node-1`);
      await kubectl(
        `create clusterrolebinding ${role} --clusterrole=${role} --serviceaccount=${namespace}:${subresource}`,
      );
      const authorization = `Bearer ${await kubectl(`create token ${subresource}`)}`;
      return async (path: string, headers = {}, server = agent) =>
        (await ask(cluster, server, { path, headers: { authorization, ...headers } })).code;
    };
    const [metrics, stats, proxy] = await Promise.all(['metrics', 'stats', 'proxy'].map(holderOf));
    const exec = `/exec/${namespace}/web/main?command=id&output=1`;

    for (const path of ['/metrics', '/metrics/resource', '/metrics/cadvisor']) expect(await metrics(path)).toBe(200);
    for (const path of [
      exec,
      `/containerLogs/${namespace}/web/main`,
      '/logs/',
      '/pods',
      '/stats/summary',
      '/metrics/../logs/',
    ])
      expect(await metrics(path), path).toBe(403);
    expect(await metrics(exec, WEBSOCKET)).toBe(403);
    expect([await stats('/stats/summary'), await stats('/metrics')]).toEqual([200, 403]);

    const [apiServer] = cluster.local.urls('apiserver');
    expect([await proxy('/pods'), await proxy(exec, WEBSOCKET)]).toEqual([200, 403]);
    expect(await proxy('/api/v1/nodes/node-1/proxy/metrics', {}, apiServer)).toBe(200);
    expect(await proxy(`/api/v1/nodes/node-1/proxy${exec}`, WEBSOCKET, apiServer)).toBe(403);
  });

  test("knows a caller by a certificate of the cluster's authority, and refuses strangers", async ({
    cluster,
    expect,
  }) => {
    const url = `${await agentUrl(cluster)}/metrics`;
    const code = async (options: RequestOptions) => (await ask(cluster, url, options)).code;
    const certificate = (authority: 'ca' | 'etcd-ca', user: string, ...groups: string[]) =>
      cluster.local.pki.issue({ authority, user, groups, usages: ['client'] });
    expect(await code(await certificate('ca', 'ada', 'dev', 'system:monitoring'))).toBe(200);
    expect(await code(await certificate('ca', 'system:node:other', 'system:nodes'))).toBe(403);
    expect(await code(await certificate('etcd-ca', 'system:kube-apiserver'))).toBe(401);
    expect(await code({ headers: { authorization: 'Bearer wrong' } })).toBe(401);
    expect(await code({})).toBe(401);
  });
});

describe.concurrent('a hostPath', () => {
  test("shows the node's /proc and /sys, read-only, and no way through them to the machine", async ({
    pods,
    expect,
  }) => {
    const script = `cat /proc2/1/comm /host/proc/1/comm /part/comm; ls /sys2/class/net | grep -cx eth0
      ls /sys2/fs/cgroup | grep -q . && echo cgroups; cat /host/proc/keys /proc2/keys /host/sys/firmware/* 2>/dev/null
      for path in root/etc/passwd cwd/etc/passwd environ fd/0; do cat /proc2/1/$path 2>&1 | sed 's/.*: //'; done
      grep -E ' /(proc2|sys2|part|host/proc|host/sys)' /proc/mounts | cut -d ' ' -f 4 | cut -c 1-2 | sort -u`;
    const volumeMounts = [
      mount('proc', '/proc2'),
      mount('sys', '/sys2'),
      mount('root', '/host'),
      mount('root', '/part', { subPath: 'proc/1' }),
    ];
    const volumes = [hostPath('proc', '/proc', 'Directory'), hostPath('sys', '/sys'), hostPath('root', '/')];
    expect(await pods.output('exporter', { containers: [shell('main', script, { volumeMounts })], volumes })).toEqual([
      ...Array(3).fill('catatonit'),
      '1',
      'cgroups',
      ...Array(4).fill('Permission denied'),
      'ro',
    ]);
  });

  test("reads the links in /proc as the node's own paths", async ({ pods, expect }) => {
    const listing = (subPath?: string) => [
      shell('main', 'cat /seen/etc/hostname; ls /seen/etc', { volumeMounts: [mount('h', '/seen', { subPath })] }),
    ];
    await pods.create('part', { containers: listing('1/root'), volumes: [hostPath('h', '/proc')] });
    const seen = await pods.output('whole', { containers: listing(), volumes: [hostPath('h', '/proc/1/root')] });
    expect(seen).toEqual(['node-1', 'hostname', 'hosts', 'machine-id']);
    await pods.event('part', 'leads outside of the volume');
  });

  test('with /proc is refused to a container that could trace the agent', async ({ pods }) => {
    const securityContext = { capabilities: { add: ['SYS_PTRACE'] } };
    const tracer = (subPath: string) => ({
      containers: [shell('main', idle, { securityContext, volumeMounts: [mount('h', '/host', { subPath })] })],
      volumes: [hostPath('h', '/')],
    });
    await Promise.all([pods.create('whole', tracer('')), pods.create('part', tracer('tmp'))]);
    await pods.event('whole', 'container "main" has SYS_PTRACE');
    await pods.ready('part');
  });

  test('that has become a link by the next restart still stays on the node', async ({
    pods,
    scratch,
    namespace,
    kubectl,
    expect,
  }) => {
    writeFileSync(join(scratch, 'note'), 'of the machine');
    const script = `[ -L /parent/data ] && { cat /data/note; ${idle}; }
      mkdir -p /root2${scratch}; echo of the node >/root2${scratch}/note; mv /parent/data /parent/old; ln -s ${scratch} /parent/data`;
    await pods.create('swapper', {
      containers: [
        shell('main', script, {
          volumeMounts: [mount('root', '/root2'), mount('parent', '/parent'), mount('data', '/data')],
        }),
      ],
      volumes: [hostPath('root', '/'), hostPath('parent', `/${namespace}`), hostPath('data', `/${namespace}/data`)],
    });
    await pods.main('swapper', { restartCount: 1, ready: true });
    await eventually(async () => expect(await kubectl('logs swapper')).toBe('of the node'));
  });

  test('that has been deleted by the next restart is made again', async ({ pods, namespace }) => {
    const script = `[ -e /parent/ran ] && { touch /data/new || exit; ${idle}; }; touch /parent/ran; rm -r /parent/data`;
    await pods.create('tidy', {
      containers: [shell('main', script, { volumeMounts: [mount('parent', '/parent'), mount('data', '/data')] })],
      volumes: [hostPath('parent', `/${namespace}`), hostPath('data', `/${namespace}/data`, 'DirectoryOrCreate')],
    });
    await pods.main('tidy', { restartCount: 1, ready: true });
  });

  test("shows a shipper the pods' logs, and a pod that leaves takes nothing of the node along", async ({
    cluster,
    pods,
    namespace,
    kubectl,
    expect,
  }) => {
    const node = cluster.node('node-1');
    mkdirSync(join(node.hostPathRoot, namespace));
    writeFileSync(join(node.hostPathRoot, namespace, 'note'), 'kept');
    await pods.create('talker', {
      containers: [shell('main', `echo hello; ${idle}`, { volumeMounts: [mount('root', '/host')] })],
      volumes: [hostPath('root', '/')],
    });
    const volumeMounts = [mount('log', '/var/log', { mountPropagation: 'HostToContainer' })];
    await pods.create('shipper', {
      containers: [shell('main', idle, { volumeMounts })],
      volumes: [hostPath('log', '/var/log')],
    });
    const [talker] = await Promise.all([pods.ready('talker'), pods.ready('shipper')]);

    const link = `/var/log/containers/talker_${namespace}_main-${mainStatus(talker).containerID.split('//')[1]}.log`;
    const log = `pods/${namespace}_talker_${talker.metadata.uid}/main/0.log`;
    await eventually(async () => expect(await pods.exec('shipper', `cat ${link}`)).toMatch(/ stdout F hello$/));
    expect(await kubectl(`get --raw /api/v1/nodes/node-1/proxy/logs/${log}`)).toMatch(/hello$/);
    expect(
      await pods.exec(
        'shipper',
        `touch /var/log/position; mv /var/log/${log} /var/log/${log}.old 2>&1; rm ${link} 2>&1; true`,
      ),
    ).toMatch(/Read-only.*\n.*Read-only/);

    await kubectl('delete pod talker');
    await until(async () => !(await pods.exec('shipper', 'ls /var/log/containers /var/log/pods')).includes('talker'));
    expect(await pods.exec('shipper', 'ls /var/log/containers')).toContain(`shipper_${namespace}`);
    expect(readFileSync(join(node.hostPathRoot, namespace, 'note'), 'utf8')).toBe('kept');
    const mounts = await node.run('cat /proc/mounts');
    expect(mounts).not.toContain(talker.metadata.uid);
    expect(mounts).toContain(`${node.hostPathRoot}/sys/fs/cgroup `);
    expect(readdirSync(join(node.hostPathRoot, 'proc')), 'as the machine sees it').toEqual([]);
  });
});

test('the Service kube-dns names the DNS for nginx, yields to endpoints, and comes back when it is deleted', async ({
  cluster,
  client,
  pods,
  kubectl,
  namespace,
  expect,
}) => {
  const conf = `user nobody nogroup; events {} http { resolver kube-dns.kube-system.svc.cluster.local;
    server { listen 80; set $to back.${namespace}.svc.cluster.local; location / { proxy_pass http://$to:81; } }
    server { listen 81; return 200 resolved; } }`;
  const script = `echo '${conf}' >/tmp/conf; exec nginx -c /tmp/conf -g 'daemon off;'`;
  await kubectl('create service clusterip back --tcp=81');
  await pods.create(
    'front',
    { containers: [shell('main', script, { image: 'nginx:1.27' })] },
    { labels: { app: 'back' } },
  );
  const dns = { namespace: 'kube-system', name: 'kube-dns' };
  const { metadata, spec } = await client.get(Services, dns);
  expect(metadata.labels['k8s-app']).toBe('kube-dns');
  await eventually(async () => expect(await pods.exec('front', 'wget -qO- 127.0.0.1')).toBe('resolved'));
  expect(await pods.exec('front', 'cat /etc/resolv.conf')).toContain(`nameserver ${spec.clusterIP}\n`);
  const lookUp = `nslookup -type=a kube-dns.kube-system.svc.cluster.local ${spec.clusterIP}`;
  expect(await cluster.node('node-1').run(`busybox ${lookUp}`)).toContain(`Address: ${spec.clusterIP}`);

  expect(await cluster.coracle('why service/kube-dns -n kube-system')).not.toContain('stuck');

  const slice = await client.create(EndpointSlices, {
    metadata: { namespace: dns.namespace, name: 'own', labels: { 'kubernetes.io/service-name': dns.name } },
    addressType: 'IPv4',
    ports: [{ name: 'dns-tcp', port: 81 }],
    endpoints: [{ addresses: [(await pods.get('front')).status.podIP] }],
  });
  await eventually(async () =>
    expect(await pods.exec('front', `timeout 2 wget -qO- ${spec.clusterIP}:53`)).toBe('resolved'),
  );
  await client.delete(EndpointSlices, slice.metadata);

  await client.delete(Services, dns);
  expect(await pods.exec('front', 'nslookup -type=a kubernetes.default.svc.cluster.local')).toContain('Name:');
  await until(() => client.find(Services, dns));
});

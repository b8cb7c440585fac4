import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, eventually, fetchPage } from '../support/index.ts';
import { idle, podTest, shell } from './pods.fixture.ts';

const test = podTest().concurrent;

const serving = (port: number, fields = {}) =>
  shell('main', `echo hello >/tmp/index.html; exec httpd -f -p ${port} -h /tmp`, fields);

test("requests and limits reach the container's cgroup and the pod's", async ({ pods, cluster, expect }) => {
  const resources = { limits: { cpu: '500m', memory: '32Mi' } };
  await pods.create('a', { containers: [shell('main', idle, { resources })] });
  const { metadata, status } = await pods.ready('a');
  expect(status.qosClass).toBe('Guaranteed');

  const ofPod = join(cluster.node('node-1').cgroup, 'kubepods', `pod${metadata.uid}`);
  const ofContainer = join(ofPod, status.containerStatuses?.[0]?.containerID?.replace('containerd://', '') ?? '');
  const expected = existsSync('/sys/fs/cgroup/cgroup.controllers')
    ? [
        ['', 'cpu.max', '50000 100000'],
        ['', 'memory.max', '33554432'],
        ['', 'memory.swap.max', '0'],
      ]
    : [
        ['cpu', 'cpu.shares', '512'],
        ['cpu', 'cpu.cfs_quota_us', '50000'],
        ['memory', 'memory.limit_in_bytes', '33554432'],
        ['memory', 'memory.swappiness', '0'],
      ];
  for (const cgroup of [ofPod, ofContainer]) {
    for (const [hierarchy, file, value] of expected) {
      expect(readFileSync(join('/sys/fs/cgroup', hierarchy, cgroup, file), 'utf8').trim()).toBe(value);
    }
  }
});

test('a container that outgrows its memory limit is OOMKilled', async ({ pods }) => {
  await pods.create('a', {
    restartPolicy: 'Never',
    containers: [shell('main', 'sleep 1; exec dd if=/dev/zero of=/dev/null bs=200M count=1')],
  });
  await pods.main('a', { state: { terminated: { reason: 'OOMKilled', exitCode: 137 } } });
});

test("the kernel kills by QoS class, and the node's own processes last", async ({ pods, cluster, expect }) => {
  const scoreOf = (pid: number) => Number(readFileSync(`/proc/${pid}/oom_score_adj`, 'utf8'));
  const mayLower = (await attempt('sh', ['-c', 'echo -999 >/proc/self/oom_score_adj'])).code === 0;
  const lowest = mayLower ? -999 : scoreOf(process.pid);
  for (const name of ['nodeagent/node-1', 'containerd/node-1']) expect(scoreOf(cluster.pid(name))).toBe(lowest);

  const scoreIn = async (name: string, resources: object, spec = {}) =>
    Number(
      await pods.output(name, { ...spec, containers: [shell('main', 'cat /proc/1/oom_score_adj', { resources })] }),
    );
  const scores = await Promise.all([
    scoreIn('guaranteed', { limits: { cpu: '500m', memory: '32Mi' } }),
    scoreIn('critical', { limits: { memory: '32Mi' } }, { priorityClassName: 'system-node-critical' }),
    scoreIn('burstable', { requests: { memory: '1Ki' }, limits: { memory: '32Mi' } }),
    scoreIn('best-effort', {}),
  ]);
  expect(scores).toEqual([-997, -997, 999, 1000].map((score) => Math.max(score, lowest)));
});

test('the security context takes effect', async ({ pods, expect }) => {
  const script =
    'id -u; id -g; id -G | tr " " "\\n" | sort -u | xargs; grep -E "^(CapBnd|NoNewPrivs|Seccomp):" /proc/1/status | cut -f2; touch /tmp/f 2>&1; true';
  const securityContext = {
    runAsUser: 99,
    readOnlyRootFilesystem: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ['ALL'], add: ['NET_BIND_SERVICE'] },
  };
  const lines = await pods.output('a', {
    securityContext: {
      runAsUser: 1234,
      runAsGroup: 2345,
      supplementalGroups: [4567],
      seccompProfile: { type: 'RuntimeDefault' },
    },
    containers: [shell('main', script, { securityContext })],
  });
  expect(lines).toEqual([
    '99',
    '2345',
    '2345 4567',
    '0000000000000400',
    '1',
    '2',
    'touch: /tmp/f: Read-only file system',
  ]);
});

test("only a privileged container has the kernel's settings mounted for writing", async ({ pods, expect }) => {
  const look = (privileged: boolean) => ({
    containers: [shell('main', 'grep -c " /proc/sys proc ro" /proc/mounts; true', { securityContext: { privileged } })],
  });
  expect(await Promise.all([pods.output('plain', look(false)), pods.output('privileged', look(true))])).toEqual([
    ['1'],
    ['0'],
  ]);
});

test("a safe sysctl is set in the pod's own network", async ({ pods, expect }) => {
  const securityContext = { sysctls: [{ name: 'net.ipv4.tcp_fin_timeout', value: '17' }] };
  expect(
    await pods.output('a', { securityContext, containers: [shell('main', 'cat /proc/sys/net/ipv4/tcp_fin_timeout')] }),
  ).toEqual(['17']);
});

test.for([
  [{ securityContext: { runAsNonRoot: true } }, 'container has runAsNonRoot and image will run as root'],
  [{ hostUsers: false }, 'needs user namespaces'],
] as const)('a pod with %j does not start, and says why', async ([spec, words], { pods, expect }) => {
  await pods.create('a', spec);
  await pods.main('a', {
    state: { waiting: { reason: 'CreateContainerConfigError', message: expect.stringContaining(words) } },
  });
});

test("hostNetwork and hostPort serve at the node's address", async ({ pods, expect }) => {
  await pods.create('network', { hostNetwork: true, containers: [serving(8081)] });
  await pods.create('port', { containers: [serving(80, { ports: [{ containerPort: 80, hostPort: 8082 }] })] });
  const { status } = await pods.ready('network');
  expect(status.podIP).toBe(status.hostIP);
  for (const port of [8081, 8082])
    await eventually(async () => expect(await fetchPage(`http://${status.hostIP}:${port}/`)).toBe('hello\n'));
});

test("containers see only their own processes, unless they share the pod's or the node's", async ({ pods, expect }) => {
  const containers = [shell('main', 'echo $$$$; ps | grep -c "[n]odeagent"; true')];
  const [own, shared, node] = await Promise.all([
    pods.output('own', { containers }),
    pods.output('shared', { containers, shareProcessNamespace: true }),
    pods.output('node', { containers, hostPID: true }),
  ]);
  expect(own).toEqual(['1', '0']);
  expect(shared).toEqual([expect.not.stringMatching(/^1$/), '0']);
  expect(Number(node[1])).toBeGreaterThan(0);
});

test('a seccomp profile is read from the node, and the pod waits while it is missing', async ({
  pods,
  cluster,
  kubectl,
  expect,
}) => {
  const securityContext = { seccompProfile: { type: 'Localhost', localhostProfile: 'no-mkdir.json' } };
  await pods.create('a', { restartPolicy: 'Never', securityContext, containers: [shell('main', 'mkdir /tmp/x')] });
  await pods.main('a', { state: { waiting: { reason: 'CreateContainerError' } } });

  const folder = join(cluster.node('node-1').agent, 'seccomp');
  const syscalls = [{ names: ['mkdir', 'mkdirat'], action: 'SCMP_ACT_ERRNO' }];
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'no-mkdir.json'), JSON.stringify({ defaultAction: 'SCMP_ACT_ALLOW', syscalls }));
  await pods.phase('a', 'Failed');
  expect(await kubectl('logs a')).toContain('Operation not permitted');
});

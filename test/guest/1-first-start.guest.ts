// What a newcomer does on a fresh Debian 13. This is the short form, so it starts few pods: each takes long to emulate.
import { expect, inject, test } from 'vitest';
import {
  addSwap,
  create,
  expectMachineState,
  glutton,
  lastRunOf,
  listMachineState,
  listSwapLimitsOfPods,
  pod,
  run,
  untilReady,
} from './steps.ts';

const greeting = 'Hello from Coracle! This is pod hello-';
const isStock = inject('edition') === 'stock';
let stateAtFirst: string;

test('the guest has cgroup v2 and ufw, and no Docker', async () => {
  expect(await run('stat --file-system --format=%T /sys/fs/cgroup')).toBe('cgroup2fs');
  stateAtFirst = await run(listMachineState);
  expect(stateAtFirst).toContain('Status: active');
  expect(stateAtFirst).toContain('-P INPUT DROP');
  const programs = await run('for name in docker etcd containerd; do ! hash $name 2>/dev/null || echo $name; done');
  expect(programs).toBe(isStock ? '' : 'etcd\ncontainerd');
});

test(`npm start, as an ordinary user, ${isStock ? 'installs what is missing and ' : ''}serves the page`, async () => {
  expect(await run('npm start')).toContain(greeting);
});

test('it leaves no service on, and no file of root in the checkout', async () => {
  const states = await run('for ask in is-enabled is-active; do systemctl $ask etcd containerd || true; done');
  expect(states.split('\n')).toEqual(['disabled', 'disabled', 'inactive', 'inactive']);
  expect(await run('find . -name lost+found -prune -o -user root -print')).toBe('');
});

test('a pod reaches one on the other node, and a Service by its name', async () => {
  const far = JSON.parse(await run('kubectl get pods --selector app=hello -o json')).items[0];
  const near = pod('near', {
    node: far.spec.nodeName === 'node-1' ? 'node-2' : 'node-1',
    script: 'trap exit TERM; echo started; sleep 86400 & wait',
    limits: { cpu: '200m' },
    volume: { hostPath: { path: '/' } },
    restartPolicy: 'Never',
  });
  const pages = await run(`${create(near)}
    ${untilReady('near')}
    fetch() { page=$(kubectl exec near -- timeout 5 wget -qO- "$1") && echo "$page"; }
    eventually fetch http://${far.status.podIP}:8080/
    eventually fetch http://hello.default.svc.cluster.local/`);
  expect(pages.split('\n')).toEqual([expect.stringContaining(far.metadata.name), expect.stringContaining(greeting)]);
});

test("logs show a pod's output", async () => {
  expect(await run('kubectl logs near')).toBe('started');
});

test('a CPU limit throttles', async () => {
  const spin = 'until grep -q "^nr_throttled [1-9]" cpu.stat; do :; done';
  const cpu = await run(`kubectl exec near -- timeout 60 sh -c 'cd /sys/fs/cgroup; ${spin}; cat cpu.max cpu.stat'`);
  expect(cpu).toMatch(/^20000 100000$/m);
  expect(cpu).toMatch(/^nr_throttled [1-9]/m);
});

test("a resize shows in the running container's cgroup", async () => {
  const amounts = { cpu: '400m', memory: '64Mi' };
  const patch = { spec: { containers: [{ name: 'near', resources: { requests: amounts, limits: amounts } }] } };
  const limits = await run(`
    kubectl patch pod near --subresource resize --patch '${JSON.stringify(patch)}' >/dev/null
    kubectl wait --for='jsonpath={.status.containerStatuses[0].resources.limits.memory}=64Mi' --timeout=120s pod/near >/dev/null
    kubectl exec near -- sh -c 'cd /sys/fs/cgroup; cat cpu.max memory.max memory.swap.max'`);
  expect(limits.split('\n')).toEqual(['40000 100000', `${64 * 2 ** 20}`, '0']);
});

test('the node reports what the pod uses', async () => {
  const answers = await run(`node=$(kubectl get pod near -o jsonpath={.spec.nodeName})
    for path in stats/summary metrics/cadvisor; do kubectl get --raw /api/v1/nodes/$node/proxy/$path; echo; done`);
  const [summary = '', ...series] = answers.split('\n');
  const { node, pods } = JSON.parse(summary);
  const near = pods.find(({ podRef }: { podRef: { name: string } }) => podRef.name === 'near');
  for (const { cpu, memory } of [node, near, near.containers[0]]) {
    expect(cpu.usageCoreNanoSeconds).toBeGreaterThan(0);
    expect(memory.workingSetBytes).toBeGreaterThan(0);
  }
  expect(near.network.rxBytes).toBeGreaterThan(0);
  const figure = (name: string) =>
    Number(series.findLast((line) => line.startsWith(`${name}{`) && line.includes('container="near"'))?.split(' ')[1]);
  expect(figure('container_cpu_cfs_throttled_periods_total')).toBeGreaterThan(0);
  expect(figure('container_spec_cpu_quota')).toBe(40_000);
  expect(figure('container_spec_memory_limit_bytes')).toBe(64 * 2 ** 20);
});

test("a hostPath shows the node's /proc, /sys and logs, read-only", async () => {
  const seen = await run(`kubectl exec near -- sh -ec 'cd /volume
    grep -qs containerd proc/[0-9]*/comm
    cat sys/fs/cgroup/cgroup.controllers var/log/pods/default_near_*/near/0.log
    grep -E " /volume/(proc|sys)[ /]" /proc/mounts | cut -d" " -f4 | cut -d, -f1 | sort -u'`);
  expect(seen.split('\n')).toEqual([expect.stringContaining('memory'), expect.stringMatching(/ started$/), 'ro']);
});

test('the kernel kills a Guaranteed pod last', async () => {
  expect(await run('cat /proc/$(pgrep --full --exact "sleep 86400")/oom_score_adj')).toBe('-997');
});

test('a container that outgrows its memory limit is OOMKilled, though there is swap', async () => {
  await run(`${addSwap}\n${create(glutton('glutton'))}`);
  expect(await lastRunOf('glutton')).toMatchObject({ exitCode: 137, reason: 'OOMKilled' });
  expect(await run(listSwapLimitsOfPods)).toBe('0');
});

test('down leaves nothing', async () => {
  await run('coracle down');
  await expectMachineState(stateAtFirst);
});

test('up brings the pods back', async () => {
  await run('coracle up');
  const address = await run('kubectl get service hello -o jsonpath={.spec.clusterIP}');
  expect(await run(`eventually curl -fsS -m 5 http://${address}/`)).toContain(greeting);
});

test('down --purge leaves the machine as it was', async () => {
  await run('coracle down --purge');
  await expectMachineState(stateAtFirst);
  expect(await run('ls -A ~/.local/state/coracle')).toBe('');
});

// The short form: what a newcomer does on a fresh Debian 13.
import { expect, test } from 'vitest';
import {
  addSwap,
  create,
  expectTrafficBetweenPods,
  expectTrafficFromMachine,
  glutton,
  lastRunOf,
  listMachineState,
  listSwapLimitsOfPods,
  pod,
  run,
  startNeighbours,
  untilReady,
} from './steps.ts';

let stateAtFirst: string;

test("the guest has cgroup v2 and ufw, and none of Coracle's programs or Docker", async () => {
  expect(await run('stat --file-system --format=%T /sys/fs/cgroup')).toBe('cgroup2fs');
  stateAtFirst = await run(listMachineState);
  expect(stateAtFirst).toContain('Status: active');
  expect(stateAtFirst).toContain('-P INPUT DROP');
  expect(await run('command -v docker etcd containerd runc || true')).toBe('');
});

test('npm start, as an ordinary user, installs what is missing and serves the page', async () => {
  expect(await run('npm start')).toContain('Hello from Coracle! This is pod hello-');
});

test('it leaves no service on, and no file of root in the checkout', async () => {
  const states = await run('for ask in is-enabled is-active; do systemctl $ask etcd containerd || true; done');
  expect(states.split('\n')).toEqual(['disabled', 'disabled', 'inactive', 'inactive']);
  expect(await run('find . -name lost+found -prune -o -user root -print')).toBe('');
});

test('pods on two nodes reach each other, and the machine reaches them', async () => {
  await startNeighbours();
  await expectTrafficBetweenPods();
  await expectTrafficFromMachine();
});

test('a container that outgrows its memory limit is OOMKilled, though there is swap', async () => {
  await run(addSwap);
  await run(create(glutton('glutton')));
  expect(await lastRunOf('glutton')).toMatchObject({ exitCode: 137, reason: 'OOMKilled' });
  expect(await run(listSwapLimitsOfPods)).toBe('0');
});

test('a CPU limit throttles, as logs and exec show', async () => {
  const script = "timeout 2 sh -c 'while :; do :; done'; echo spun; trap exit TERM; sleep 86400 & wait";
  await run(`${create(pod('spinner', { script, limits: { cpu: '200m' } }))}
    ${untilReady('spinner')}
    hasSpun() { [[ $(kubectl logs spinner) = *spun* ]]; }
    eventually hasSpun`);
  const cpu = await run('kubectl exec spinner -- cat /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu.stat');
  expect(cpu).toMatch(/^20000 100000$/m);
  expect(cpu).toMatch(/^nr_throttled [1-9]/m);
});

test('the kernel kills a Guaranteed pod last', async () => {
  expect(await run('cat /proc/$(pgrep --full --exact "sleep 86400")/oom_score_adj')).toBe('-997');
});

test('down leaves nothing, and up brings the pods back', async () => {
  await run('coracle down');
  expect(await run(listMachineState)).toBe(stateAtFirst);
  await run('coracle up');
  await expectTrafficFromMachine();
});

test('down --purge leaves the machine as it was', async () => {
  await run('coracle down --purge');
  expect(await run(listMachineState)).toBe(stateAtFirst);
  expect(await run('ls -A ~/.local/state/coracle')).toBe('');
});

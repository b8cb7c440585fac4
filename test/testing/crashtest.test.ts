import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { type CrashTestOptions, crashTest, formatCrashTest, startCluster, type TestCluster } from 'coracle/testing';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { inspectProcess } from '../../packages/cluster/src/system/processes.ts';
import { coracleTool } from '../support/commands.ts';
import { until } from '../support/waiting.ts';

const [crd, website] = ['examples/operator/crd.yaml', 'examples/operator/website.yaml'];
const scratch = mkdtempSync(join(tmpdir(), 'crashtest-'));
let cluster: TestCluster;

beforeAll(async () => {
  cluster = await startCluster({ crds: [crd] });
});

afterAll(async () => {
  await cluster?.stop();
  rmSync(scratch, { recursive: true });
});

/** These operators live for a moment, so compiling them well would cost more than it saves. */
const planted = (name: string) => [
  process.execPath,
  '--liftoff-only',
  '--single-threaded',
  `examples/crashtest/${name}.js`,
];

/** Neither wait counts time in which the machine is slow. */
const run = (options: Partial<CrashTestOptions>) =>
  crashTest({ cluster, crds: [crd], apply: [website], command: [], quietMs: 300, patienceMs: 600, ...options });

test.for([
  ['half-done', 'crash:1:create:secrets:default/greeting:1', 'differs', /missing +ConfigMap default\/greeting/],
  [
    'start-over',
    'crash:1:create:persistentvolumeclaims:default/greeting:1',
    'differs',
    /replaced +PersistentVolumeClaim default\/greeting/,
  ],
  ['blind-retry', 'lost-answer:1:create:configmaps:*:1', 'differs', /doubled +ConfigMap default\/greeting-/],
  [
    'done-too-soon',
    'conflict:1:update:websites.example.com/status:default/greeting:1',
    'differs',
    /status.url: expected "http:\/\/greeting\/", found nothing/,
  ],
  [
    'careless-cleanup',
    'error:2:delete:configmaps:default/greeting:1',
    'differs',
    /leaked +ConfigMap default\/greeting/,
  ],
  ['strict-cleanup', 'crash:2:delete:configmaps:default/greeting:1', 'hangs', /stuck +Website.*\n.*example.com\/page/],
  [
    'forgetful',
    'crash:1:patch:secrets:default/greeting:1',
    'restless',
    /patch secrets default\/greeting: data.password/,
  ],
  ['stale-cache', 'late-events:configmaps', 'differs', /doubled +ConfigMap default\/greeting-/],
  ['edge-triggered', 'broken-watch:websites.example.com', 'differs', /leaked +ConfigMap default\/greeting/],
] as const)('the bug in %s is caught by %s', async ([name, replay, type, evidence]) => {
  const report = await run({ command: planted(name), replay, delete: /cleanup|edge/.test(name) });
  expect(formatCrashTest(report)).toMatch(evidence);
  expect(report).toMatchObject({ verdict: 'failed', runs: [{ fault: replay, outcome: 'failed', failure: { type } }] });
  expect(report.runs[0].failure.replay.replaceAll("'", '')).toContain(`--replay ${replay} -- `);
});

test('a whole test tries every fault, and an operator that survives them passes, behind a wrapper and with no $KUBECONFIG', async () => {
  // Its bug needs a deletion.
  const command = [
    'sh',
    '-c',
    'unset KUBECONFIG; test -f ~/cache/entry && "$@"; exit',
    'sh',
    ...planted('edge-triggered'),
  ];
  const files = ['.kube/config', 'cache/entry'].map((path) => join(scratch, 'home', path));
  for (const file of files) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, "the user's own");
  }
  vi.stubEnv('HOME', join(scratch, 'home'));
  const report = await run({ command }).finally(vi.unstubAllEnvs);
  expect(files.map((file) => readFileSync(file, 'utf8'))).toEqual(["the user's own", "the user's own"]);
  expect(report.summary).toBe('5 runs: 5 passed.');
  expect(report.verdict).toBe('passed');
  expect(report.runs.map(({ fault }) => fault)).toEqual([
    'crash:1:patch:configmaps:default/greeting:1',
    'lost-answer:1:patch:configmaps:default/greeting:1',
    'error:1:patch:configmaps:default/greeting:1',
    'late-events:websites.example.com',
    'broken-watch:websites.example.com',
  ]);
});

test('a fault that does not fire is no pass', async () => {
  const report = await run({ command: planted('done-too-soon'), replay: 'crash:1:create:pods:default/never:1' });
  expect(report).toMatchObject({ verdict: 'no answer', runs: [{ outcome: 'not fired' }] });
});

test.for([
  [{ command: ['no-such-operator'] }, /Cannot run no-such-operator: there is no such program/],
  [{ command: ['sh', '-c', 'echo no licence; exit 3'] }, /exited with code 3.*no licence/s],
  [{ command: ['sleep', '1000'] }, /makes no request/],
  [{ command: ['true'], apply: ['nowhere.yaml'] }, /"nowhere.yaml" does not exist/],
  [{ command: ['true'], replay: 'crash' }, /"crash" names no fault/],
  [{ command: planted('half-done'), apply: ['examples/broken/validation.yaml'] }, /Cannot apply .*validation.yaml:\d+/],
  [{ command: planted('half-done'), apply: ['examples/hello.yaml'] }, /changes nothing/],
] as const)('wrong input gets no answer, and its cause: %j', async ([options, cause]) => {
  expect(await run(options)).toMatchObject({ verdict: 'no answer', summary: expect.stringMatching(cause) });
});

test('a spent budget is no answer', async () => {
  const report = await run({ command: ['sleep', '1000'], patienceMs: 1e9, budgetMs: 200 });
  expect(report).toMatchObject({ verdict: 'no answer', summary: expect.stringContaining('budget of 0.2 s is spent') });
});

test('an interruption ends every process of the operator, also one in a session of its own', async () => {
  const file = join(scratch, 'pids');
  const interruption = new AbortController();
  const script = 'sleep 1000 & child=$!; setsid sleep 1000 & echo $$ $child $! > "$0.new"; mv "$0.new" "$0"; wait';
  const ended = run({ command: ['sh', '-c', script, file], patienceMs: 1e9, signal: interruption.signal });
  await until(() => existsSync(file));
  interruption.abort(new Error('Interrupted.'));
  expect(await ended).toMatchObject({ verdict: 'no answer', summary: 'Interrupted.' });
  const pids = readFileSync(file, 'utf8').trim().split(' ').map(Number);
  expect(pids.map(inspectProcess)).toEqual([undefined, undefined, undefined]);
});

test('the command restarts the example operator, which holds a Lease, and reports as JSON and JUnit', async () => {
  const junit = join(scratch, 'junit.xml');
  const fault = 'crash:1:patch:deployments.apps:default/greeting:1';
  const { code, stdout, stderr } = await coracleTool().attempt([
    ...[
      'crashtest',
      '--crds',
      crd,
      '--apply',
      website,
      '--quiet=500ms',
      '--simulated-nodes=0',
      '--json',
      '--junit',
      junit,
      '--replay',
      fault,
    ],
    ...['--', process.execPath, '--liftoff-only', '--import=tsx', 'examples/operator/main.ts'],
  ]);
  expect(JSON.parse(stdout)).toMatchObject({ verdict: 'passed', runs: [{ fault, outcome: 'passed' }] });
  expect(stderr).toMatch(/\[[#.]{20}\]/);
  expect(readFileSync(junit, 'utf8')).toContain('tests="1" failures="0" errors="0"');
  expect(code).toBe(0);
});

test('a mistake in the command line exits with 2, since 1 would blame the operator', async () => {
  const { code, stderr } = await coracleTool().attempt('crashtest --apply a.yaml --budget soon -- true');
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining('--budget') });
});

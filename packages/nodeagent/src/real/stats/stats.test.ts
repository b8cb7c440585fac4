import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readCgroup } from './cgroup-usage.ts';
import { formatFamily } from './exposition.ts';

function cgroupOf(version: 1 | 2, files: Record<string, string>) {
  const mount = mkdtempSync(join(tmpdir(), 'coracle-cgroup-'));
  onTestFinished(() => rmSync(mount, { recursive: true }));
  for (const [file, text] of Object.entries(files)) {
    const folder = join(mount, version === 1 ? file.split('.')[0].replace('cgroup', 'memory') : '', 'pod');
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, file), `${text}\n`);
  }
  return readCgroup({ version, mount, id: '/pod' });
}

const common = { 'cgroup.procs': '7\n9', 'pids.current': '3' };
const version1 = {
  ...common,
  'cpuacct.usage': '2500000000',
  'cpuacct.stat': 'user 200\nsystem 50',
  'cpu.stat': 'nr_periods 40\nnr_throttled 4\nthrottled_time 500000000',
  'cpu.shares': '2',
  'cpu.cfs_period_us': '100000',
  'cpu.cfs_quota_us': '50000',
  'memory.usage_in_bytes': '1000',
  'memory.limit_in_bytes': '4096',
  'memory.stat':
    'rss 1\ntotal_cache 400\ntotal_rss 600\ntotal_swap 0\ntotal_pgfault 8\ntotal_pgmajfault 2\ntotal_inactive_file 300',
  'memory.oom_control': 'oom_kill_disable 0\nunder_oom 0\noom_kill 1',
  'blkio.throttle.io_service_bytes': '8:0 Read 512\n8:0 Write 1024\n8:0 Total 1536\nTotal 1536',
  'blkio.throttle.io_serviced': '8:0 Read 1\n8:0 Write 2\n8:0 Total 3\nTotal 3',
};
const version2 = {
  ...common,
  'cpu.stat':
    'usage_usec 2500000\nuser_usec 2000000\nsystem_usec 500000\nnr_periods 40\nnr_throttled 4\nthrottled_usec 500000',
  'cpu.weight': '1',
  'cpu.max': '50000 100000',
  'memory.current': '1000',
  'memory.max': '4096',
  'memory.swap.current': '0',
  'memory.stat': 'anon 600\nfile 400\nfile_mapped 5\ninactive_file 300\npgfault 8\npgmajfault 2',
  'memory.events': 'oom 2\noom_kill 1',
  'io.stat': '8:0 rbytes=512 wbytes=1024 rios=1 wios=2 dbytes=0 dios=0',
};

test('both versions of cgroups give the same figures', () => {
  const expected = {
    id: '/pod',
    at: expect.any(Number),
    cpu: {
      ...{ seconds: 2.5, userSeconds: 2, systemSeconds: 0.5, periods: 40, throttledPeriods: 4, throttledSeconds: 0.5 },
      ...{ shares: 2, periodMicroseconds: 100_000, quotaMicroseconds: 50_000 },
    },
    memory: {
      ...{ usage: 1000, workingSet: 700, rss: 600, cache: 400, swap: 0, limit: 4096 },
      ...{ pageFaults: 8, majorPageFaults: 2, oomKills: 1 },
    },
    disks: [{ device: '8:0', reads: 1, writes: 2, readBytes: 512, writtenBytes: 1024 }],
    processes: [7, 9],
    threads: 3,
  };
  expect(cgroupOf(1, version1)).toEqual(expected);
  expect(cgroupOf(2, version2)).toEqual(expected);
});

test('no limit is no figure, and a cgroup that is gone has none at all', () => {
  for (const usage of [
    cgroupOf(1, { ...version1, 'cpu.cfs_quota_us': '-1', 'memory.limit_in_bytes': '9223372036854771712' }),
    cgroupOf(2, { ...version2, 'cpu.max': 'max 100000', 'memory.max': 'max' }),
  ])
    expect(usage).toMatchObject({ cpu: { quotaMicroseconds: undefined }, memory: { limit: undefined } });
  expect([cgroupOf(1, {}), cgroupOf(2, {})]).toEqual([undefined, undefined]);
});

test("a label's text cannot add a series, and a missing figure is left out", () => {
  const points = [
    { labels: { pod: 'a', image: 'x"} 1\nup{a="\\' }, value: 0, at: 5 },
    { labels: { pod: 'b' }, value: undefined },
  ];
  expect(formatFamily({ name: 'n_total', help: 'N.', points }).split('\n')).toEqual([
    '# HELP n_total N.',
    '# TYPE n_total counter',
    String.raw`n_total{image="x\"} 1\nup{a=\"\\",pod="a"} 0 5`,
    '',
  ]);
});

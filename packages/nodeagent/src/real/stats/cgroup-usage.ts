// Reads one cgroup's counters. Versions 1 and 2 keep the same figures under other names, and in other units.
import { join } from 'node:path';
import { divide, parseFigures, readKernelFile, TICKS_PER_SECOND } from './kernel-files.ts';
import type { CgroupUsage, DiskTraffic } from './sample.ts';

export interface CgroupPlace {
  version: 1 | 2;
  /** Where the hierarchies are mounted. */
  mount: string;
  id: string;
}

type Read = (file: string) => string;
type Figures = Pick<CgroupUsage, 'cpu' | 'memory' | 'disks'>;

/** Version 1 writes "no limit" as the largest multiple of a page. */
const NO_LIMIT = 2 ** 62;

/** Nothing for `max`, `-1` or an empty text. */
const numberIn = (text = '') => (/^\d+\s*$/.test(text) && Number(text) < NO_LIMIT ? Number(text) : undefined);

const workingSet = (usage: number | undefined, inactiveFile = 0) => usage && Math.max(0, usage - inactiveFile);

/** Nothing if the cgroup is gone. */
export function readCgroup({ version, mount, id }: CgroupPlace): CgroupUsage | undefined {
  const read: Read = (file) => {
    const controller = file === 'cgroup.procs' ? 'memory' : file.slice(0, file.indexOf('.'));
    return readKernelFile(join(mount, version === 1 ? controller : '', id, file));
  };
  const at = Date.now();
  const figures = version === 1 ? readVersion1(read) : readVersion2(read);
  if (figures.cpu.seconds === undefined && figures.memory.usage === undefined) return undefined;
  const processes = read('cgroup.procs').split('\n').filter(Boolean).map(Number);
  return { id, at, ...figures, processes, threads: numberIn(read('pids.current')) };
}

function readVersion1(read: Read): Figures {
  const ticks = parseFigures(read('cpuacct.stat'));
  const throttling = parseFigures(read('cpu.stat'));
  const memory = parseFigures(read('memory.stat'));
  const usage = numberIn(read('memory.usage_in_bytes'));
  const [bytes, requests] = [read('blkio.throttle.io_service_bytes'), read('blkio.throttle.io_serviced')];
  const count = (text: string, device: string, kind: string) =>
    numberIn(new RegExp(`^${device} ${kind} (\\d+)`, 'm').exec(text)?.[1]);
  return {
    cpu: {
      seconds: divide(numberIn(read('cpuacct.usage')), 1e9),
      userSeconds: divide(ticks.user, TICKS_PER_SECOND),
      systemSeconds: divide(ticks.system, TICKS_PER_SECOND),
      periods: throttling.nr_periods,
      throttledPeriods: throttling.nr_throttled,
      throttledSeconds: divide(throttling.throttled_time, 1e9),
      shares: numberIn(read('cpu.shares')),
      periodMicroseconds: numberIn(read('cpu.cfs_period_us')),
      quotaMicroseconds: numberIn(read('cpu.cfs_quota_us')),
    },
    memory: {
      usage,
      workingSet: workingSet(usage, memory.total_inactive_file),
      rss: memory.total_rss,
      cache: memory.total_cache,
      swap: memory.total_swap,
      limit: numberIn(read('memory.limit_in_bytes')),
      pageFaults: memory.total_pgfault,
      majorPageFaults: memory.total_pgmajfault,
      oomKills: parseFigures(read('memory.oom_control')).oom_kill,
    },
    disks: [...new Set(bytes.match(/^\d+:\d+/gm))].map((device) => ({
      device,
      reads: count(requests, device, 'Read'),
      writes: count(requests, device, 'Write'),
      readBytes: count(bytes, device, 'Read'),
      writtenBytes: count(bytes, device, 'Write'),
    })),
  };
}

function readVersion2(read: Read): Figures {
  const cpu = parseFigures(read('cpu.stat'));
  const [quota, period] = read('cpu.max').split(' ');
  const weight = numberIn(read('cpu.weight'));
  const memory = parseFigures(read('memory.stat'));
  const usage = numberIn(read('memory.current'));
  return {
    cpu: {
      seconds: divide(cpu.usage_usec, 1e6),
      userSeconds: divide(cpu.user_usec, 1e6),
      systemSeconds: divide(cpu.system_usec, 1e6),
      periods: cpu.nr_periods,
      throttledPeriods: cpu.nr_throttled,
      throttledSeconds: divide(cpu.throttled_usec, 1e6),
      // Weights run from 1 to 10,000, and shares from 2 to 262,144.
      shares: weight && 2 + Math.floor(((weight - 1) * 262_142) / 9999),
      periodMicroseconds: numberIn(period),
      quotaMicroseconds: numberIn(quota),
    },
    memory: {
      usage,
      workingSet: workingSet(usage, memory.inactive_file),
      rss: memory.anon,
      cache: memory.file,
      swap: numberIn(read('memory.swap.current')),
      limit: numberIn(read('memory.max')),
      pageFaults: memory.pgfault,
      majorPageFaults: memory.pgmajfault,
      oomKills: parseFigures(read('memory.events')).oom_kill,
    },
    disks: read('io.stat').split('\n').filter(Boolean).map(parseIoLine),
  };
}

/** `8:0 rbytes=1 wbytes=2 rios=3 wios=4` */
function parseIoLine(line: string): DiskTraffic {
  const [device = '', ...pairs] = line.split(' ');
  const { rios, wios, rbytes, wbytes } = parseFigures(pairs.join('\n').replaceAll('=', ' '));
  return { device, reads: rios, writes: wios, readBytes: rbytes, writtenBytes: wbytes };
}

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

const ticksPerSecond = 100;
const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

/** Resident memory, in which a page that several processes share counts for each. */
export function megabytes(pids: number[]): number {
  const kilobytes = (pid: number) => Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
  return sum(pids.map(kilobytes)) / 1024;
}

/** The most resident memory that the process has had since `resetPeakMemory`. */
export function peakMegabytes(pid: number): number {
  return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

export function resetPeakMemory(pid: number): void {
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
}

/** The CPU time of the thread that runs the event loop. */
export function mainThreadMs(pid: number): number {
  return Number.parseInt(readFileSync(`/proc/${pid}/task/${pid}/schedstat`, 'utf8'), 10) / 1e6;
}

function readStat(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ').map(Number) ?? [];
  return { pid, parent: fields[1], ticks: sum(fields.slice(11, 13)), ticksOfEndedChildren: sum(fields.slice(13, 15)) };
}

export function cpuSeconds(pids: number[]): number {
  return sum(pids.map((pid) => readStat(pid).ticks)) / ticksPerSecond;
}

/** With all their descendants, running or ended, such as a log's rotation loop and the programs that it runs. */
export function cpuSecondsWithDescendants(pids: number[]): number {
  const everyPid = readdirSync('/proc').map(Number).filter(Number.isInteger);
  const stats = everyPid.flatMap((pid) => {
    try {
      return readStat(pid);
    } catch {
      // It has just ended.
      return [];
    }
  });
  const family = new Set(pids.map((pid) => stats.find((each) => each.pid === pid) ?? readStat(pid)));
  for (const { pid } of family) for (const each of stats) if (each.parent === pid) family.add(each);
  return sum([...family].map((each) => each.ticks + each.ticksOfEndedChildren)) / ticksPerSecond;
}

export async function secondsFor(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

import { readFileSync, writeFileSync } from 'node:fs';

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

export function cpuSeconds(pids: number[]): number {
  const userAndSystem = (pid: number) =>
    readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ').slice(11, 13) ?? [];
  return sum(pids.flatMap(userAndSystem).map(Number)) / ticksPerSecond;
}

export async function secondsFor(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

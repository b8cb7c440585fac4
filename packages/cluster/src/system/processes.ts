import { readFileSync } from 'node:fs';
import { hasCode } from './cluster-error.ts';
import { readIfPresent } from './files.ts';

/** Names one process for ever. A bare pid does not: the kernel hands it out again. */
export interface ProcessIdentity {
  pid: number;
  startTime: string;
  bootId: string;
}

export interface ProcessFacts {
  session: number;
  startTime: string;
  /** It has begun to exit and has left its namespaces, but may take long to finish. */
  isExiting: boolean;
}

const EXITING_FLAG = 0x4;

export function currentBootId(): string {
  return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
}

/** Undefined once the process has exited, even if nobody has reaped it yet. */
export function inspectProcess(pid: number): ProcessFacts | undefined {
  const stat = readIfPresent(`/proc/${pid}/stat`);
  if (!stat) return undefined;
  // The fields of proc_pid_stat(5) that follow the command's name, which may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  // The first thread turns into a zombie while the others still hold the process's ports and locks.
  const hasExited = (fields[0] === 'Z' || fields[0] === 'X') && Number(fields[17]) <= 1;
  if (hasExited) return undefined;
  return {
    session: Number(fields[3]),
    startTime: fields[19] ?? '',
    isExiting: (Number(fields[6]) & EXITING_FLAG) !== 0,
  };
}

export function identify(pid: number): ProcessIdentity {
  return { pid, startTime: inspectProcess(pid)?.startTime ?? '', bootId: currentBootId() };
}

export function isAlive({ pid, startTime, bootId }: ProcessIdentity): boolean {
  return bootId === currentBootId() && inspectProcess(pid)?.startTime === startTime;
}

/** Signals a process, or with a negative pid its group. One that has just exited is no error. */
export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (!hasCode(error, 'ESRCH')) throw error;
  }
}

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

const CAP_SYS_RESOURCE = 1n << 24n;

/** Root may, but not in a container that lacks the capability. */
export function mayLowerOomScore(): boolean {
  const capabilities = /^CapEff:\s*(\w+)/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1] ?? '0';
  return (BigInt(`0x${capabilities}`) & CAP_SYS_RESOURCE) !== 0n;
}

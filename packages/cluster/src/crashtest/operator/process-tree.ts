import { readdirSync } from 'node:fs';
import { hasCode } from '../../system/cluster-error.ts';
import { listIfPresent, readIfPresent } from '../../system/files.ts';
import { sendSignal } from '../../system/processes.ts';

/** The unit of CPU time in /proc, on every architecture that Node.js runs on. */
const TICK_MS = 10;

/** With `hidepid`, the processes of other users are listed and cannot be read. */
function readIfAllowed(path: string): string | undefined {
  try {
    return readIfPresent(path);
  } catch (error) {
    if (hasCode(error, 'EACCES', 'EPERM')) return undefined;
    throw error;
  }
}

/** From proc_pid_stat(5). The command's name comes before these fields, and may itself hold spaces and brackets. */
function readStat(path: string) {
  const text = readIfAllowed(`${path}/stat`);
  if (!text) return undefined;
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
  const [state = '', parent = '', , session = ''] = fields;
  const hasExited = /[ZX]/.test(state) && Number(fields[17]) <= 1;
  return { state, parent, session, hasExited, cpuMs: (Number(fields[11]) + Number(fields[12])) * TICK_MS };
}

/** Parents come before their children. */
export function listPids(): string[] {
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  return pids.sort((a, b) => Number(a) - Number(b));
}

/** A process that leads a session, and all that it starts. `npm start` and `go run` leave the work to a child. */
export class ProcessTree {
  readonly #leader: string;
  #members: Set<string>;
  #strangers: Set<string>;

  /** `earlier` are the processes from before the leader, which need no look. */
  constructor(leader: number, earlier: readonly string[]) {
    this.#leader = String(leader);
    this.#members = new Set([this.#leader]);
    this.#strangers = new Set(earlier);
  }

  /** Whether a thread runs, is paused, or waits for a core or a disk. On a loaded machine that is how silent work looks. */
  get isBusy(): boolean {
    const threads = this.#living().flatMap((pid) =>
      listIfPresent(`/proc/${pid}/task`).map((thread) => `/proc/${pid}/task/${thread}`),
    );
    return threads.some((thread) => /[RDTt]/.test(readStat(thread)?.state ?? ''));
  }

  get cpuMs(): number {
    return [...this.#members].reduce((sum, pid) => sum + (readStat(`/proc/${pid}`)?.cpuMs ?? 0), 0);
  }

  /** Sends SIGKILL to all that are left, and says whether there were any. */
  kill(): boolean {
    const living = this.#living();
    // The group catches a child that is being forked just now.
    if (living.length > 0) sendSignal(-Number(this.#leader), 'SIGKILL');
    for (const pid of living) sendSignal(Number(pid), 'SIGKILL');
    return living.length > 0;
  }

  /** A pid that has left /proc is forgotten, since the kernel will hand it out again. */
  #living(): string[] {
    const all = listPids();
    this.#members = new Set(all.filter((pid) => this.#members.has(pid)));
    this.#strangers = new Set(all.filter((pid) => this.#strangers.has(pid)));
    const living: string[] = [];
    for (const pid of all) {
      const stat = this.#strangers.has(pid) ? undefined : readStat(`/proc/${pid}`);
      if (!stat) continue;
      const belongs = this.#members.has(pid) || stat.session === this.#leader || this.#members.has(stat.parent);
      (belongs ? this.#members : this.#strangers).add(pid);
      if (belongs && !stat.hasExited) living.push(pid);
    }
    return living;
  }
}

// A node is asked to stop its pods through a file in its own /run, which its agent watches for and a power cut erases.
// So the request reaches an agent that restarts meanwhile, and needs neither the API server nor room on the disk.
import { existsSync, writeFileSync } from 'node:fs';
import type { Caller } from '../../system/caller.ts';
import { hasCode } from '../../system/cluster-error.ts';
import { readRecord } from '../../system/files.ts';
import { becomesTrue } from '../../system/wait.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { findProcess } from '../supervisor/supervisor.ts';
import { initPid } from './namespaces.ts';

export const SHUTDOWN_FILE = '/run/coracle-shutdown';

/** For the agent to answer, and for the runtime to kill what outstays its grace period. */
const SLACK_SECONDS = 20;
const QUIET_MS = 300;

interface StoppingPod {
  name: string;
  graceSeconds: number;
}

const requestIn = (pid: number) => `/proc/${pid}/root${SHUTDOWN_FILE}`;

export const isShuttingDown = (pid: number) => existsSync(requestIn(pid));

/** Returns whether there is an agent to hear it. One that has not said that it listens has started no pod. */
function requestShutdown(folder: DataFolder, name: string): boolean {
  const pid = initPid(folder, name);
  if (!pid || !findProcess(folder, `nodeagent/${name}`) || !existsSync(`${requestIn(pid)}.listening`)) return false;
  try {
    writeFileSync(requestIn(pid), '');
    return true;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH')) return false;
    throw error;
  }
}

/** Undefined until the agent has answered. */
function podsLeft(folder: DataFolder, name: string): StoppingPod[] | undefined {
  const pid = initPid(folder, name);
  return pid ? readRecord<StoppingPod[]>(`${requestIn(pid)}.pods`) : [];
}

function describe(pods: readonly StoppingPod[]): string {
  const names = pods.map(({ name }) => name).sort();
  const more = names.length > 3 ? ` and ${names.length - 3} more` : '';
  return `${names.length} ${names.length === 1 ? 'pod' : 'pods'} (${names.slice(0, 3).join(', ')}${more})`;
}

/**
 * Gives all pods of these nodes their preStop hook, stop signal and grace period, at the same time. Returns when they
 * have stopped, or the caller will wait no longer. The nodes then run no pod until they are powered off and on.
 */
export async function stopPods(folder: DataFolder, nodes: readonly string[], { signal, notify }: Caller = {}) {
  const asked = nodes.filter((name) => requestShutdown(folder, name));
  const start = performance.now();
  let shown = { at: start + QUIET_MS - 1000, count: 0 };
  const isOver = () => {
    const silent = asked.filter((name) => !podsLeft(folder, name));
    const pods = asked.flatMap((name) => podsLeft(folder, name) ?? []);
    if (silent.length + pods.length === 0) return true;
    const now = performance.now();
    const secondsLeft = Math.max(0, ...pods.map(({ graceSeconds }) => graceSeconds)) - (now - start) / 1000;
    if (signal?.aborted || secondsLeft < -SLACK_SECONDS) {
      if (pods.length > 0) notify?.(`Killing ${describe(pods)}.`);
      if (silent.length > 0) notify?.(`The agent of ${silent.join(', ')} has not answered, so its pods are killed.`);
      return true;
    }
    if (pods.length > 0 && now - shown.at >= (pods.length === shown.count ? 10_000 : 1000)) {
      notify?.(
        `Waiting up to ${Math.max(1, Math.ceil(secondsLeft))} s for ${describe(pods)} to stop. Ctrl-C kills them.`,
      );
      shown = { at: now, count: pods.length };
    }
    return false;
  };
  await becomesTrue(isOver, Number.POSITIVE_INFINITY);
}

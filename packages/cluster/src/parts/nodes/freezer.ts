// A frozen cgroup's processes get no time and no signal, and cannot tell. Under cgroup v1 they cannot even be killed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ClusterError, hasCode } from '../../system/cluster-error.ts';
import { listIfPresent, readIfPresent } from '../../system/files.ts';
import { becomesTrue } from '../../system/wait.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { nodeCgroup } from '../supervisor/scope.ts';
import { recordedNodes } from './namespaces.ts';

const FREEZE_TIMEOUT_MS = 60_000;

export const VERSION_1 = {
  mount: '/sys/fs/cgroup/freezer',
  control: { file: 'freezer.state', freeze: 'FROZEN', thaw: 'THAWED' },
  state: { file: 'freezer.state', frozen: /^FROZEN$/m },
};
export const VERSION_2 = {
  mount: '/sys/fs/cgroup',
  control: { file: 'cgroup.freeze', freeze: '1', thaw: '0' },
  state: { file: 'cgroup.events', frozen: /^frozen 1$/m },
};
export type Freezer = typeof VERSION_1;

const machineFreezer = () => (existsSync('/sys/fs/cgroup/cgroup.controllers') ? VERSION_2 : VERSION_1);

const podsCgroup = (folder: DataFolder, node: string) =>
  join(machineFreezer().mount, nodeCgroup(folder, node), 'kubepods');

/** The folder by which a pod is frozen. Undefined if nothing of the pod runs. */
export function podCgroup(folder: DataFolder, node: string, uid: string): string | undefined {
  const { mount } = machineFreezer();
  if (!existsSync(mount)) throw new ClusterError(`Pods cannot be paused on this machine, which lacks ${mount}.`);
  const cgroup = join(podsCgroup(folder, node), `pod${uid}`);
  return existsSync(cgroup) ? cgroup : undefined;
}

function tell(cgroup: string, order: 'freeze' | 'thaw', { control }: Freezer): void {
  try {
    writeFileSync(join(cgroup, control.file), control[order], { flag: 'r+' });
  } catch (error) {
    // The pod has ended meanwhile.
    if (!hasCode(error, 'ENOENT', 'ENODEV')) throw error;
  }
}

async function freeze(cgroups: readonly string[], freezer: Freezer, signal?: AbortSignal): Promise<void> {
  const { file, frozen } = freezer.state;
  let running = cgroups;
  const areFrozen = () => {
    signal?.throwIfAborted();
    // Version 1 may miss a process that forks just then, and catches it when it is told again.
    for (const cgroup of running) tell(cgroup, 'freeze', freezer);
    running = running.filter((cgroup) => existsSync(cgroup) && !frozen.test(readIfPresent(join(cgroup, file)) ?? ''));
    return running.length === 0;
  };
  if (await becomesTrue(areFrozen, FREEZE_TIMEOUT_MS)) return;
  throw new ClusterError(`A process in ${running[0]} cannot be paused. Look in \`dmesg\` for a stuck disk.`);
}

/** Waits for its input to end, which it does when the process that holds the other end dies, even of SIGKILL. */
const GUARD_SCRIPT = `trap '' HUP INT TERM; read -r _; for file; do echo "$0" >"$file"; done`;

/** Runs `work` while the cgroups are frozen. They are thawed however that ends, and however this process does. */
export async function whileFrozen<T>(
  cgroups: readonly string[],
  work: () => Promise<T>,
  { signal, freezer = machineFreezer() }: { signal?: AbortSignal; freezer?: Freezer } = {},
): Promise<T> {
  const { file, thaw } = freezer.control;
  const guard = spawn('/bin/sh', ['-c', GUARD_SCRIPT, thaw, ...cgroups.map((cgroup) => join(cgroup, file))], {
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  await once(guard, 'spawn');
  const guardEnded = once(guard, 'exit');
  try {
    await freeze(cgroups, freezer, signal);
    return await work();
  } finally {
    guard.stdin.destroy();
    for (const cgroup of cgroups) tell(cgroup, 'thaw', freezer);
    // Or it could thaw what the next call freezes.
    await guardEnded;
  }
}

/** For a command that was killed together with its guard. Hold the lock. */
export function thawPods(folder: DataFolder): void {
  for (const parent of recordedNodes(folder).map((node) => podsCgroup(folder, node))) {
    for (const pod of listIfPresent(parent).filter((name) => name.startsWith('pod')))
      tell(join(parent, pod), 'thaw', machineFreezer());
  }
}

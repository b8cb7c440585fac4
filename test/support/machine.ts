import { readdirSync } from 'node:fs';
import type { DataFolder } from '@coracle/cluster';
import { vi } from 'vitest';
import { cgroupFolders } from '../../packages/cluster/src/parts/supervisor/cgroups.ts';
import { scopeCgroup } from '../../packages/cluster/src/parts/supervisor/scope.ts';
import { readIfPresent } from '../../packages/cluster/src/system/files.ts';
import { temporaryFolder } from '../../packages/cluster/src/testing/temporary.ts';
import { coracleTool, type Tool, tool } from './commands.ts';
import { scratchTest } from './fixtures.ts';
import { until } from './waiting.ts';

/** `test` with an empty data folder, and the `coracle` command pointed at it. Whatever starts there is purged. */
export const commandTest = scratchTest.extend<{ folder: DataFolder; coracle: Tool }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern.
  async folder({}, use) {
    const { folder, remove } = temporaryFolder();
    await use(folder);
    await remove();
  },
  coracle: ({ folder }: { folder: DataFolder }, use: (coracle: Tool) => Promise<void>) => use(coracleTool(folder.root)),
});

/** For a file whose tests share nothing, and mostly wait: for a process to start, or a packet to be lost. */
export function sideBySide<Test extends { concurrent: unknown }>(count: number, test: Test): Test['concurrent'] {
  vi.setConfig({ maxConcurrency: count });
  return test.concurrent;
}

function readProc(pid: string, file: string): string {
  try {
    return readIfPresent(`/proc/${pid}/${file}`) ?? '';
  } catch {
    // A process that is exiting, or another user's, has nothing to show.
    return '';
  }
}

/** Sends SIGSTOP and waits for its effect: until the thread that takes the signal gets its turn, the others work on. */
export async function suspend(...pids: number[]): Promise<void> {
  for (const pid of pids) process.kill(pid, 'SIGSTOP');
  const isStopped = (pid: number) =>
    readdirSync(`/proc/${pid}/task`).every((thread) =>
      /^State:\s+T/m.test(readProc(`${pid}`, `task/${thread}/status`)),
    );
  await until(() => pids.every(isStopped));
}

/** The command lines of the processes that name the folder, have a mount from it or are in its cgroup. */
export function processesOf(folder: DataFolder): string[] {
  const belongs = (pid: string) =>
    ['cmdline', 'mountinfo'].some((file) => readProc(pid, file).includes(`${folder.root}/`)) ||
    readProc(pid, 'cgroup').includes(folder.id);
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  return pids
    .filter(belongs)
    .map((pid) => readProc(pid, 'cmdline').replaceAll('\0', ' '))
    .filter(Boolean);
}

/** Whatever of a cluster with nodes is still on the machine. */
export async function leftovers(folder: DataFolder): Promise<string[]> {
  const hardwareAddress = folder.id.slice(-10).replace(/../g, ':$&');
  const listings = await Promise.all([
    tool('ip')('-oneline link'),
    tool('nft')('list tables'),
    tool('iptables')('-w -S'),
  ]);
  const lines = listings.flatMap((listing) => listing.split('\n'));
  return [
    ...processesOf(folder),
    ...[folder.id, scopeCgroup(folder)].flatMap(cgroupFolders),
    ...lines.filter((line) => line.includes(folder.id) || line.includes(hardwareAddress)),
  ];
}

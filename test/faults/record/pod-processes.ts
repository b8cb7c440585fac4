// What really runs, asked of the kernel: an agent that revives a pod would not report it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pause } from '@coracle/client';
import { nodePaths } from '../../../packages/cluster/src/parts/nodes/power.ts';
import { cgroupFolders } from '../../../packages/cluster/src/parts/supervisor/cgroups.ts';
import { hasCode } from '../../../packages/cluster/src/system/cluster-error.ts';
import type { TestCluster } from '../../support/cluster.ts';
import { now, type Run } from '../history.ts';

const SAMPLE_MS = 100;
/** Every pod of the suite runs this one program. */
export const POD_PROGRAM = 'sleep';

interface PodProcess {
  pid: string;
  podUid: string;
  node: string;
}

function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH', 'ENODEV', 'EINVAL')) return undefined;
    throw error;
  }
}

const read = (...path: string[]) => unlessGone(() => readFileSync(join(...path), 'utf8')) ?? '';

function foldersIn(folder: string): string[] {
  const entries = unlessGone(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

export function podProcesses({ folder, local }: TestCluster): PodProcess[] {
  return local.config.nodes.flatMap(({ name: node }) => {
    const hierarchies = cgroupFolders(join(nodePaths(folder, node).cgroup, 'kubepods'));
    const pods = hierarchies.find((each) => each.includes('/memory/')) ?? hierarchies[0];
    if (!pods) return [];
    return foldersIn(pods).flatMap((pod) =>
      foldersIn(join(pods, pod))
        .flatMap((container) => read(pods, pod, container, 'cgroup.procs').match(/\d+/g) ?? [])
        .filter((pid) => read('/proc', pid, 'cmdline').startsWith(`${POD_PROGRAM}\0`))
        .map((pid) => ({ pid, node, podUid: pod.replace(/^pod/, '') })),
    );
  });
}

function addressOf(pid: string): string | undefined {
  return /-- (?!127\.)([\d.]+)\s+\/32 host LOCAL/.exec(read('/proc', pid, 'net/fib_trie'))?.[1];
}

/** A run starts after the sample that first saw it and ends before the last, so an overlap is never an artefact. */
export async function recordRuns(cluster: TestCluster, runs: Run[], signal: AbortSignal): Promise<void> {
  const known = new Map<string, Run>();
  while (!signal.aborted) {
    const lastSeen = now();
    for (const { pid, podUid, node } of podProcesses(cluster)) {
      const run = known.get(`${podUid}/${pid}`);
      if (run) run.lastSeen = lastSeen;
      const address = run ? undefined : addressOf(pid);
      if (!address) continue;
      const first = { podUid, node, address, firstSeen: now(), lastSeen };
      known.set(`${podUid}/${pid}`, first);
      runs.push(first);
    }
    await pause(SAMPLE_MS, signal);
  }
}

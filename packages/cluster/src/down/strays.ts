// A cluster's processes are found by the records in `run`. A stray has lost its record: the command that started it was
// killed before it wrote one, or the folder was deleted. It still names its folder, so it can be found in /proc.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { folderOfPlan, initPid, type NamespacePlan, planOfInit } from '../parts/nodes/namespaces.ts';
import { findProcess, stopGroup, supervisedBy } from '../parts/supervisor/supervisor.ts';
import { ClusterError, hasCode } from '../system/cluster-error.ts';
import { identify, inspectProcess, isAlive, type ProcessIdentity, sendSignal } from '../system/processes.ts';
import { becomesTrue } from '../system/wait.ts';

export interface Strays {
  supervisors: { name: string; process: ProcessIdentity }[];
  nodes: { plan: NamespacePlan; init: ProcessIdentity }[];
}

function fileIdentity(path: string): string | undefined {
  const facts = statSync(path, { throwIfNoEntry: false });
  return facts && `${facts.dev}:${facts.ino}`;
}

/** In a container, or under a private mount, the same path is another folder. */
function seesSameFolder(pid: number, { root }: DataFolder): boolean {
  return ['/', root].every((path) => fileIdentity(`/proc/${pid}/root${path}`) === fileIdentity(path));
}

function addIfStray(strays: Strays, folder: DataFolder, pid: number): void {
  const commandLine = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
  const supervised = supervisedBy(commandLine);
  // For a moment, a supervisor's child looks like it.
  if (supervised?.root === folder.root && inspectProcess(pid)?.session === pid) {
    const { name } = supervised;
    if (findProcess(folder, name)?.supervisorPid !== pid && seesSameFolder(pid, folder))
      strays.supervisors.push({ name, process: identify(pid) });
  }
  const plan = planOfInit(pid, commandLine);
  if (plan && folderOfPlan(plan) === folder.root && initPid(folder, plan.name) !== pid && seesSameFolder(pid, folder))
    strays.nodes.push({ plan, init: identify(pid) });
}

export function findStrays(folder: DataFolder): Strays {
  const strays: Strays = { supervisors: [], nodes: [] };
  for (const pid of process.platform === 'linux' ? readdirSync('/proc').map(Number).filter(Boolean) : []) {
    try {
      addIfStray(strays, folder, pid);
    } catch (error) {
      // It has exited, or is another user's.
      if (!hasCode(error, 'ENOENT', 'ESRCH', 'EACCES', 'EPERM')) throw error;
    }
  }
  return strays;
}

export const anyStrays = ({ supervisors, nodes }: Strays) => supervisors.length + nodes.length > 0;

export async function stopStrays({ supervisors, nodes }: Strays): Promise<void> {
  for (const { init } of nodes) if (isAlive(init)) sendSignal(init.pid, 'SIGKILL');
  await Promise.all(supervisors.map(({ name, process }) => stopGroup(name, process.pid, () => !isAlive(process))));
  if (await becomesTrue(() => nodes.every(({ init }) => !isAlive(init)), 30_000)) return;
  throw new ClusterError("A node's init process outlives SIGKILL. Look in `dmesg` for a stuck disk.");
}

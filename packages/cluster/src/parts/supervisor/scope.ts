// systemd kills a session's processes when its user logs out, and expects to be the only writer of the cgroup tree.
// So a cluster gets a scope of its own, and the tree below that is delegated to it:
//
//   system.slice/coracle-ID.scope/processes    the supervisors, the components and each node's init process
//   system.slice/coracle-ID.scope/nodes/NAME   a node's pods
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { messageOf } from '@coracle/api';
import type { Caller } from '../../system/caller.ts';
import { isRoot } from '../../system/processes.ts';
import { run, searchPath } from '../../system/programs.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { cgroupFolders, removeCgroup } from './cgroups.ts';
import { listProcesses } from './supervisor.ts';

const unitOf = ({ id }: DataFolder) => `${id}.scope`;
export const scopeCgroup = (folder: DataFolder) => `/system.slice/${unitOf(folder)}`;
const processFolders = (folder: DataFolder) => cgroupFolders(`${scopeCgroup(folder)}/processes`);
const hasScope = (folder: DataFolder) => processFolders(folder).length > 0;

/** The cgroup that a node's pods go under. */
export function nodeCgroup(folder: DataFolder, name: string): string {
  return hasScope(folder) ? `${scopeCgroup(folder)}/nodes/${name}` : `/${folder.id}/${name}`;
}

/** The start of a command line that runs a program in the cluster's scope, if there is one, without forking. */
export function enterScope(folder: DataFolder): string[] {
  const enter = (cgroup: string) => ['/bin/sh', '-c', 'echo 0 >"$0" && exec "$@"', join(cgroup, 'cgroup.procs')];
  return processFolders(folder).flatMap(enter);
}

/** systemd removes a scope that is empty, so a `sleep` stays in it. Resolves to its pid. */
async function startScope(folder: DataFolder): Promise<number> {
  const properties = ['Delegate=yes', 'TasksMax=infinity'].map((property) => `--property=${property}`);
  const unit = [`--unit=${unitOf(folder)}`, '--slice=system.slice', `--description=Coracle cluster ${folder.id}`];
  const holder = ['/bin/sh', '-c', 'echo started; exec sleep infinity >/dev/null 2>&1'];
  const flags = ['--scope', '--collect', '--quiet', '--no-ask-password', ...unit, ...properties];
  const child = spawn('systemd-run', [...flags, ...holder], {
    cwd: '/',
    env: { PATH: searchPath() },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  child.unref();
  if (child.pid === undefined) throw (await once(child, 'error'))[0];
  const [output, errors] = await Promise.all([text(child.stdout), text(child.stderr)]);
  if (!output.includes('started')) throw new Error(errors.trim());
  return child.pid;
}

/**
 * Call it before a process starts. A cluster that runs outside a scope stays so until it is stopped, since its pods
 * cannot move. A temporary cluster gets none: it is meant to end with its caller.
 */
export async function openScope(folder: DataFolder, { notify }: Caller = {}): Promise<void> {
  if (!isRoot() || !existsSync('/run/systemd/system') || folder.isTemporary || hasScope(folder)) return;
  if (listProcesses(folder).length > 0) return;
  try {
    await closeScope(folder);
    const holder = await startScope(folder);
    // A cgroup passes controllers to its children only while it has no process itself.
    for (const scope of cgroupFolders(scopeCgroup(folder))) {
      mkdirSync(join(scope, 'processes'));
      writeFileSync(join(scope, 'processes', 'cgroup.procs'), `${holder}`);
    }
  } catch (error) {
    notify?.(`The cluster will end when you log out, since systemd gives it no scope: ${messageOf(error)}`);
  }
}

/** Ends whatever is still in the scope. */
export async function closeScope(folder: DataFolder): Promise<void> {
  if (cgroupFolders(scopeCgroup(folder)).length === 0) return;
  // This fails if systemd has just dropped the scope. Any other failure leaves a process, which the next line reports.
  await run('systemctl', ['--no-ask-password', 'stop', unitOf(folder)]).catch(() => {});
  await removeCgroup(scopeCgroup(folder));
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { ClusterError } from '../../system/cluster-error.ts';
import { listIfPresent, readIfPresent, readRecord, writePrivate } from '../../system/files.ts';
import {
  currentBootId,
  identify,
  inspectProcess,
  isAlive,
  type ProcessIdentity,
  sendSignal,
} from '../../system/processes.ts';
import { searchPath } from '../../system/programs.ts';
import { becomesTrue } from '../../system/wait.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { letOwnerRead } from '../folder/owner.ts';
import { logFile, withLog } from './logs.ts';
import { StartLine } from './start-line.ts';

/**
 * Each process has a supervisor of its own, as under runit. It is a shell loop because that takes one megabyte and
 * one millisecond, where another Node.js process takes forty of each. A process that was killed comes back at once,
 * and one that gave up by itself after a second.
 */
const SUPERVISOR_SCRIPT = `
state=$1; shift
unset CORACLE_RESTARTED
trap 'stopping=yes' TERM
(umask 022; true >>"$state.pid")
while [ -z "$stopping" ]; do
  "$@" &
  echo $! >"$state.pid"
  [ -z "$stopping" ] || kill $!
  wait $!
  code=$?
  [ -z "$stopping" ] || break
  echo $code >"$state.exit"
  unset CORACLE_START_LINE
  export CORACLE_RESTARTED=yes
  if [ $code -gt 128 ]; then sleep 0.05; else sleep 1; fi
done
wait`;

const GRACE_MS = 5000;

export interface Launch {
  name: string;
  command: readonly string[];
  /** Stands for the credentials that the process reads once, at its start. */
  credentials?: string;
  /** A command such as nsenter, which runs the supervisor in its own place without forking. */
  wrapper?: readonly string[];
  /** An address that the process must reach directly, even if the environment names an HTTP proxy. */
  unproxied?: string;
}

interface Supervision {
  /** The data folder that it was started from. A copy of that folder has this record too. */
  root?: string;
  supervisor: ProcessIdentity;
  launch: Launch;
}

export interface RunningProcess {
  name: string;
  /** Undefined between an exit and the restart. */
  pid: number | undefined;
  supervisorPid: number | undefined;
}

function stateFile(folder: DataFolder, name: string, extension = ''): string {
  return folder.path('run', 'processes', encodeURIComponent(name) + extension);
}

/** The data folder and the process that a supervisor serves, if this is a supervisor's command line. */
export function supervisedBy([shell, , , role, state = '']: string[]): { root: string; name: string } | undefined {
  const [, root, name] = /^(.*)\/run\/processes\/([\w%-]+)$/s.exec(state) ?? [];
  const isSupervisor = shell === '/bin/sh' && role === 'supervisor' && root && name;
  return isSupervisor ? { root, name: name.replace('%2F', '/') } : undefined;
}

function readAnySupervision(folder: DataFolder, name: string): Required<Supervision> | undefined {
  const record = readRecord<Supervision>(stateFile(folder, name, '.json'));
  if (!record?.supervisor) return undefined;
  const commandLine = () => readIfPresent(`/proc/${record.supervisor.pid}/cmdline`)?.split('\0') ?? [];
  return { ...record, root: record.root ?? supervisedBy(commandLine())?.root ?? folder.root };
}

function readSupervision(folder: DataFolder, name: string): Supervision | undefined {
  const record = readAnySupervision(folder, name);
  return record?.root === folder.root ? record : undefined;
}

function recordedProcesses(folder: DataFolder): string[] {
  return listIfPresent(folder.path('run', 'processes'))
    .filter((file) => file.endsWith('.json'))
    .map((file) => decodeURIComponent(file.slice(0, -'.json'.length)));
}

function removeRecords(folder: DataFolder, name: string): void {
  for (const extension of ['.json', '.pid', '.exit']) rmSync(stateFile(folder, name, extension), { force: true });
}

/** Removes the records of other folders' processes, and returns those folders. */
export function dropForeignProcesses(folder: DataFolder): string[] {
  return recordedProcesses(folder).flatMap((name) => {
    const root = readAnySupervision(folder, name)?.root ?? folder.root;
    if (root === folder.root) return [];
    removeRecords(folder, name);
    return [root];
  });
}

export function findProcess(folder: DataFolder, name: string): RunningProcess | undefined {
  const supervisor = readSupervision(folder, name)?.supervisor;
  if (supervisor?.bootId !== currentBootId()) return undefined;
  const supervised = isAlive(supervisor);
  if (!supervised && inspectProcess(supervisor.pid)) return undefined;
  // A supervisor leads a session, which tells its child from a stranger that was given the same pid later.
  const pid = Number(readIfPresent(stateFile(folder, name, '.pid')));
  const running = inspectProcess(pid)?.session === supervisor.pid;
  if (!supervised && !running) return undefined;
  return { name, pid: running ? pid : undefined, supervisorPid: supervised ? supervisor.pid : undefined };
}

export function listProcesses(folder: DataFolder): RunningProcess[] {
  return recordedProcesses(folder).flatMap((name) => findProcess(folder, name) ?? []);
}

/** The code of the process's latest exit, if it has exited since it was launched. */
export function lastExitCode(folder: DataFolder, name: string): number | undefined {
  const code = readIfPresent(stateFile(folder, name, '.exit'));
  return code ? Number(code) : undefined;
}

export function forgetExit(folder: DataFolder, name: string): void {
  rmSync(stateFile(folder, name, '.exit'), { force: true });
}

function environment({ unproxied }: Launch, hasLine: boolean): NodeJS.ProcessEnv {
  // etcd refuses to start when a variable repeats one of its flags.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('ETCD_'));
  const direct = [process.env.no_proxy ?? process.env.NO_PROXY, '127.0.0.1,localhost', unproxied]
    .filter(Boolean)
    .join(',');
  const own = { PATH: searchPath(), no_proxy: direct, NO_PROXY: direct, CORACLE_START_LINE: hasLine ? '3' : undefined };
  return { ...Object.fromEntries(inherited), ...own };
}

/**
 * Makes sure that the process runs with this very command, and is restarted whenever it exits. With `onLine`, a process
 * that is started waits for the line's release.
 */
export async function supervise(
  folder: DataFolder,
  launch: Launch,
  onLine?: (line: StartLine) => void,
): Promise<'kept' | 'started'> {
  const { name, command, wrapper = [] } = launch;
  const present = readSupervision(folder, name);
  if (present && isAlive(present.supervisor) && JSON.stringify(present.launch) === JSON.stringify(launch)) {
    forgetExit(folder, name);
    return 'kept';
  }
  await stopProcess(folder, name);

  mkdirSync(folder.path('logs'), { recursive: true });
  mkdirSync(folder.path('run', 'processes'), { recursive: true });
  const loop = ['/bin/sh', '-c', SUPERVISOR_SCRIPT, 'supervisor', stateFile(folder, name)];
  const [program = '', ...args] = [...wrapper, ...loop, ...withLog(folder, name), ...command];
  const child = spawn(program, args, {
    cwd: '/',
    env: environment(launch, !!onLine),
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', onLine ? 'pipe' : 'ignore'],
  });
  child.unref();
  if (child.pid === undefined) throw (await once(child, 'error'))[0];
  if (child.stdio[3] instanceof Socket) onLine?.(new StartLine(child.stdio[3]));
  writeSupervision(folder, { root: folder.root, supervisor: identify(child.pid), launch });
  return 'started';
}

function writeSupervision(folder: DataFolder, supervision: Supervision): void {
  const { name } = supervision.launch;
  writePrivate(stateFile(folder, name, '.json'), JSON.stringify(supervision));
  letOwnerRead(folder, stateFile(folder, name, '.json'), logFile(folder, name), `${logFile(folder, name)}.old`);
}

/** For a process that was started before its credentials were made. */
export function amendLaunch(folder: DataFolder, launch: Launch): void {
  const present = readSupervision(folder, launch.name);
  if (present) writeSupervision(folder, { ...present, launch });
}

/** Asks a supervisor and its process to stop, and kills them if they have not after five seconds. */
export async function stopGroup(name: string, group: number, isGone: () => boolean): Promise<void> {
  if (isGone()) return;
  sendSignal(-group, 'SIGTERM');
  // A paused process would not see the request.
  sendSignal(-group, 'SIGCONT');
  if (!(await becomesTrue(isGone, GRACE_MS))) sendSignal(-group, 'SIGKILL');
  if (!(await becomesTrue(isGone, GRACE_MS))) {
    throw new ClusterError(`${name} (process group ${group}) outlives SIGKILL. Look in \`dmesg\` for a stuck disk.`);
  }
}

export async function stopProcess(folder: DataFolder, name: string): Promise<void> {
  const group = readSupervision(folder, name)?.supervisor.pid;
  if (group !== undefined) await stopGroup(name, group, () => findProcess(folder, name) === undefined);
  removeRecords(folder, name);
}

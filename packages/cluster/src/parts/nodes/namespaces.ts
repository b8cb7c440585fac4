import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { ClusterError } from '../../system/cluster-error.ts';
import { listIfPresent, readIfPresent, readRecord, writePrivate } from '../../system/files.ts';
import { identify, inspectProcess, isAlive, type ProcessIdentity, sendSignal } from '../../system/processes.ts';
import { searchPath } from '../../system/programs.ts';
import { becomesTrue } from '../../system/wait.ts';
import type { Mount } from '../folder/config.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import type { ClusterRanges } from '../folder/joined-node.ts';
import { letOwnerRead } from '../folder/owner.ts';
import { enterScope } from '../supervisor/scope.ts';
import { vacateRootCgroup } from './container-cgroup.ts';

/**
 * A node is a set of namespaces (network, mount, PID and host name) that one init process holds. They outlive its
 * containerd and its agent. When that process is killed, the kernel kills every container and drops every mount.
 */
export interface NamespacePlan {
  name: string;
  resolvConf: string;
  mounts: readonly Mount[];
  /** A machine that has joined a cluster is the node, as far as the network goes. These are its routes. */
  sharesNetwork?: ClusterRanges;
}

interface Holder {
  init: ProcessIdentity;
  plan: NamespacePlan;
}

/**
 * Runs as the first process of the new namespaces. Mounts are shared within the node and never reach the machine.
 * The machine's own forwarding is left to `turnForwardingOn`, which notes that `down` may turn it off again.
 */
const initScript = ({ sharesNetwork }: NamespacePlan) => `
set -e
name=$1 resolv=$2; shift 2
mount --make-rshared /
mount -t proc proc /proc
machine_resolv=$(readlink -m /etc/resolv.conf)
mount -t tmpfs -o mode=755 tmpfs /run
mkdir -p /var/lib/cni "\${machine_resolv%/*}"
mount -t tmpfs tmpfs /var/lib/cni
[ -e "$machine_resolv" ] || : >"$machine_resolv"
mount --bind "$resolv" "$machine_resolv"
while [ $# -gt 0 ]; do mount --rbind "$1" "$2"; shift 2; done
echo "$name" >/proc/sys/kernel/hostname
${sharesNetwork ? '' : 'echo 1 >/proc/sys/net/ipv4/ip_forward'}
echo ready
exec catatonit -P >/dev/null 2>&1`;

const holderFile = (folder: DataFolder, name: string) => folder.path('run', 'nodes', name);

function findHolder(folder: DataFolder, name: string): Holder | undefined {
  const holder = readRecord<Holder>(holderFile(folder, name));
  return holder && folderOfPlan(holder.plan) === folder.root && isAlive(holder.init) ? holder : undefined;
}

/** The data folder that the node was started from. A copy of that folder has the node's record too. */
export const folderOfPlan = ({ resolvConf }: NamespacePlan) => join(resolvConf, '../../..');

/** Removes the records of other folders' nodes, and returns those folders. */
export function dropForeignNodes(folder: DataFolder): string[] {
  return recordedNodes(folder).flatMap((name) => {
    const plan = readRecord<Holder>(holderFile(folder, name))?.plan;
    if (!plan || folderOfPlan(plan) === folder.root) return [];
    rmSync(holderFile(folder, name));
    return [folderOfPlan(plan)];
  });
}

/** A node's init process carries its plan in the environment, so that it can be found without its record. */
export function planOfInit(pid: number, [program]: string[]): NamespacePlan | undefined {
  if (program !== 'catatonit') return undefined;
  const plan = /(?:^|\0)CORACLE_NODE=([^\0]+)/.exec(readIfPresent(`/proc/${pid}/environ`) ?? '')?.[1];
  try {
    const parsed = JSON.parse(plan ?? '');
    return typeof parsed.resolvConf === 'string' ? parsed : undefined;
  } catch {
    return undefined;
  }
}

/** The pid of the node's init process, if the node is powered on. */
export function initPid(folder: DataFolder, name: string): number | undefined {
  const pid = findHolder(folder, name)?.init.pid;
  // A killed init process lingers until everything that was in the node has been reaped.
  return pid && inspectProcess(pid)?.isExiting === false ? pid : undefined;
}

/** The nodes that were powered on and not off again, whether or not they are still alive. */
export function recordedNodes(folder: DataFolder): string[] {
  return listIfPresent(folder.path('run', 'nodes')).filter((name) => !name.includes('.'));
}

export function namespacesMatch(folder: DataFolder, plan: NamespacePlan): boolean {
  return JSON.stringify(findHolder(folder, plan.name)?.plan) === JSON.stringify(plan);
}

/** The start of a command line that runs a program inside a node. */
export function enterNode(pid: number): [string, ...string[]] {
  return ['nsenter', `--target=${pid}`, '--net', '--mount', '--uts', '--pid'];
}

/** The node is recorded only after `plugIn`, so that one which is half made is never taken for whole. */
export async function createNamespaces(
  folder: DataFolder,
  plan: NamespacePlan,
  plugIn?: (pid: number) => Promise<void>,
): Promise<number> {
  for (const { target } of plan.mounts) mkdirSync(target, { recursive: true });
  const unshare = [...(plan.sharesNetwork ? [] : ['--net']), '--mount', '--uts', '--pid', '--propagation=slave'];
  // The outer shell stays in the machine's PID namespace, so the pid that it prints is one that we can signal.
  const forkInit = ['/bin/sh', '-c', '/bin/sh -c "$@" & echo $!', 'node'];
  const initArguments = [
    'init',
    plan.name,
    plan.resolvConf,
    ...plan.mounts.flatMap(({ source, target }) => [source, target]),
  ];
  await vacateRootCgroup();
  const [program = '', ...wrapper] = [...enterScope(folder), 'unshare', ...unshare];
  const child = spawn(program, [...wrapper, ...forkInit, initScript(plan), ...initArguments], {
    cwd: '/',
    env: { PATH: searchPath(), CORACLE_NODE: JSON.stringify(plan) },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const [output, errors] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  const pid = Number(output.match(/^\d+$/m)?.[0]);
  if (!output.includes('ready') || !pid) {
    throw new ClusterError(
      `Cannot make the namespaces of ${plan.name}: ${errors.trim()}\nTo see what this machine lacks, run: ${folder.command('doctor')}`,
    );
  }
  const holder: Holder = { init: identify(pid), plan };
  await plugIn?.(pid);
  writePrivate(holderFile(folder, plan.name), JSON.stringify(holder));
  letOwnerRead(folder, holderFile(folder, plan.name));
  return pid;
}

/** Kills everything in the node at once. `reap` stops the supervisors, whose children the kernel waits for. */
export async function destroyNamespaces(folder: DataFolder, name: string, reap: () => Promise<unknown>): Promise<void> {
  const init = findHolder(folder, name)?.init;
  if (init) sendSignal(init.pid, 'SIGKILL');
  await reap();
  if (init && !(await becomesTrue(() => !isAlive(init), 30_000))) {
    throw new ClusterError(
      `The init process of ${name} (${init.pid}) outlives SIGKILL. Look in \`dmesg\` for a stuck disk.`,
    );
  }
  rmSync(holderFile(folder, name), { force: true });
}

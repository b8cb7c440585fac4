import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { ClusterError } from '../cluster-error.ts';
import type { Mount } from '../folder/config.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { listIfPresent, readIfPresent, writePrivate } from '../system/files.ts';
import { identify, inspectProcess, isAlive, type ProcessIdentity, sendSignal } from '../system/processes.ts';
import { searchPath } from '../system/programs.ts';
import { becomesTrue } from '../system/wait.ts';

/**
 * A node is a set of namespaces (network, mount, PID and host name) that one init process holds. They outlive its
 * containerd and its agent. When that process is killed, the kernel kills every container and drops every mount.
 */
export interface NamespacePlan {
  name: string;
  resolvConf: string;
  mounts: readonly Mount[];
  /** A machine that has joined a cluster is the node, as far as the network goes. */
  sharesNetwork?: true;
}

interface Holder {
  init: ProcessIdentity;
  plan: NamespacePlan;
}

/** Runs as the first process of the new namespaces. Mounts are shared within the node and never reach the machine. */
const initScript = `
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
echo 1 >/proc/sys/net/ipv4/ip_forward
echo ready
exec catatonit -P >/dev/null 2>&1`;

const holderFile = (folder: DataFolder, name: string) => folder.path('run', 'nodes', name);

function findHolder(folder: DataFolder, name: string): Holder | undefined {
  const record = readIfPresent(holderFile(folder, name));
  const holder: Holder | undefined = record?.endsWith('}') ? JSON.parse(record) : undefined;
  return holder && isAlive(holder.init) ? holder : undefined;
}

/** The pid of the node's init process, if the node is powered on. */
export function initPid(folder: DataFolder, name: string): number | undefined {
  const pid = findHolder(folder, name)?.init.pid;
  // A killed init process lingers until everything that was in the node has been reaped.
  return pid && inspectProcess(pid)?.isExiting === false ? pid : undefined;
}

/** The nodes that were powered on and not off again, whether or not they are still alive. */
export function recordedNodes(folder: DataFolder): string[] {
  return listIfPresent(folder.path('run', 'nodes'));
}

export function namespacesMatch(folder: DataFolder, plan: NamespacePlan): boolean {
  return JSON.stringify(findHolder(folder, plan.name)?.plan) === JSON.stringify(plan);
}

/** The start of a command line that runs a program inside a node. */
export function enterNode(pid: number): [string, ...string[]] {
  return ['nsenter', `--target=${pid}`, '--net', '--mount', '--uts', '--pid'];
}

export async function createNamespaces(folder: DataFolder, plan: NamespacePlan): Promise<number> {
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
  const child = spawn('unshare', [...unshare, ...forkInit, initScript, ...initArguments], {
    cwd: '/',
    env: { PATH: searchPath() },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const [output, errors] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  const pid = Number(output.match(/^\d+$/m)?.[0]);
  if (!output.includes('ready') || !pid) {
    throw new ClusterError(
      `Cannot make the namespaces of ${plan.name}: ${errors.trim()}\nRun \`coracle doctor\` to see what this machine lacks.`,
    );
  }
  const holder: Holder = { init: identify(pid), plan };
  writePrivate(holderFile(folder, plan.name), JSON.stringify(holder));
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

import { accessSync, constants, existsSync, statfsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '@coracle/api';
import { readConfig } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { LocalCluster } from '../parts/local-cluster.ts';
import { findBridge } from '../parts/network/bridge.ts';
import { blockedWays, connects } from '../parts/network/packets.ts';
import { tryNetwork } from '../parts/network/trial.ts';
import { listIfPresent, readIfPresent } from '../system/files.ts';
import { isPortFree, pickPort } from '../system/ports.ts';
import { isRoot } from '../system/processes.ts';
import {
  controlPlanePrograms,
  findProgram,
  ingressPrograms,
  installCommand,
  missingPrograms,
  nodePrograms,
  snapshotPrograms,
  succeeds,
} from '../system/programs.ts';
import { requireVersions } from '../system/versions.ts';
import { assignPorts, checkData } from '../up/preflight.ts';
import { availableBlocks } from '../up/up.ts';

export interface Finding {
  check: string;
  /** A warning does not keep `up` from working. */
  level: 'ok' | 'warning' | 'problem';
  message: string;
  cure?: string;
}

type CheckResult = Omit<Finding, 'check'>;

const ok = (message: string): CheckResult => ({ level: 'ok', message });
const warning = (message: string, cure: string): CheckResult => ({ level: 'warning', message, cure });
const problem = (message: string, cure?: string): CheckResult => ({ level: 'problem', message, cure });
const notChecked = (folder: DataFolder) =>
  warning('not checked, for lack of root or a program', folder.command('doctor').replace(/^(sudo )?/, 'sudo '));
const canRun = (...programs: string[]) => isRoot() && programs.every(findProgram);

function programs(): CheckResult {
  const missing = missingPrograms({ ...controlPlanePrograms, ...nodePrograms }, { cni: true });
  if (Object.keys(missing).length > 0)
    return problem(`missing: ${Object.keys(missing).join(', ')}`, installCommand(missing));
  requireVersions(Object.keys({ ...controlPlanePrograms, ...snapshotPrograms, ...nodePrograms }));
  if (!findProgram('etcdctl')) return warning('snapshots need etcdctl', installCommand(snapshotPrograms));
  if (!findProgram('haproxy')) return warning('Ingresses need haproxy', installCommand(ingressPrograms));
  return ok('etcd, containerd, runc, nft, the CNI plugins and the rest are installed');
}

function root(folder: DataFolder): CheckResult {
  return isRoot()
    ? ok('running as root')
    : warning('real nodes need root', `use sudo, or: ${folder.command('up --nodes 0 --simulated-nodes 2')}`);
}

const NAT_RULE =
  'table ip t { chain c { type nat hook prerouting priority 0; dnat ip to numgen random mod 1 map { 0 : 127.0.0.1 }; }; }';

/** Each is tried in throwaway namespaces, which leaves the machine as it is. */
const kernelFeatures = [
  {
    name: 'namespaces',
    command: ['true'],
    cure: 'in a container, add CAP_SYS_ADMIN and CAP_NET_ADMIN and lift seccomp',
  },
  { name: 'bridges', command: ['ip', 'link', 'add', 'probe', 'type', 'bridge'], cure: 'sudo modprobe bridge' },
  { name: 'veth pairs', command: ['ip', 'link', 'add', 'type', 'veth'], cure: 'sudo modprobe veth' },
  {
    name: 'overlayfs',
    command: [
      'sh',
      '-c',
      'mount -t tmpfs probe /tmp && cd /tmp && mkdir a b && mount -t overlay -o lowerdir=a:b probe a',
    ],
    cure: 'sudo modprobe overlay',
  },
  {
    name: 'nftables NAT',
    command: ['nft', NAT_RULE],
    cure: 'sudo modprobe -a nf_tables nft_chain_nat nft_nat nft_numgen',
  },
];

async function kernel(folder: DataFolder): Promise<CheckResult> {
  if (!canRun('unshare', 'ip', 'nft')) return notChecked(folder);
  for (const { name, command, cure } of kernelFeatures) {
    const works = await succeeds('unshare', ['--net', '--mount', '--uts', '--pid', '--fork', ...command]);
    if (!works) return problem(`cannot use ${name}`, cure);
  }
  return ok('namespaces, bridges, nftables and overlayfs work');
}

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

const hasSwap = () => /^SwapTotal:\s*[1-9]/m.test(readIfPresent('/proc/meminfo') ?? '');

/** Under cgroup v2, a cgroup that can limit memory can limit swap too, unless the kernel does not count it. */
function accountsForSwap(): boolean {
  const folders = ['', ...listIfPresent('/sys/fs/cgroup')].map((name) => join('/sys/fs/cgroup', name));
  return folders.every((path) => !existsSync(join(path, 'memory.max')) || existsSync(join(path, 'memory.swap.max')));
}

function cgroups(): CheckResult {
  const unified = readIfPresent('/sys/fs/cgroup/cgroup.controllers')?.split(/\s+/);
  const missing = ['cpu', 'memory', 'pids'].filter(
    (name) => !(unified?.includes(name) ?? existsSync(`/sys/fs/cgroup/${name}/tasks`)),
  );
  if (missing.length > 0)
    return problem(`no cgroup controller for ${missing.join(', ')}`, `boot with cgroup_enable=${missing[0]}`);
  if (isRoot() && !isWritable(unified ? '/sys/fs/cgroup' : '/sys/fs/cgroup/memory')) {
    return problem('cgroups are read-only', 'in a container, mount /sys/fs/cgroup read-write');
  }
  if (unified && hasSwap() && !accountsForSwap()) {
    return warning(
      'this kernel lets a pod swap at its memory limit',
      'boot with swapaccount=1, or run: sudo swapoff --all',
    );
  }
  return ok(`cgroup ${unified ? 'v2' : 'v1'}, with cpu, memory and pids`);
}

async function ports(folder: DataFolder, port: number | undefined): Promise<CheckResult> {
  const config = folder.holdsCluster() ? readConfig(folder) : undefined;
  if (config) await assignPorts(folder, { ...config, fixedPort: port ?? config.fixedPort });
  else if (port && !(await isPortFree(port)))
    return problem(`port ${port} is already in use`, 'stop what listens there, or choose another --port');
  else await pickPort();
  return ok('the ports that a cluster needs are free');
}

function addresses(folder: DataFolder): CheckResult {
  const free = availableBlocks(folder).length;
  return free > 0
    ? ok(`${free} address blocks are free`)
    : problem('no private address block is free', 'stop another cluster or a VPN');
}

const FIND_THE_RULE =
  '`sudo nft list ruleset` and `sudo iptables-legacy -S` show the rules; let the links named coracle* through';

function ifBlocked(blocked: readonly string[], cure: string): CheckResult | undefined {
  return blocked.length > 0 ? problem(`packets are blocked ${blocked.join(', and ')}`, cure) : undefined;
}

async function firewall(folder: DataFolder): Promise<CheckResult> {
  if (!canRun('nft', 'ip', 'unshare', 'nsenter')) return notChecked(folder);
  const config = folder.holdsCluster() && (await findBridge(folder.id)) ? readConfig(folder) : undefined;
  const cluster = config && new LocalCluster(folder, config);
  const apiPort = cluster?.apiPorts[0];
  if (cluster && apiPort && (await connects(process.pid, cluster.ranges.gateway, apiPort))) {
    const blocked = await blockedWays(cluster.ranges, apiPort);
    const cure = `${folder.command('up')} opens the firewall again. If that does not help: ${FIND_THE_RULE}`;
    return ifBlocked(blocked, cure) ?? ok("packets pass on the cluster's network");
  }
  const { opened, blocked } = await tryNetwork(folder.id, availableBlocks(folder));
  const condition = opened.length > 0 ? ` once \`up\` has opened ${opened.join(' and ')}` : '';
  return ifBlocked(blocked, FIND_THE_RULE) ?? ok(`packets pass${condition}`);
}

function data(folder: DataFolder): CheckResult {
  const config = folder.isJoined ? undefined : readConfig(folder);
  if (config) checkData(folder, config);
  let existing = folder.root;
  while (!existsSync(existing)) existing = dirname(existing);
  if (!isWritable(existing)) return problem(`cannot write to ${existing}`, 'use sudo, or another --dir');
  const { bavail, bsize } = statfsSync(existing);
  const megabytes = Math.floor((bavail * bsize) / 2 ** 20);
  // etcd reserves 128 MB for its log at once.
  if (megabytes < 500)
    return warning(`only ${megabytes} MB are free in ${existing}`, 'free some space, or use another --dir');
  return ok(config ? `${folder.root} holds a cluster` : `${folder.root} can hold a cluster`);
}

/** Looks for what would keep a cluster with real nodes from working. Leaves the machine as it was. */
export function examine(folder: DataFolder, port?: number): Promise<Finding[]> {
  const checks = { programs, root, kernel, cgroups, ports: () => ports(folder, port), addresses, firewall, data };
  return Promise.all(
    Object.entries(checks).map(async ([check, decide]) => {
      try {
        return { check, ...(await decide(folder)) };
      } catch (error) {
        return { check, ...problem(messageOf(error)) };
      }
    }),
  );
}

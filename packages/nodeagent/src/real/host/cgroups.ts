import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { rm, rmdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CgroupDriver } from '../../model/host.ts';
import { type Limits, NO_LIMIT } from '../../model/runtime-config.ts';
import { runProgram } from '../../system/programs.ts';
import type { CgroupPlace } from '../stats/cgroup-usage.ts';

export interface PodLimits extends Limits {
  /** Processes and threads together. */
  maxPids?: number;
}

/**
 * One cgroup for each pod, side by side under `ROOT/kubepods`, so that pods share the CPU by their
 * requests. The runtime makes it, as the parent of the sandbox's own.
 */
export class PodCgroups {
  readonly version: 1 | 2;
  readonly #root: string;
  readonly #mount: string;

  constructor(root: string, mount = '/sys/fs/cgroup') {
    this.#root = join('/', root, 'kubepods');
    this.#mount = mount;
    this.version = existsSync(join(mount, 'cgroup.controllers')) ? 2 : 1;
  }

  /** Whether the kernel accounts for swap. If not, runc fails on a container that has a limit for it. */
  get limitsSwap(): boolean {
    if (this.version === 1) return existsSync(join(this.#mount, 'memory/memory.memsw.limit_in_bytes'));
    // The machine's root cgroup has no limits, and so none of their files.
    return [this.#mount, ...childrenOf(this.#mount)].some((folder) => existsSync(join(folder, 'memory.swap.max')));
  }

  parent(podUid: string, driver: CgroupDriver): string {
    const path = `${this.#root}/pod${podUid}`;
    // In the name of a systemd slice, a dash is a step down the tree.
    return driver === 'cgroupfs' ? path : `${path.slice(1).replaceAll('-', '_').replaceAll('/', '-')}.slice`;
  }

  /** A limit that the kernel refuses does not keep the others from being set. */
  async limit(podUid: string, limits: PodLimits, driver: CgroupDriver): Promise<void> {
    const files = { ...this.#noSwap(), ...(driver === 'cgroupfs' && cgroupFiles(limits, this.version)) };
    const refusals: unknown[] = [];
    if (driver === 'systemd') {
      const command = ['set-property', '--runtime', this.parent(podUid, driver), ...sliceProperties(limits)];
      await runProgram('systemctl', command).catch((error) => refusals.push(error));
    }
    for (const [file, value] of Object.entries(files)) {
      try {
        writeFileSync(join(this.#folder(file.slice(0, file.indexOf('.')), podUid, driver), file), value);
      } catch (error) {
        refusals.push(error);
      }
    }
    if (refusals.length > 0) throw refusals[0];
  }

  /**
   * A pod that could swap would do so at its memory limit, instead of dying. Version 1 has a switch that needs no swap
   * accounting, which the containers' cgroups inherit as they are made.
   */
  #noSwap(): Record<string, string> {
    if (this.version === 1) return { 'memory.swappiness': '0' };
    return this.limitsSwap ? { 'memory.swap.max': '0' } : {};
  }

  /** Memory is the working set: what is charged, less the file cache that the kernel would drop first. */
  usage(resource: 'memory' | 'pids', podUid: string, driver: CgroupDriver, containerId?: string): number {
    const ofPod = this.#folder(resource, podUid, driver);
    const folder = containerId ? childrenOf(ofPod).find((child) => child.includes(containerId)) : ofPod;
    if (!folder) return 0;
    if (resource === 'pids') return Number(read(folder, 'pids.current'));
    const charged = Number(read(folder, this.version === 1 ? 'memory.usage_in_bytes' : 'memory.current'));
    const inactive = this.version === 1 ? /^total_inactive_file (\d+)/m : /^inactive_file (\d+)/m;
    return Math.max(0, charged - Number(inactive.exec(read(folder, 'memory.stat'))?.[1] ?? 0));
  }

  /** The pod's cgroup, or that of its container or sandbox with this ID. */
  find(podUid: string, driver: CgroupDriver, id?: string): CgroupPlace | undefined {
    const ofPod = this.#folder('memory', podUid, driver);
    const folder = id ? childrenOf(ofPod).find((child) => child.includes(id)) : ofPod;
    if (!folder) return undefined;
    const hierarchy = join(this.#mount, this.version === 1 ? 'memory' : '');
    return { version: this.version, mount: this.#mount, id: `/${relative(hierarchy, folder)}` };
  }

  /** How many of the pod's processes the kernel has killed for lack of memory. Version 1 keeps no such sum. */
  oomKills(podUid: string, driver: CgroupDriver): number {
    return Number(/^oom_kill (\d+)/m.exec(read(this.#folder('memory', podUid, driver), 'memory.events'))?.[1] ?? 0);
  }

  isFrozen(podUid: string, driver: CgroupDriver): boolean {
    const order = this.version === 1 ? 'freezer.self_freezing' : 'cgroup.freeze';
    return Number(read(this.#folder('freezer', podUid, driver), order)) === 1;
  }

  processes(podUid: string, driver: CgroupDriver): number[] {
    const within = (folder: string): number[] => [...membersOf(folder), ...childrenOf(folder).flatMap(within)];
    return within(this.#folder('memory', podUid, driver));
  }

  /** Resolves once the pod has no process left, or after two seconds. */
  async kill(podUid: string, driver: CgroupDriver): Promise<void> {
    for (let round = 0; round < 200; round++) {
      const pids = this.processes(podUid, driver);
      if (pids.length === 0) return;
      killAll(pids);
      await sleep(10);
    }
  }

  async remove(podUid: string, driver: CgroupDriver): Promise<void> {
    const parent = this.parent(podUid, driver);
    if (driver === 'systemd') return removeSlice(parent);
    const hierarchies = this.version === 1 ? readdirSync(this.#mount) : [''];
    for (const hierarchy of hierarchies) await removeTree(join(this.#mount, hierarchy, parent));
  }

  #folder(controller: string, podUid: string, driver: CgroupDriver): string {
    const parent = this.parent(podUid, driver);
    const steps = parent.replace(/\.slice$/, '').split('-');
    const slices = steps.map((_, index) => `${steps.slice(0, index + 1).join('-')}.slice`);
    return join(this.#mount, this.version === 1 ? controller : '', ...(driver === 'systemd' ? slices : [parent]));
  }
}

/** Version 2 has weights from 1 to 10,000 where version 1 has shares from 2 to 262,144. */
const cpuWeight = (shares: number) => 1 + Math.floor(((shares - 2) * 9999) / 262_142);

export function cgroupFiles(limits: PodLimits, version: 1 | 2): Record<string, string> {
  const { cpuShares, cpuQuota, cpuPeriod, memoryLimitInBytes: memory, maxPids } = limits;
  const pids = maxPids ? { 'pids.max': `${maxPids}` } : undefined;
  if (version === 2) {
    return {
      ...pids,
      'cpu.weight': `${cpuWeight(cpuShares)}`,
      ...(cpuQuota !== 0 && { 'cpu.max': `${cpuQuota === NO_LIMIT ? 'max' : cpuQuota} ${cpuPeriod}` }),
      ...(memory !== 0 && { 'memory.max': `${memory === NO_LIMIT ? 'max' : memory}` }),
    };
  }
  return {
    ...pids,
    'cpu.shares': `${cpuShares}`,
    ...(cpuQuota !== 0 && { 'cpu.cfs_period_us': `${cpuPeriod}`, 'cpu.cfs_quota_us': `${cpuQuota}` }),
    ...(memory !== 0 && { 'memory.limit_in_bytes': `${memory}` }),
  };
}

export function sliceProperties(limits: PodLimits): string[] {
  const { cpuShares, cpuQuota, cpuPeriod, memoryLimitInBytes: memory, maxPids } = limits;
  return [
    ...(maxPids ? ['TasksAccounting=yes', `TasksMax=${maxPids}`] : []),
    `CPUWeight=${cpuWeight(cpuShares)}`,
    // systemd resets a limit that it was not told of.
    'MemorySwapMax=0',
    ...(cpuQuota > 0 ? [`CPUQuota=${Math.ceil((100 * cpuQuota) / cpuPeriod)}%`] : []),
    ...(memory > 0 ? [`MemoryMax=${memory}`] : []),
    ...(cpuQuota === NO_LIMIT ? ['CPUQuota='] : []),
    ...(memory === NO_LIMIT ? ['MemoryMax=infinity'] : []),
  ];
}

async function removeSlice(slice: string): Promise<void> {
  await runProgram('systemctl', ['stop', slice]);
  // What `set-property` wrote stays until a reboot. `systemctl revert` would reload every unit of the machine.
  await rm(join('/run/systemd/system.control', `${slice}.d`), { recursive: true, force: true });
}

/** A cgroup's files cannot be deleted: they go with the folder. */
async function removeTree(path: string): Promise<void> {
  if (!existsSync(path)) return;
  for (const child of childrenOf(path)) await removeTree(child);
  await rmdir(path).catch((error) => {
    // A runtime that dies while it starts a sandbox forgets the sandbox's process, which would hold the cgroup for
    // ever. A killed process needs a moment to leave, so it is the next attempt that removes the cgroup.
    killAll(membersOf(path));
    throw error;
  });
}

/** A cgroup goes when its container exits, and a process when it likes. */
function unlessGone<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch (error) {
    if (['ENOENT', 'ENODEV', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

const read = (folder: string, file: string) => unlessGone(() => readFileSync(join(folder, file), 'utf8')) ?? '';

function childrenOf(folder: string): string[] {
  const entries = unlessGone(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name));
}

function membersOf(folder: string): number[] {
  const pids = read(folder, 'cgroup.procs').split('\n').map(Number);
  // A process outside the agent's pid namespace is listed as 0, which kill() takes for the agent's own group.
  return pids.filter((pid) => pid > 0);
}

function killAll(pids: readonly number[]): void {
  for (const pid of pids) unlessGone(() => process.kill(pid, 'SIGKILL'));
}

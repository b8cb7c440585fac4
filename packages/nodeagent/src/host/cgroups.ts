import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { runProgram } from '../programs.ts';
import type { Limits } from '../runtime/config.ts';
import type { CgroupDriver } from './host.ts';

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

  /** Whether the kernel accounts for swap. Version 2 always accepts a limit of none. */
  get limitsSwap(): boolean {
    return this.version === 2 || existsSync(join(this.#mount, 'memory/memory.memsw.limit_in_bytes'));
  }

  parent(podUid: string, driver: CgroupDriver): string {
    const path = `${this.#root}/pod${podUid}`;
    // In the name of a systemd slice, a dash is a step down the tree.
    return driver === 'cgroupfs' ? path : `${path.slice(1).replaceAll('-', '_').replaceAll('/', '-')}.slice`;
  }

  async limit(podUid: string, limits: Limits, driver: CgroupDriver): Promise<void> {
    const parent = this.parent(podUid, driver);
    if (driver === 'systemd')
      return void (await runProgram('systemctl', ['set-property', '--runtime', parent, ...sliceProperties(limits)]));
    for (const [file, value] of Object.entries(cgroupFiles(limits, this.version))) {
      const hierarchy = this.version === 1 ? file.slice(0, file.indexOf('.')) : '';
      writeFileSync(join(this.#mount, hierarchy, parent, file), value);
    }
  }

  async remove(podUid: string, driver: CgroupDriver): Promise<void> {
    const parent = this.parent(podUid, driver);
    if (driver === 'systemd') return void (await runProgram('systemctl', ['stop', parent]));
    const hierarchies = this.version === 1 ? readdirSync(this.#mount) : [''];
    for (const hierarchy of hierarchies) await removeTree(join(this.#mount, hierarchy, parent));
  }
}

/** Version 2 has weights from 1 to 10,000 where version 1 has shares from 2 to 262,144. */
const cpuWeight = (shares: number) => 1 + Math.floor(((shares - 2) * 9999) / 262_142);

export function cgroupFiles(limits: Limits, version: 1 | 2): Record<string, string> {
  const { cpuShares, cpuQuota, cpuPeriod, memoryLimitInBytes: memory } = limits;
  if (version === 2) {
    return {
      'cpu.weight': `${cpuWeight(cpuShares)}`,
      ...(cpuQuota > 0 && { 'cpu.max': `${cpuQuota} ${cpuPeriod}` }),
      ...(memory > 0 && { 'memory.max': `${memory}` }),
    };
  }
  return {
    'cpu.shares': `${cpuShares}`,
    ...(cpuQuota > 0 && { 'cpu.cfs_period_us': `${cpuPeriod}`, 'cpu.cfs_quota_us': `${cpuQuota}` }),
    ...(memory > 0 && { 'memory.limit_in_bytes': `${memory}` }),
  };
}

function sliceProperties({ cpuShares, cpuQuota, cpuPeriod, memoryLimitInBytes: memory }: Limits): string[] {
  return [
    `CPUWeight=${cpuWeight(cpuShares)}`,
    ...(cpuQuota > 0 ? [`CPUQuota=${Math.ceil((100 * cpuQuota) / cpuPeriod)}%`] : []),
    ...(memory > 0 ? [`MemoryMax=${memory}`] : []),
  ];
}

/** A cgroup's files cannot be deleted: they go with the folder. */
async function removeTree(path: string): Promise<void> {
  if (!existsSync(path)) return;
  for (const entry of readdirSync(path, { withFileTypes: true })) {
    if (entry.isDirectory()) await removeTree(join(path, entry.name));
  }
  await rmdir(path).catch((error) => {
    killMembers(path);
    throw error;
  });
}

/**
 * A runtime that dies while it starts a sandbox forgets the sandbox's process, which would hold the cgroup for ever.
 * A killed process needs a moment to leave, so it is the next attempt that removes the cgroup.
 */
function killMembers(path: string): void {
  const pids = readFileSync(join(path, 'cgroup.procs'), 'utf8').split('\n').map(Number);
  // A process outside the agent's pid namespace is listed as 0, which kill() takes for the agent's own group.
  for (const pid of pids.filter((each) => each > 0)) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
  }
}

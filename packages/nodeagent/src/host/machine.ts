import { existsSync, readFileSync, statfsSync, writeFileSync } from 'node:fs';
import { availableParallelism, release, totalmem } from 'node:os';
import { decodeText } from '@coracle/api';
import type { PodCgroups } from './cgroups.ts';
import type { Machine } from './host.ts';

/** Kubernetes uses Go's names. */
export const architecture = process.arch.replace('x64', 'amd64').replace('ia32', '386').replace('ppc64', 'ppc64le');

export const readIfPresent = (path: string) => (existsSync(path) ? decodeText(readFileSync(path)) : '');

/** As the kubelet does, so that the kernel kills any pod before the agent. That needs CAP_SYS_RESOURCE. */
export function lowerOwnOomScore(): void {
  try {
    writeFileSync('/proc/self/oom_score_adj', '-999');
  } catch (error) {
    if (!['EACCES', 'EPERM', 'EROFS'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}

export function describeMachine(rootDirectory: string, cgroups: PodCgroups): Machine {
  const disk = statfsSync(rootDirectory);
  return {
    simulated: false,
    cpus: availableParallelism(),
    memoryBytes: totalmem(),
    diskBytes: disk.blocks * disk.bsize,
    architecture,
    kernelVersion: release(),
    osImage: /^PRETTY_NAME="?([^"\n]*)/m.exec(readIfPresent('/etc/os-release'))?.[1] ?? 'Linux',
    machineId: readIfPresent('/etc/machine-id').trim(),
    bootId: readIfPresent('/proc/sys/kernel/random/boot_id').trim(),
    cgroupVersion: cgroups.version,
    limitsSwap: cgroups.limitsSwap,
    appArmor: readIfPresent('/sys/module/apparmor/parameters/enabled').startsWith('Y'),
  };
}

import { statfsSync, writeFileSync } from 'node:fs';
import { availableParallelism, release, totalmem } from 'node:os';
import { architecture, type Machine } from '../../model/host.ts';
import { readIfPresent } from '../../system/files.ts';
import type { PodCgroups } from './cgroups.ts';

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

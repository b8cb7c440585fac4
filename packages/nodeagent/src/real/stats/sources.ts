import type { Environment } from '@coracle/client';
import type { CgroupDriver, Housekeeping, Machine } from '../../model/host.ts';
import type { Runtime } from '../../model/runtime.ts';
import type { CgroupPlace } from './cgroup-usage.ts';
import type { RunningPod } from './sample.ts';

/** What measuring needs of the rest of the agent. */
export interface StatsSources {
  nodeName: string;
  /** A folder on the disk that holds the pods' files. */
  rootDir: string;
  machine: Machine;
  runningPods(): RunningPod[];
  runtime: Pick<Runtime, 'describe' | 'containerFiles' | 'imageFolder'>;
  housekeeping: Pick<Housekeeping, 'measure' | 'pathsOf' | 'observations'>;
  /** Of a pod, or of its container or sandbox with this ID. */
  findCgroup(podUid: string, driver: CgroupDriver, id?: string): CgroupPlace | undefined;
  log: Environment['log'];
  signal: AbortSignal;
}

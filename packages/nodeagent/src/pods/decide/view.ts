import type { Pod } from '@coracle/api';
import type { Explanation, Health } from '../../model/pod.ts';
import type { PodState } from '../../model/runtime.ts';
import type { Limits } from '../../model/runtime-config.ts';
import type { VolumesView } from '../../volumes/pod-volumes.ts';
import type { Allocation } from './allocation.ts';

/** Everything that is known about one pod at one moment. Decisions are pure functions of it. */
export interface PodView {
  /** With its allocated resources, and the status that the agent last worked out, which the API server may not have yet. */
  pod: Pod;
  allocation: Allocation;
  /** What the pod's own cgroup holds, if that is known. */
  podLimits: Limits | undefined;
  state: PodState;
  now: number;
  /** From the node's settings. By default Kubernetes' 10 s. */
  crashBackOff?: number;
  /** The pod no longer exists in the API. */
  gone: boolean;
  /** An earlier turn began to end the pod. There is no way back from that. */
  isEnding: boolean;
  /** The node is about to be switched off. The pod stops, but does not end. */
  shuttingDown: boolean;
  /** The runs that a shutdown of the node cut short, and that therefore do not count. */
  interrupted: ReadonlySet<string>;
  /** Why this node will not run it. */
  rejection?: Explanation;
  eviction?: Eviction;
  networkReady: boolean;
  /** The run that is being started. It counts for nothing until its postStart hook has returned. */
  starting?: { name: string; attempt: number };
  /** The keys of the steps that are under way. */
  busy: ReadonlySet<string>;
  /** By the key of the step that failed. */
  failures: ReadonlyMap<string, Failure>;
  /** The containers that this agent saw fail to start. */
  failedStarts: ReadonlySet<string>;
  /** The containers that have exited after failing a liveness or startup probe, whatever their exit code. */
  failedProbes: ReadonlySet<string>;
  /** The containers whose preStop hook has been begun. */
  preStopped: ReadonlySet<string>;
  /** By container id, for each running container. */
  health: ReadonlyMap<string, Health>;
  /** By container id. */
  terminationMessages: ReadonlyMap<string, string>;
  volumes: VolumesView;
  /** The runtime does not tell a sandbox that died from one that was stopped and holds no address. */
  stoppedSandboxes: ReadonlySet<string>;
}

/** The node's decision to end a pod. */
export interface Eviction {
  message: string;
  /** The node ran short. Otherwise the pod exceeded a limit of its own, which is no disruption. */
  underPressure: boolean;
}

export interface Failure extends Explanation {
  /** In a row. */
  count: number;
  at: number;
  retryAt: number;
}

export const startKey = (containerName: string) => `start/${containerName}`;

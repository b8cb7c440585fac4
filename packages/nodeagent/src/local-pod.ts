import type { PodState } from './runtime/runtime.ts';

/** A pod of this node as the agent last saw it, for those who serve its logs and streams. */
export interface LocalPod {
  uid: string;
  /** The runtime's view. Of each container, the newest run and the one before it are kept, with their logs. */
  state: PodState;
}

export type FindPod = (namespace: string, name: string) => LocalPod | undefined;

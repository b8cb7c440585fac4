// What a run is given, and what it gives back.
import type { TestCluster } from '../../testing/index.ts';
import type { Fault } from '../faults/fault.ts';
import type { Launch } from '../operator/operator.ts';
import type { ApiProxy } from '../proxy/proxy.ts';
import type { Difference, State } from '../state/compare.ts';
import type { Observer } from './observer.ts';
import type { Pace, Situation } from './patience.ts';
import type { Step } from './scenario.ts';

/** What all runs of a test share. */
export interface Stage {
  cluster: TestCluster;
  proxy: ApiProxy;
  launch: Launch;
  pace: Pace;
  signal: AbortSignal;
}

export interface Script {
  steps: readonly Step[];
  fault?: Fault;
  /** A verdict of this run will stand, so it waits as long as that takes. */
  isFinal: boolean;
  /** What the operator watches once it is up. */
  usualWatches: Iterable<string>;
  /** More writes than this in one step mean that it will never stop. */
  maxWrites(step: number): number;
  look(observer: Observer): Promise<Look>;
}

export interface Look {
  state: State;
  seems: Situation['state'];
  differences: Difference[];
}

export interface Trouble {
  step: number;
  type: 'differs' | 'hangs' | 'restless' | 'exits';
  reason: string;
  differences: Difference[];
}

export interface Outcome {
  observer: Observer;
  /** The state after each step that ended well. */
  states: State[];
  /** For each of those steps, the identities of the objects that were deleted and made again. */
  replaced: string[][];
  watchedAtStart: string[];
  hasFired: boolean;
  trouble?: Trouble;
}

// What `coracle/testing` and the components say to each other. They answer only if started with `--testing`.

/** At the API server. Each takes a POST. */
export const TESTING_PATHS = {
  progress: '/coracle/testing/progress',
  save: '/coracle/testing/save',
  restore: '/coracle/testing/restore',
  resume: '/coracle/testing/resume',
} as const;

/** At another component's health address. It takes a POST of the `Progress`, and answers with a `Busy`. */
export const SETTLE_PATH = '/settle';

/** How far the writes to a cluster have got. Events and the renewals of Leases do not count. */
export interface Progress {
  /** Differs after any write. */
  state: string;
  /** The resourceVersion of the last write to each collection, such as `pods` or `deployments.apps`. */
  versions: Record<string, string>;
  /** The saved state is back, and writes are refused until everyone has caught up with it. */
  isResetting: boolean;
  /** The cluster is new, so a controller that has yet to begin is not waited for: it would find nothing to do. */
  isNew?: boolean;
}

export interface Busy {
  /** What is unfinished, in words. It is empty for a process at rest. */
  busy: string[];
}

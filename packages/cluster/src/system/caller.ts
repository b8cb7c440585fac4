/** Whoever waits for a command that changes a cluster. */
export interface Caller {
  /** Aborts when the caller will wait no longer. */
  signal?: AbortSignal;
  /** Is told what takes long, and what was repaired. */
  notify?(message: string): void;
}

/**
 * A clock that runs only while the operator could act and does not. Time in which it waits for a core, for an answer or
 * for the cluster's controllers is not on it, so a slow machine makes a test longer and changes no verdict.
 */
export class Silence {
  nowMs = 0;
  /** Counts what has broken the silence. */
  breaks = 0;
  /** The longest that the operator took from the last break to a write. */
  longestReactionMs = 0;
  /** The longest silence on the way to a write, whoever broke it. */
  longestLullMs = 0;

  #lastBreakMs = 0;
  #lastProgressMs = 0;
  #lullMs = 0;

  get sinceBreakMs(): number {
    return this.nowMs - this.#lastBreakMs;
  }

  get sinceProgressMs(): number {
    return this.nowMs - this.#lastProgressMs;
  }

  /** Something happened that the operator may act on, such as an event. */
  break(): void {
    this.#lullMs = Math.max(this.#lullMs, this.sinceBreakMs);
    this.#lastBreakMs = this.nowMs;
    this.breaks++;
  }

  /** The operator has changed more than a time. */
  progress(): void {
    this.longestReactionMs = Math.max(this.longestReactionMs, this.sinceBreakMs);
    this.longestLullMs = Math.max(this.longestLullMs, this.#lullMs, this.sinceBreakMs);
    this.restart();
  }

  /** The test has acted, so the silence until now says nothing about the operator. */
  restart(): void {
    this.break();
    this.#lastProgressMs = this.nowMs;
    this.#lullMs = 0;
  }
}

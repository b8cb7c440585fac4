import type { Decide } from '@coracle/api/access';

/**
 * Applies rules that one user wrote, such as a schema or a policy, to what another sent. Nobody can tell beforehand how
 * long that takes, so it may be given up and run again on a thread. It therefore changes nothing, takes only JSON,
 * and reports its progress to effort.ts. Every job is listed in rules-thread.ts.
 */
export interface Job<Rules, Input, Output> {
  readonly name: string;
  prepare(rules: Rules): Promise<(input: Input, decide: Decide) => Output>;
}

/** A job ran out of time or memory on its thread. */
export class TooCostly extends Error {}

export interface Order {
  readonly name: string;
  /** As JSON, which is the cheapest form to hand over. */
  readonly rules: string;
  readonly input: string;
}

/** What a thread sends. A question waits for its answer, and the others end the job. */
export type Report = { question: Parameters<Decide> } | { output: unknown } | { tooCostly: string };

import { messageOf } from '@coracle/api';
import type { Environment } from '@coracle/client';

const COMPLAINT_INTERVAL_MS = 60_000;

/** Work in the background, one piece for each key at a time. What fails is begun again by a later turn. */
export class BackgroundTasks {
  readonly #environment: Pick<Environment, 'log' | 'signal'>;
  readonly #underWay = new Set<unknown>();
  #nextComplaintAt = 0;

  constructor(environment: Pick<Environment, 'log' | 'signal'>) {
    this.#environment = environment;
  }

  isUnderWay(key: unknown): boolean {
    return this.#underWay.has(key);
  }

  begin(key: unknown, work: () => Promise<void>): void {
    if (this.#underWay.has(key)) return;
    this.#underWay.add(key);
    work()
      .catch(this.complain)
      .finally(() => this.#underWay.delete(key));
  }

  complain = (error: unknown): void => {
    const { log, signal } = this.#environment;
    if (Date.now() < this.#nextComplaintAt || signal.aborted) return;
    this.#nextComplaintAt = Date.now() + COMPLAINT_INTERVAL_MS;
    log.warn({ error: messageOf(error) }, 'cannot measure or free what pods use; retrying');
  };
}

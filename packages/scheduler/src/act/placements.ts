import { ApiError, JOURNAL_API_VERSION, messageOf, type Placement } from '@coracle/api';
import type { Environment } from '@coracle/client';

const GATHER_MS = 50;
const BATCH_SIZE = 100;
const MAX_UNSENT = 2000;
const REST_AFTER_REFUSAL_MS = 60_000;

/** Sends the reasons for decisions to the API server's journal, many in one request. Losing them does no harm. */
export class PlacementReporter {
  readonly #environment: Environment;
  readonly #unsent: Placement[] = [];
  #sending: Promise<void> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #restUntil = 0;

  constructor(environment: Environment) {
    this.#environment = environment;
  }

  add(placement: Placement): void {
    if (Date.now() < this.#restUntil || this.#unsent.length >= MAX_UNSENT) return;
    this.#unsent.push(placement);
    this.#timer ??= setTimeout(() => this.flush(), GATHER_MS).unref();
  }

  /** Resolves once all that was added has been sent or dropped. It never rejects. */
  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#sending = this.#sending.then(() => this.#send());
    return this.#sending;
  }

  async #send(): Promise<void> {
    const { client, log, signal } = this.#environment;
    const path = `/apis/${JOURNAL_API_VERSION}/placements`;
    try {
      for (let left = this.#unsent.length; left > 0; left -= BATCH_SIZE) {
        const body = {
          apiVersion: JOURNAL_API_VERSION,
          kind: 'PlacementList',
          items: this.#unsent.splice(0, BATCH_SIZE),
        };
        await client.request('POST', path, { body, signal, timeoutMs: 2000 });
      }
    } catch (error) {
      this.#unsent.length = 0;
      // Another Kubernetes has no journal.
      if (error instanceof ApiError && [403, 404].includes(error.code))
        this.#restUntil = Date.now() + REST_AFTER_REFUSAL_MS;
      log.debug({ error: messageOf(error) }, 'could not report placements');
    }
  }
}

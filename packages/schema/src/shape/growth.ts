import { ApiError } from '@coracle/api';
import { MAX_STORED_BYTES, MAX_VALUES, tooLargeToStore, tooManyGaps, valuesInGaps } from './limits.ts';

/** Of a long string only the start counts. It costs little, and validation may have a better word for it. */
const COUNTED_CHARACTERS = 32;
/** Defaults, validation and quotas all do exact arithmetic on each. */
const MAX_QUANTITIES = 20_000;

const BIGINT_DIGITS = 16;

const quoted = (text: string) => Math.min(text.length, COUNTED_CHARACTERS) + '""'.length;

/** What a client's object has limits on, besides its size. */
export interface Counts {
  gaps: number;
  quantities: number;
}

export const clientLimits: Counts = { gaps: MAX_VALUES, quantities: MAX_QUANTITIES };

export class OverLimit extends ApiError {
  constructor(message: string) {
    super(400, 'BadRequest', message);
  }
}

/** Measures an object while it is being put together, and refuses it once it is sure to be too large. */
export class Growth {
  /** The least that it takes as JSON. */
  bytes = 0;
  readonly counts: Counts = { gaps: 0, quantities: 0 };
  readonly #limits: Counts | undefined;

  /** What a client writes has more limits. The server must still be able to delete what was stored without them. */
  constructor(limits?: Counts) {
    this.#limits = limits;
  }

  /** For a change to this object: it may keep what it has, even beyond a limit. */
  get limitsOfChange(): Counts {
    const { gaps, quantities } = this.counts;
    return { gaps: Math.max(gaps, MAX_VALUES), quantities: Math.max(quantities, MAX_QUANTITIES) };
  }

  /** Counts a value, without what is nested in it, and its key. */
  add(key: string | undefined, value: unknown): void {
    const ownBytes = typeof value === 'string' ? quoted(value) : typeof value === 'bigint' ? BIGINT_DIGITS : 1;
    this.bytes += (key === undefined ? 0 : quoted(key) + ':'.length) + ownBytes + ','.length;
    if (this.bytes > MAX_STORED_BYTES) throw tooLargeToStore();
  }

  /** No one body passes this limit, but many patches together could. */
  addMap(keys: readonly string[]): void {
    this.counts.gaps += valuesInGaps(keys);
    if (this.#limits && this.counts.gaps > this.#limits.gaps) throw new OverLimit(tooManyGaps);
  }

  addQuantity(): void {
    this.counts.quantities++;
    if (!this.#limits || this.counts.quantities <= this.#limits.quantities) return;
    throw new OverLimit(`the object holds more than ${MAX_QUANTITIES} quantities`);
  }
}

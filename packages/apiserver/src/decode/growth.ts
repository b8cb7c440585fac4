import { badRequest } from '@coracle/api';
import { maxStoredBytes, maxValues, tooLargeToStore, tooManyValues, valuesInGaps } from './limits.ts';

/** Of a long string only the start counts. It costs little, and validation may have a better word for it. */
const countedCharacters = 32;
/** Defaults, validation and quotas all do exact arithmetic on each. */
const maxQuantities = 20_000;

const bigintDigits = 16;

const quoted = (text: string) => Math.min(text.length, countedCharacters) + '""'.length;

/** Measures an object while it is being put together, and refuses it once it is sure to be too large. */
export class Growth {
  /** The least that it takes as JSON. */
  bytes = 0;
  readonly #isClients: boolean;
  #gaps = 0;
  #quantities = 0;

  /** What a client writes has more limits. The server must still be able to delete what was stored without them. */
  constructor(isClients: boolean) {
    this.#isClients = isClients;
  }

  /** Counts a value, without what is nested in it, and its key. */
  add(key: string | undefined, value: unknown): void {
    const ownBytes = typeof value === 'string' ? quoted(value) : typeof value === 'bigint' ? bigintDigits : 1;
    this.bytes += (key === undefined ? 0 : quoted(key) + ':'.length) + ownBytes + ','.length;
    if (this.bytes > maxStoredBytes) throw tooLargeToStore();
  }

  /** No one body passes this limit, but many patches together could. */
  addMap(keys: readonly string[]): void {
    this.#gaps += this.#isClients ? valuesInGaps(keys) : 0;
    if (this.#gaps > maxValues) throw tooManyValues();
  }

  addQuantity(): void {
    if (++this.#quantities <= maxQuantities || !this.#isClients) return;
    throw badRequest(`the object holds more than ${maxQuantities} quantities`);
  }
}

import { BoundedMap } from '@coracle/api';

/** The part of a pino logger that the library uses. An error whose stack matters is in the field `err`. */
export interface Log {
  debug(fields: object, message: string): void;
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

const print = (fields: object, message: string) => console.error(message, fields);

/** Where no logger is given, problems go to standard error and the rest nowhere. */
export const problemsOnly: Log = { debug() {}, info() {}, warn: print, error: print };

const MAX_REMEMBERED = 1000;

/** A controller repeats its mistakes on every turn. This remembers which of them have been reported. */
export class Reported {
  readonly #keys = new BoundedMap<string, true>(MAX_REMEMBERED);

  /** True only the first time that it is asked about `key`. */
  isNew(key: string): boolean {
    if (this.#keys.has(key)) return false;
    this.#keys.set(key, true);
    return true;
  }
}

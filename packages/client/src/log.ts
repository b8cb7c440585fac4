/** The part of a pino logger that the library uses. */
export interface Log {
  debug(fields: object, message: string): void;
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

const print = (fields: object, message: string) => console.error(message, fields);

/** Where no logger is given, problems go to standard error and the rest nowhere. */
export const problemsOnly: Log = { debug() {}, info() {}, warn: print, error: print };

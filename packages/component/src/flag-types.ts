import { readFileSync } from 'node:fs';
import { type Cidr, parseCidr, parseDuration, parseIpv4 } from '@coracle/api';

/** How a flag's text becomes a value. `parse` throws an error that says what was expected. */
export interface FlagType<T> {
  placeholder: string;
  parse(text: string): T;
}

export interface HostPort {
  host: string;
  port: number;
}

function refuse(text: string, wanted: string): never {
  throw new Error(`${JSON.stringify(text)} is not ${wanted}`);
}

const type = <T>(placeholder: string, parse: (text: string) => T): FlagType<T> => ({ placeholder, parse });
const split = (text: string) => text.split(',').flatMap((part) => part.trim() || []);
const port = (text: string) =>
  /^\d{1,5}$/.test(text) && Number(text) < 65_536 ? Number(text) : refuse(text, 'a port');

export const flagTypes = {
  text: type('text', (text) => text),
  path: type('path', (text) => text),
  /** The file's contents, read as the process starts. */
  file: type<Buffer>('file', (path) => readFileSync(path)),
  /** `--flag` alone means true. */
  boolean: type('true|false', (text) =>
    /^(true|false)$/.test(text) ? text === 'true' : refuse(text, 'true or false'),
  ),
  integer: type('number', (text) => (/^\d{1,15}$/.test(text) ? Number(text) : refuse(text, 'a whole number'))),
  /** In milliseconds. */
  duration: type('duration', parseDuration),
  port: type('port', port),
  ipv4: type('address', (text) => (parseIpv4(text) === undefined ? refuse(text, 'an IPv4 address') : text)),
  cidr: type<Cidr>('cidr', parseCidr),
  hostPort: type<HostPort>('host:port', (text) => {
    const [, host, digits] = /^\[?(.*?)\]?:(\d+)$/.exec(text) ?? [];
    return digits ? { host: host || '0.0.0.0', port: port(digits) } : refuse(text, 'HOST:PORT');
  }),
  pairs: type<Record<string, string>>('key=value,…', (text) =>
    Object.fromEntries(split(text).map((pair) => /^([^=]+)=(.*)$/.exec(pair)?.slice(1) ?? refuse(pair, 'KEY=VALUE'))),
  ),
  oneOf: <const T extends string>(...choices: T[]) =>
    type(
      choices.join('|'),
      (text) => choices.find((each) => each === text) ?? refuse(text, `one of ${choices.join(', ')}`),
    ),
  /** Separated by commas. */
  listOf: <T>(item: FlagType<T>) => type(`${item.placeholder},…`, (text) => split(text).map(item.parse)),
};

import { fullImageName, isPlainObject } from '@coracle/api';
import type { RegistryCredentials } from '../model/runtime.ts';
import type { SourceData } from '../model/sources.ts';

export interface RegistryLogin {
  /** A host, perhaps with a port, a path and `*` for parts of its name. */
  registry: string;
  credentials: RegistryCredentials;
}

/** The logins in a pull secret, in either of Docker's formats. */
export function parsePullSecret({ all }: SourceData): RegistryLogin[] {
  const modern = all.get('.dockerconfigjson');
  const document = parseQuietly(modern ?? all.get('.dockercfg'));
  const entries = modern && isPlainObject(document) ? document.auths : document;
  if (!isPlainObject(entries)) throw new Error('it holds no Docker configuration');
  return Object.entries(entries).flatMap(([registry, entry]) =>
    isPlainObject(entry) ? [{ registry: canonical(registry), credentials: credentialsOf(entry) }] : [],
  );
}

/** The credentials to try for an image, the most specific first. */
export function credentialsFor(image: string, logins: readonly RegistryLogin[]): RegistryCredentials[] {
  const name = canonical(fullImageName(image));
  return logins
    .filter(({ registry }) => covers(registry, name))
    .sort((a, b) => b.registry.length - a.registry.length)
    .map(({ credentials }) => credentials);
}

/** A parser's complaint would quote the secret. */
function parseQuietly(text: Buffer | undefined): unknown {
  try {
    return JSON.parse(String(text));
  } catch {
    return undefined;
  }
}

function credentialsOf(entry: Record<string, unknown>): RegistryCredentials {
  const text = (key: string) => (typeof entry[key] === 'string' && entry[key]) || undefined;
  const [, username, password] = /^([^:]*):(.*)$/s.exec(Buffer.from(text('auth') ?? '', 'base64').toString()) ?? [];
  return {
    username: username ?? text('username'),
    password: password ?? text('password'),
    identityToken: text('identitytoken'),
    registryToken: text('registrytoken'),
  };
}

function canonical(registry: string): string {
  return registry
    .replace(/^https?:\/\//, '')
    .replace(/^(index|registry-1)\.docker\.io(?=\/|$)/, 'docker.io')
    .replace(/^([^/]+)\/v[12]\/?$/, '$1');
}

function covers(registry: string, image: string): boolean {
  const [pattern = '', ...prefix] = registry.split('/');
  const [host = '', ...path] = image.split('/');
  const [wanted, labels] = [pattern.split(/[.:]/), host.split(/[.:]/)];
  const hostMatches =
    wanted.length === labels.length && wanted.every((part, index) => labelMatches(part, labels[index] ?? ''));
  return hostMatches && path.join('/').startsWith(prefix.join('/'));
}

function labelMatches(pattern: string, label: string): boolean {
  const star = pattern.indexOf('*');
  return star < 0
    ? pattern === label
    : label.startsWith(pattern.slice(0, star)) && label.slice(star).endsWith(pattern.slice(star + 1));
}

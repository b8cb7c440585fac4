import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { ClusterError } from './cluster-error.ts';
import { findProgram } from './programs.ts';

/** A major and a minor number, such as `3.4`. */
export type Version = `${number}.${number}`;

/** The oldest release of each program whose interface Coracle can use. */
const OLDEST: Readonly<Record<string, Version>> = {
  // Nested transactions.
  etcd: '3.3',
  etcdctl: '3.3',
  // Version 1 of the CRI.
  containerd: '1.6',
  runc: '1.0',
  nft: '0.9',
};

export function parseVersion(text: string): Version | undefined {
  const [, major, minor] = /(?:^|\s)v?(\d+)\.(\d+)/.exec(text) ?? [];
  return major ? `${Number(major)}.${Number(minor)}` : undefined;
}

export const isOlder = (version: Version, than: Version) => {
  const [[major = 0, minor = 0], [otherMajor = 0, otherMinor = 0]] = [numbersOf(version), numbersOf(than)];
  return major < otherMajor || (major === otherMajor && minor < otherMinor);
};

const numbersOf = (version: Version) => version.split('.').map(Number);

const answers = new Map<string, { changed: number; version: Version | undefined }>();

/** Undefined if the program is missing or does not say. Each file is asked once. */
export function versionOf(program: string): Version | undefined {
  const path = findProgram(program);
  if (!path) return undefined;
  const changed = statSync(path).ctimeMs;
  if (answers.get(path)?.changed !== changed) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('ETCD'));
    const env = { ...Object.fromEntries(inherited), ETCDCTL_API: '3' };
    const question = program === 'etcdctl' ? 'version' : '--version';
    const { status, stdout } = spawnSync(path, [question], { env, encoding: 'utf8', timeout: 30_000 });
    answers.set(path, { changed, version: status === 0 ? parseVersion(stdout) : undefined });
  }
  return answers.get(path)?.version;
}

/** Refuses a program that is too old. One that names no version gets its chance to run. */
export function requireVersions(programs: readonly string[]): void {
  for (const program of programs) {
    const needed = OLDEST[program];
    const found = needed && versionOf(program);
    if (!needed || !found || !isOlder(found, needed)) continue;
    throw new ClusterError(
      `${findProgram(program)} is version ${found}, and Coracle needs ${needed} or newer. Upgrade it, or put a newer one first on PATH.`,
    );
  }
}

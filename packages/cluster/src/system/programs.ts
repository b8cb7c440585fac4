import { accessSync, constants, existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { messageOf } from '@coracle/api';
import { execute } from '@coracle/component/programs';
import { ClusterError } from './cluster-error.ts';
import { familyOf, howToInstall } from './distributions.js';
import requirements from './requirements.json' with { type: 'json' };

/** Program name to the Debian package that holds it. */
export type Requirements = Readonly<Record<string, string>>;

export const controlPlanePrograms: Requirements = requirements.controlPlane;
export const snapshotPrograms: Requirements = requirements.snapshots;
export const ingressPrograms: Requirements = requirements.ingress;
export const registryPrograms: Requirements = requirements.registry;
export const nodePrograms: Requirements = requirements.nodes;

/** PATH, then the system folders that Debian leaves off an ordinary user's PATH. */
export function searchPath(): string {
  return [process.env.PATH, '/usr/local/sbin', '/usr/sbin', '/sbin'].filter(Boolean).join(delimiter);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function findProgram(name: string): string | undefined {
  return searchPath()
    .split(delimiter)
    .map((folder) => resolve(folder, name))
    .find(isExecutable);
}

/** CNI_PATH is the variable that CNI's own tools heed. */
export function findCniPlugins(): string | undefined {
  const chosen = (process.env.CNI_PATH ?? '').split(delimiter).filter(Boolean);
  return [...chosen.map((folder) => resolve(folder)), ...requirements.cni.folders].find((folder) =>
    existsSync(join(folder, 'ptp')),
  );
}

/** What is missing, as program name to package. */
export function missingPrograms(programs: Requirements, { cni = false } = {}): Requirements {
  const missing = Object.entries(programs).filter(([name]) => !findProgram(name));
  if (cni && !findCniPlugins()) missing.push(['the CNI plugins', requirements.cni.package]);
  return Object.fromEntries(missing);
}

export function installCommand(missing: Requirements): string {
  return `${howToInstall(Object.values(missing))}${familyOf() === 'debian' ? '  # or: coracle setup' : ''}`;
}

export function requirePrograms(programs: Requirements, options?: { cni: boolean }): void {
  const missing = missingPrograms(programs, options);
  const names = Object.keys(missing);
  if (names.length === 0) return;
  throw new ClusterError(`Cannot find ${names.join(', ')} on this machine. Run: ${installCommand(missing)}`);
}

/** Runs a program to its end and returns what it printed. No shell sees the arguments. */
export async function run(program: string, args: readonly string[], input = ''): Promise<string> {
  // etcdctl refuses to run when a variable repeats one of its flags, and ETCDCTL_API=2 takes its commands away.
  const inherited = Object.entries(process.env).filter(([name]) => !/^ETCD(CTL|UTL)_/.test(name));
  // Version 2 is also what etcdctl 3.3 speaks by default.
  const env = { ...Object.fromEntries(inherited), PATH: searchPath(), ETCDCTL_API: '3' };
  const failed = (why: string) => new ClusterError(`\`${[program, ...args].join(' ')}\` failed: ${why}`);
  const { output, failure } = await execute(program, args, { env, input }).catch((error) => {
    throw failed(messageOf(error));
  });
  if (failure) throw failed(failure);
  return output;
}

/** For a program that answers a question by its exit code. */
export function succeeds(program: string, args: readonly string[]): Promise<boolean> {
  return run(program, args).then(
    () => true,
    () => false,
  );
}

import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { findProgram, installationRoot } from '@coracle/cluster';
import { upstreamProgram } from './upstream.ts';

export interface Outcome {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  input?: string | Buffer;
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** Kills the program. */
  signal?: AbortSignal;
}

export const coracleEntry = join(installationRoot(), 'bin/coracle.js');

/** Starts a program that the kernel ends if this process dies first. */
export function start(
  program: string,
  args: readonly string[],
  { env, cwd, signal }: RunOptions = {},
): ChildProcessWithoutNullStreams {
  const path = program.includes('/') ? program : (upstreamProgram(program) ?? findProgram(program) ?? program);
  return spawn(findProgram('setpriv') ?? 'setpriv', ['--pdeathsig', 'KILL', path, ...args], {
    env: { ...process.env, ...env },
    cwd,
    signal,
    killSignal: 'SIGKILL',
  });
}

/** Runs a program to its end, whatever its exit code. */
export async function attempt(program: string, args: readonly string[], options: RunOptions = {}): Promise<Outcome> {
  const child = start(program, args, options);
  child.stdin.on('error', () => {}).end(options.input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return { code, stdout, stderr };
}

/** A program with its first arguments filled in. A string of arguments is split at spaces. */
export interface Tool {
  /** Resolves to the trimmed standard output, and rejects with the standard error if the program fails. */
  (args: string | readonly string[], options?: RunOptions): Promise<string>;
  attempt(args: string | readonly string[], options?: RunOptions): Promise<Outcome>;
  /** For what keeps running, such as `port-forward`. The caller ends it. */
  start(args: string | readonly string[], options?: RunOptions): ChildProcessWithoutNullStreams;
}

export function tool(program: string, leading: readonly string[] = [], env: NodeJS.ProcessEnv = {}): Tool {
  const all = (args: string | readonly string[]) => [
    ...leading,
    ...(typeof args === 'string' ? args.split(' ') : args),
  ];
  const merged = (options: RunOptions = {}) => ({ ...options, env: { ...env, ...options.env } });
  const tryIt: Tool['attempt'] = (args, options) => attempt(program, all(args), merged(options));
  const startIt: Tool['start'] = (args, options) => start(program, all(args), merged(options));
  const succeed = async (args: string | readonly string[], options?: RunOptions) => {
    const { code, stdout, stderr } = await tryIt(args, options);
    if (code !== 0) throw new Error(`${program} ${[args].flat().join(' ')} exited with ${code}:\n${stderr}${stdout}`);
    return stdout.trim();
  };
  return Object.assign(succeed, { attempt: tryIt, start: startIt });
}

/** The `coracle` command, acting on the cluster in `dir` if one is given. */
export function coracleTool(dir?: string): Tool {
  return tool(process.execPath, [coracleEntry], dir ? { CORACLE_DIR: dir, KUBECONFIG: join(dir, 'kubeconfig') } : {});
}

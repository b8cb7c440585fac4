import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { ClusterError } from '../../system/cluster-error.ts';
import { readIfPresent } from '../../system/files.ts';
import { becomesTrue } from '../../system/wait.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { readLastWords } from './last-words.ts';
import { lastLogLines, logFile } from './logs.ts';
import { enterScope } from './scope.ts';
import type { StartLine } from './start-line.ts';
import { MORE_TIME, startTimeoutMs } from './start-timeout.ts';
import { amendLaunch, findProcess, forgetExit, type Launch, lastExitCode, supervise } from './supervisor.ts';

const LOOK_INTERVAL_MS = 150;
/** About what a small process takes to load. */
const WAY_MS = 70;
/** One for each process of the control plane. */
const ENOUGH_CORES = 4;

/** One process of a cluster. */
export interface Component extends Launch {
  /** Writes the credentials and other files that the command names. */
  prepare(): Promise<void>;
  isReady(): Promise<boolean>;
  /** It is run by bin/coracle.js, and so can wait for its credentials and say when it has started. */
  hasStartLine?: boolean;
  /** With a start line, it may be started before `prepare`. */
  loadsEarly?: boolean;
  /** It has to wait for one that loads early, and so would only take a core from that by starting at once. */
  givesWay?: boolean;
  /** Called when it has been started, and not when it was running already. */
  afterStart?(): Promise<void>;
  afterReady?(): void;
}

/** `{ port: 80 }` as `['--port=80']`. A flag with no value is left out. */
export function toFlags(values: Record<string, string | number | boolean | undefined>): string[] {
  return Object.entries(values)
    .filter(([, value]) => value !== undefined && value !== '')
    .map(([name, value]) => `--${name}=${value}`);
}

/** The size of each log when this process launched its writer. What lies before that is from an earlier run. */
const logStarts = new Map<string, number>();

/**
 * By their logs, the processes that were running already. Each may exit once for what went before, as a leader does
 * that could not renew its lease while the API server was away.
 */
const mayExitOnce = new Set<string>();

const startLines = new WeakMap<Component, StartLine>();

/** The first line has the cause and the cure. The end of the log follows. */
export class ComponentFailure extends ClusterError {
  readonly component: string;
  /** The end of its log, which is not cut as in the message. */
  readonly lastWords: string;
  /** Undefined if the cause is none that is known. */
  readonly cure: string | undefined;

  constructor(folder: DataFolder, name: string, fault: string, cureOfFault?: string) {
    const file = logFile(folder, name);
    const { cause, cure = cureOfFault, ending } = readLastWords(lastLogLines(folder, name, 500, logStarts.get(file)));
    const shown = (line: string) => (line.length > 400 ? `${line.slice(0, 400)}…` : line.replace(/\.$/, ''));
    const what = cause ? `${name} ${fault}: ${shown(cause)}.` : `${name} ${fault}, and has logged nothing.`;
    const log = cause ? [`Its log, ${file}, ends with:`, ...ending.map((line) => `  ${shown(line)}`)] : [];
    super([`${what} ${cure ?? `To check the machine, run: ${folder.command('doctor')}`}`, ...log].join('\n'));
    this.component = name;
    this.lastWords = ending.slice(-2).join('\n');
    this.cure = cure;
  }
}

/** A digest of the folder's certificates and kubeconfigs that a command names, so that a renewal restarts it. */
function credentialsOf(folder: DataFolder, command: readonly string[]): string {
  const values = command.map((word) => word.slice(word.indexOf('=') + 1));
  // The simulator names a whole folder of kubeconfigs, which change with the authority.
  const files = values.map((path) => (path.startsWith(folder.path('simulated')) ? folder.path('pki', 'ca.crt') : path));
  const hash = createHash('sha256');
  for (const file of files.filter((path) => path.startsWith(folder.root) && /(\.crt|\.key|kubeconfig)$/.test(path)))
    hash.update(readIfPresent(file) ?? '');
  return hash.digest('base64url');
}

function launchOf(folder: DataFolder, { name, command, unproxied, wrapper = [] }: Component): Launch {
  const credentials = credentialsOf(folder, command);
  return { name, command, wrapper: [...enterScope(folder), ...wrapper], unproxied, credentials };
}

/** Returns the line of a process that has one and was started just now. */
async function start(folder: DataFolder, component: Component): Promise<StartLine | undefined> {
  const log = logFile(folder, component.name);
  logStarts.set(log, statSync(log, { throwIfNoEntry: false })?.size ?? 0);
  const onLine = component.hasStartLine ? (line: StartLine) => startLines.set(component, line) : undefined;
  startLines.delete(component);
  if ((await supervise(folder, launchOf(folder, component), onLine)) === 'kept') mayExitOnce.add(log);
  else {
    mayExitOnce.delete(log);
    await component.afterStart?.();
  }
  return startLines.get(component);
}

export async function launch(folder: DataFolder, component: Component): Promise<void> {
  await component.prepare();
  (await start(folder, component))?.release();
}

/** Launches each in turn. Those that take longest to load their code do that while the keys are being made. */
export async function launchAll(folder: DataFolder, components: readonly Component[]): Promise<void> {
  const early = new Map<Component, StartLine | undefined>();
  try {
    for (const component of components) {
      if (component.loadsEarly && !findProcess(folder, component.name))
        early.set(component, await start(folder, component));
    }
    for (const component of components) {
      const line = early.get(component);
      if (line) {
        await component.prepare();
        amendLaunch(folder, launchOf(folder, component));
        line.release();
      } else {
        if (component.givesWay && availableParallelism() < ENOUGH_CORES) await [...early.values()][0]?.wait(WAY_MS);
        await launch(folder, component);
      }
    }
  } finally {
    for (const line of early.values()) line?.release();
  }
}

function assertRunning(folder: DataFolder, name: string): void {
  const code = lastExitCode(folder, name);
  if (code !== undefined && mayExitOnce.delete(logFile(folder, name))) forgetExit(folder, name);
  else if (code !== undefined) throw new ComponentFailure(folder, name, `exited with code ${code} while starting`);
  if (!findProcess(folder, name)) throw new ComponentFailure(folder, name, 'could not be started');
}

/** Waits for each in turn, and fails as soon as any exits: the one that is waited for may depend on it. */
export async function untilReady(folder: DataFolder, components: readonly Component[], signal: AbortSignal) {
  let nextLook = 0;
  for (const component of components) {
    const ready = await becomesTrue(async () => {
      signal.throwIfAborted();
      if (performance.now() >= nextLook) {
        for (const { name } of components) assertRunning(folder, name);
        nextLook = performance.now() + LOOK_INTERVAL_MS;
      }
      // Asking takes the processor from a process that is starting.
      await startLines.get(component)?.wait(LOOK_INTERVAL_MS);
      return component.isReady();
    }, startTimeoutMs());
    if (!ready)
      throw new ComponentFailure(folder, component.name, `is not ready after ${startTimeoutMs() / 1000} s`, MORE_TIME);
    component.afterReady?.();
  }
}

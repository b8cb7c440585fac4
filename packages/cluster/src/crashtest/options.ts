import { shellWord } from '../parts/folder/data-folder.ts';
import type { TestCluster } from '../testing/index.ts';

export interface CrashTestOptions {
  /** The operator: a program and its arguments. It must use the kubeconfig that `$KUBECONFIG` names. */
  command: readonly string[];
  /** Files and folders of CustomResourceDefinitions. */
  crds?: readonly string[];
  /** Files and folders to apply, one after another. */
  apply: readonly string[];
  /** Ends by deleting what was applied. */
  delete?: boolean;
  /** Tries only this fault, as a report names it. */
  replay?: string;
  /** Fields that may differ, as `status.attempts` or `Website:status.attempts`. */
  ignore?: readonly string[];
  /** For the whole test. By default ten minutes. */
  budgetMs?: number;
  /** The silence that ends a step of an undisturbed run. By default 2 s. */
  quietMs?: number;
  /** The silence after which a wrong state is taken to be final. By default 10 s. */
  patienceMs?: number;
  /** By default 3. */
  simulatedNodes?: number;
  /** Uses this cluster, which must have the definitions, in place of a new one. It is reset before each run. */
  cluster?: TestCluster;
  signal?: AbortSignal;
  onProgress?(progress: CrashTestProgress): void;
}

export interface CrashTestProgress {
  /** Faults. The total is 0 until the undisturbed runs have shown it. */
  done: number;
  total: number;
  failed: number;
  /** What is going on now, in words. */
  doing: string;
}

export const DEFAULTS = { budgetMs: 600_000, quietMs: 2000, patienceMs: 10_000, simulatedNodes: 3 };

/** The command line that repeats a test, with one fault or with all. */
export function commandLineOf(options: CrashTestOptions, fault: string | undefined): string {
  const each = (flag: string, values: readonly string[] = []) => values.flatMap((value) => [flag, value]);
  const unusual = (flag: string, name: keyof typeof DEFAULTS, unit = '') =>
    (options[name] ?? DEFAULTS[name]) === DEFAULTS[name] ? [] : [flag, `${options[name]}${unit}`];
  const words = [
    ...each('--crds', options.crds),
    ...each('--apply', options.apply),
    ...(options.delete ? ['--delete'] : []),
    ...each('--ignore', options.ignore),
    ...unusual('--simulated-nodes', 'simulatedNodes'),
    ...unusual('--quiet', 'quietMs', 'ms'),
    ...unusual('--patience', 'patienceMs', 'ms'),
    ...each('--replay', fault ? [fault] : []),
  ];
  return ['coracle', 'crashtest', ...words, '--', ...options.command].map(shellWord).join(' ');
}

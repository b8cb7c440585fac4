// A crash test runs an operator through one scenario many times, each time with one fault, and holds what the cluster
// ends up with against undisturbed runs. This file sets the stage and clears it; trial.ts has the test itself.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, parseCidr } from '@coracle/api';
import { childAbort } from '@coracle/client';
import { requireConfig } from '../parts/folder/config.ts';
import { DataFolder } from '../parts/folder/data-folder.ts';
import { LocalCluster } from '../parts/local-cluster.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { writePrivate } from '../system/files.ts';
import { startCluster } from '../testing/index.ts';
import { parseFault } from './faults/fault.ts';
import { makeHome } from './operator/home.ts';
import { type CrashTestOptions, DEFAULTS } from './options.ts';
import { ApiProxy } from './proxy/proxy.ts';
import { type CrashTestReport, type CrashTestRun, countsOf } from './report.ts';
import { readScenario } from './run/scenario.ts';
import { Trial } from './trial.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export async function runCrashTest(options: CrashTestOptions): Promise<CrashTestReport> {
  const began = performance.now();
  const { budgetMs = DEFAULTS.budgetMs } = options;
  const ending = childAbort(options.signal);
  const spent = new ClusterError(`The budget of ${budgetMs / 1000} s is spent. Raise it with --budget.`);
  const timer = setTimeout(() => ending.abort(spent), Math.min(budgetMs, LONGEST_TIMER_MS));

  let trial: Trial | undefined;
  let obstacle: string | undefined;
  try {
    const only = options.replay === undefined ? undefined : parseFault(options.replay);
    await withStage(options, ending.signal, (staged) => {
      trial = staged;
      return staged.hold(only);
    });
  } catch (error) {
    if (error instanceof TypeError || error instanceof ReferenceError) throw error;
    obstacle = messageOf(ending.signal.aborted ? ending.signal.reason : error);
  } finally {
    clearTimeout(timer);
    ending.abort();
  }
  return reportOf(trial?.runs ?? [], obstacle, Math.round(performance.now() - began) / 1000);
}

/** A failure is an answer even if the test could not go on. A pass needs the whole test. */
function reportOf(runs: CrashTestRun[], obstacle: string | undefined, seconds: number): CrashTestReport {
  const hasFailed = runs.some(({ outcome }) => outcome === 'failed');
  const verdict = hasFailed ? 'failed' : obstacle ? 'no answer' : 'passed';
  return { verdict, summary: [runs.length > 0 && countsOf(runs), obstacle].filter(Boolean).join(' '), runs, seconds };
}

async function withStage(options: CrashTestOptions, signal: AbortSignal, use: (trial: Trial) => Promise<void>) {
  const { command, crds, ignore = [], simulatedNodes = DEFAULTS.simulatedNodes } = options;
  const { quietMs = DEFAULTS.quietMs, patienceMs = DEFAULTS.patienceMs } = options;
  if (!command[0]) throw new ClusterError("Give the operator's command.");
  if (options.apply.length === 0) throw new ClusterError('Give at least one file to apply.');
  const steps = await readScenario(options.apply, options.delete ?? false);

  options.onProgress?.({ done: 0, total: 0, failed: 0, doing: 'start a cluster' });
  const cluster = options.cluster ?? (await startCluster({ crds, simulatedNodes }));
  const folder = new DataFolder(cluster.dir);
  const scratch = folder.path('run', 'crashtest');
  const launch = { command, kubeconfig: join(scratch, 'kubeconfig'), home: join(scratch, 'home') };
  let proxy: ApiProxy | undefined;
  try {
    const local = new LocalCluster(folder, requireConfig(folder));
    proxy = await ApiProxy.start(local);
    writePrivate(launch.kubeconfig, proxy.kubeconfig);
    makeHome(launch.home, launch.kubeconfig);
    const pace = { quietMs, patienceMs, reactionMs: 0, lullMs: 0, recoveryMs: 0, isBackOffRuledOut: false };
    const stage = { cluster, proxy, launch, pace, signal };
    await use(new Trial({ stage, steps, rules: { addresses: parseCidr(local.ranges.block), ignore } }, options));
  } finally {
    await proxy?.close();
    rmSync(scratch, { recursive: true, force: true });
    if (!options.cluster) await cluster.stop();
  }
}

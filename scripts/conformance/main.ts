// Runs Kubernetes' own tests against a new cluster. See docs/conformance.md.
import { setMaxListeners } from 'node:events';
import { accessSync, constants, mkdirSync, mkdtempSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf } from '@coracle/api';
import { installationRoot } from '@coracle/cluster';
import { coracleTool } from '../../test/support/commands.ts';
import { installUpstreamPrograms, upstreamProgram } from '../../test/support/upstream.ts';
import { renderReport } from './report.ts';
import { type Result, Suite } from './suite.ts';

const USAGE = 'npm run conformance -- --e2e PATH [--images DIR] [--focus REGEX]';
const NODES = 2;
const PROCESSES = 8;
/** Starting the suite takes a second, and a long batch would leave the other processes idle at the end. */
const TESTS_PER_BATCH = 4;

/** npm runs a script in the checkout, but paths among the arguments are meant from where it was called. */
const fromCaller = (path: string) => resolve(process.env.INIT_CWD ?? '.', path);

function readOptions() {
  const text = { type: 'string' } as const;
  const {
    e2e,
    images,
    focus = '\\[Conformance\\]',
  } = parseArgs({ options: { e2e: text, images: text, focus: text } }).values;
  if (!e2e) throw new Error(`Name the suite's program: ${USAGE}`);
  accessSync(fromCaller(e2e), constants.X_OK);
  const archives = images === undefined ? [] : archivesIn(fromCaller(images));
  return { program: fromCaller(e2e), archives, focus };
}

function archivesIn(folder: string): string[] {
  const names = readdirSync(folder).filter((name) => /\.(tar|tar\.gz|tgz)$/.test(name));
  if (names.length === 0) throw new Error(`${folder} holds no image archive (.tar or .tar.gz)`);
  return names.map((name) => join(folder, name));
}

/** Dealt out like cards, since tests that are neighbours take about as long as each other. The slow ones go first. */
function batchesOf(names: readonly string[]): string[][] {
  const slowFirst = names.toSorted((a, b) => Number(b.includes('[Slow]')) - Number(a.includes('[Slow]')));
  const count = Math.max(Math.ceil(names.length / TESTS_PER_BATCH), Math.min(names.length, PROCESSES));
  return Array.from({ length: count }, (_, batch) => slowFirst.filter((_, index) => index % count === batch));
}

async function main(): Promise<void> {
  const { program, archives, focus } = readOptions();
  installUpstreamPrograms();
  const kubectl = upstreamProgram('kubectl');
  if (!kubectl) throw new Error('The suite needs kubectl. Put that or micromamba on PATH.');
  const logs = join(installationRoot(), '.cache/conformance', new Date().toISOString().replaceAll(':', '-'));
  mkdirSync(logs, { recursive: true });
  // An interrupt ends the suite, and the clusters are still removed.
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop.abort(new Error('Interrupted')));
  const suite = new Suite(program, logs, stop.signal);
  const names = await suite.list(focus);
  if (names.length === 0) throw new Error(`No test matches ${focus}`);

  const results: Result[] = [];

  async function runOnNewCluster(tests: readonly string[], processes: number): Promise<void> {
    if (tests.length === 0) return;
    const dir = mkdtempSync(join(tmpdir(), 'coracle-conformance-'));
    const coracle = coracleTool(dir);
    const flags = [
      `--kubeconfig=${join(dir, 'kubeconfig')}`,
      `--kubectl-path=${kubectl}`,
      `--num-nodes=${NODES}`,
      '--max-nodes-to-gather-from=0',
    ];
    const batches = batchesOf(tests);
    async function work(): Promise<void> {
      for (let batch = batches.shift(); batch && !stop.signal.aborted; batch = batches.shift()) {
        const batchResults = await suite.run(batch, flags);
        results.push(...batchResults);
        for (const { name, failure } of batchResults) if (failure) console.error(`Failed: ${name}`);
        console.error(`${results.length} of ${names.length} tests have run`);
      }
    }
    try {
      await coracle(`up --nodes ${NODES}`);
      for (const archive of archives) await coracle(['image', 'load', archive]);
      await Promise.all(Array.from({ length: processes }, work));
    } finally {
      await coracle('down --now --purge');
    }
  }

  // These need a cluster to themselves.
  const isSerial = (name: string) => /\[(Serial|Disruptive)\]/.test(name);
  const clusters = [
    runOnNewCluster(names.filter(isSerial), 1),
    runOnNewCluster(
      names.filter((name) => !isSerial(name)),
      PROCESSES,
    ),
  ];
  await Promise.allSettled(clusters.map((each) => each.catch((error) => stop.abort(error))));
  stop.signal.throwIfAborted();
  console.log(renderReport(results));
  if (results.some(({ failure }) => failure !== undefined)) process.exitCode = 1;
}

await main().catch((error) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});

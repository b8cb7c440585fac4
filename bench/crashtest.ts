// The whole crash test of the example operator. A false alarm ends the benchmark, so `--runs 20` also checks for those.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type CrashTestReport, formatCrashTest } from '@coracle/cluster/crashtest';
import { build } from 'esbuild';
import { coracleTool } from '../test/support/commands.ts';
import type { Figures } from './report.ts';

const EXAMPLE = 'examples/operator';

async function measure(operator: string[]): Promise<Figures> {
  const scenario = ['--crds', `${EXAMPLE}/crd.yaml`, '--apply', `${EXAMPLE}/website.yaml`, '--delete'];
  const began = performance.now();
  const { stdout } = await coracleTool().attempt(['crashtest', ...scenario, '--json', '--', ...operator]);
  const seconds = (performance.now() - began) / 1000;
  const report: CrashTestReport = JSON.parse(stdout);
  if (report.verdict !== 'passed') throw new Error(`the example operator did not pass:\n${formatCrashTest(report)}`);
  console.error(
    [report.summary, ...report.runs.flatMap(({ fault, note }) => (note ? `${fault}: ${note}` : []))].join('\n'),
  );
  return {
    'The whole crash test of the example operator (s)': seconds,
    'Faults tried': report.runs.filter(({ outcome }) => outcome === 'passed').length,
  };
}

/** The operator is compiled once, as one in Go would be. */
export async function measureCrashTest(): Promise<Figures> {
  const folder = mkdtempSync(join(tmpdir(), 'coracle-bench-'));
  const outfile = join(folder, 'operator.mjs');
  try {
    await build({ entryPoints: [`${EXAMPLE}/main.ts`], bundle: true, platform: 'node', format: 'esm', outfile });
    return await measure([process.execPath, outfile]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The operator is compiled at each of its starts. */
export const measureCrashTestWithTsx = (): Promise<Figures> =>
  measure([process.execPath, '--import=tsx', `${EXAMPLE}/main.ts`]);

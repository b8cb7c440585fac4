import { writeFileSync } from 'node:fs';
import { messageOf, stringifyJson } from '@coracle/api';
import {
  type CrashTestProgress,
  type CrashTestReport,
  crashTest,
  DEFAULTS,
  formatCrashTest,
  toJUnit,
} from '@coracle/cluster/crashtest';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { duration, examples, notEmpty, repeated, wholeNumber } from '../options.ts';
import { withProgress } from '../progress.ts';
import { interruption, paint, printable } from '../terminal.ts';

interface CrashtestOptions {
  crds?: string[];
  apply: string[];
  delete?: boolean;
  replay?: string;
  ignore?: string[];
  budget: number;
  quiet: number;
  patience: number;
  simulatedNodes: number;
  json?: boolean;
  junit?: string;
}

const EXIT_CODES = { passed: 0, failed: 1, 'no answer': 2 };
const BAR_WIDTH = 20;

function timeOption(flag: string, description: string, milliseconds: number): Option {
  function positive(text: string): number {
    if (duration(text) <= 0) throw new InvalidArgumentError('It must be more than zero.');
    return duration(text);
  }
  const shown = milliseconds < 60_000 ? `${milliseconds / 1000}s` : `${milliseconds / 60_000}m`;
  return new Option(`${flag} <duration>`, description).argParser(positive).default(milliseconds, shown);
}

export function addCrashtestCommand(program: Command): void {
  program
    .command('crashtest')
    .description("find an operator's bugs that only a crash, a lost answer or a stale cache would show")
    .usage('--crds PATH --apply FILE [--apply FILE…] [options] -- COMMAND…')
    .argument('<command...>', 'the operator, which must use the kubeconfig that $KUBECONFIG names')
    .option('--crds <path>', 'a file or folder of CustomResourceDefinitions; may be repeated', repeated(notEmpty))
    .requiredOption('--apply <file>', 'one step of the scenario; may be repeated', repeated(notEmpty))
    .option('--delete', 'end by deleting what was applied')
    .option('--replay <fault>', 'try only this fault, as a report names it')
    .option('--ignore <[kind:]path>', 'a field that may differ; may be repeated', repeated(notEmpty))
    .addOption(timeOption('--budget', 'stop after this long', DEFAULTS.budgetMs))
    .addOption(timeOption('--quiet', 'the silence that ends a step of an undisturbed run', DEFAULTS.quietMs))
    .addOption(timeOption('--patience', 'the silence after which a wrong state is final', DEFAULTS.patienceMs))
    .option('--simulated-nodes <count>', 'how many nodes the cluster has', wholeNumber, DEFAULTS.simulatedNodes)
    .option('--json', 'print the report as JSON')
    .option('--junit <file>', 'also write it as JUnit XML', notEmpty)
    .addHelpText(
      'after',
      `\nThe exit code is 0 if the operator passes, 1 if it fails, and 2 if there is no answer.\n${examples(
        'coracle crashtest --crds config/crd/bases --apply small.yaml --apply large.yaml --delete -- bin/manager',
        'coracle crashtest --crds crd.yaml --apply site.yaml -- kopf run --standalone -A operator.py',
      )}`,
    )
    // Exit code 1 would blame the operator for a mistake in the command line.
    .exitOverride(({ exitCode }) => process.exit(exitCode && EXIT_CODES['no answer']))
    .action(async (command: string[], options: CrashtestOptions) => {
      const report = await test(command, options).catch(noAnswer);
      console.log(options.json ? stringifyJson(report, 2) : formatted(report));
      process.exitCode = EXIT_CODES[report.verdict];
    });
}

async function test(command: string[], options: CrashtestOptions): Promise<CrashTestReport> {
  const { budget: budgetMs, quiet: quietMs, patience: patienceMs, junit } = options;
  // A path that cannot be written is better found now, and an earlier test's file must not pass for this one's.
  if (junit) writeFileSync(junit, '');
  const signal = interruption();
  const report = await withProgress((show) => {
    const onProgress = (progress: CrashTestProgress) => show(progressBar(progress));
    return crashTest({ ...options, command, budgetMs, quietMs, patienceMs, signal, onProgress });
  });
  if (junit) writeFileSync(junit, toJUnit(report));
  return report;
}

function progressBar({ done, total, failed, doing }: CrashTestProgress): string {
  const bar = '#'.repeat(total && Math.round((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, '.');
  return [`[${bar}]`, total && `${done}/${total}`, failed && `(${failed} failed)`, doing].filter(Boolean).join(' ');
}

function noAnswer(error: unknown): CrashTestReport {
  const summary = (error instanceof TypeError && error.stack) || messageOf(error);
  return { verdict: 'no answer', summary, runs: [], seconds: 0 };
}

function formatted(report: CrashTestReport): string {
  const color = ({ passed: 'green', failed: 'red', 'no answer': 'yellow' } as const)[report.verdict];
  const text = printable(formatCrashTest(report)).replace(/^FAILED.*/gm, (line) => paint('red', line));
  return `${text}\n${paint(color, `${report.verdict} after ${report.seconds.toFixed(1)} s`)}`;
}

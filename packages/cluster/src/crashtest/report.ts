import { stringifyJson } from '@coracle/api';
import type { TraceEntry } from './run/trace.ts';
import type { Difference } from './state/compare.ts';

export interface CrashTestReport {
  /** The command's exit codes are 0, 1 and 2, in this order. */
  verdict: 'passed' | 'failed' | 'no answer';
  /** The counts, and why the test ended early if it did. */
  summary: string;
  runs: CrashTestRun[];
  seconds: number;
}

export interface CrashTestRun {
  /** What `replay` takes. It is `none` for an undisturbed run that failed. */
  fault: string;
  description: string;
  /** A fault is `not fired` if what it was to strike did not happen, in three tries. */
  outcome: 'passed' | 'failed' | 'not fired' | 'not run';
  seconds: number;
  note?: string;
  failure?: CrashTestFailure;
}

export interface CrashTestFailure {
  type: 'differs' | 'hangs' | 'restless' | 'exits';
  /** As `step 1: apply site.yaml`. */
  step: string;
  reason: string;
  differences: Difference[];
  trace: TraceEntry[];
  /** The operator's last lines. */
  output: string[];
  /** A command that repeats just this run. */
  replay: string;
}

const MAX_VALUE_LENGTH = 120;
const MAX_LISTED = 12;

const indent = (lines: readonly string[]) => lines.map((line) => `  ${line}`);

function shortened<T>(items: readonly T[], format: (item: T) => string[]): string[] {
  const more = items.length - MAX_LISTED;
  return [...items.slice(0, MAX_LISTED).flatMap(format), ...(more > 0 ? [`… and ${more} more`] : [])];
}

function formatValue(value: unknown): string {
  const text = value === undefined ? 'nothing' : stringifyJson(value);
  return text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH)}…` : text;
}

function formatDifference({ type, object, fields }: Difference): string[] {
  const details = shortened(fields, ({ path, expected, found }) => [
    type === 'stuck'
      ? `${path}: ${formatValue(found)}`
      : `${path}: expected ${formatValue(expected)}, found ${formatValue(found)}`,
  ]);
  return [`${type.padEnd(9)} ${object}`, ...indent(details)];
}

function formatEntry({ ms, by, text }: TraceEntry): string {
  const mark = { test: '', fault: '✗ ', operator: '  ' }[by];
  return `${(ms / 1000).toFixed(2).padStart(6)} s  ${mark}${text}`;
}

export function formatFailure({ step, reason, differences, trace, output, replay }: CrashTestFailure): string {
  const section = (heading: string, lines: string[]) => (lines.length > 0 ? ['', heading, ...indent(lines)] : []);
  return [
    `After ${step}`,
    reason,
    ...indent(shortened(differences, formatDifference)),
    ...section('Trace:', trace.map(formatEntry)),
    ...section("The operator's last output:", output),
    ...section('Replay:', [replay]),
  ].join('\n');
}

/** A report as text: each failure in full, a line for each other run that needs a word, and the summary. */
export function formatCrashTest({ runs, summary }: CrashTestReport): string {
  const failures = runs.flatMap(({ description, failure }) =>
    failure ? [[`FAILED: ${description}`, ...indent(formatFailure(failure).split('\n'))].join('\n')] : [],
  );
  const notes = runs.flatMap(({ outcome, description, note }) => (note ? [`${outcome}: ${description}. ${note}`] : []));
  return [...failures, notes.join('\n'), summary].filter(Boolean).join('\n\n').replace(/ +$/gm, '');
}

export function countsOf(runs: readonly CrashTestRun[]): string {
  const counts = (['passed', 'failed', 'not fired', 'not run'] as const)
    .map((outcome) => ({ outcome, count: runs.filter((run) => run.outcome === outcome).length }))
    .filter(({ count }) => count > 0);
  const listed = counts.map(({ outcome, count }) => `${count} ${outcome}`).join(', ');
  return `${runs.length} ${runs.length === 1 ? 'run' : 'runs'}: ${listed}.`;
}

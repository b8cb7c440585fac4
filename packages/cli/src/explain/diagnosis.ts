import type { Diagnosis, Evidence, Finding, StepState } from '@coracle/journey';
import { type Color, paint, printable, table } from '../terminal.ts';

const MARKS: Record<StepState['state'], [string, Color]> = {
  passed: ['✓', 'green'],
  waiting: ['…', 'yellow'],
  stuck: ['✗', 'red'],
  unreached: ['·', 'dim'],
  skipped: ['-', 'dim'],
};

const MAX_FINDINGS = 5;

const indent = (text: string) => text.replace(/^(?=.)/gm, '  ');

/** A copy in which no text can drive the terminal. */
export function harmless<T>(value: T): T {
  return JSON.parse(JSON.stringify(value), (_key, item) => (typeof item === 'string' ? printable(item) : item));
}

export function formatStep({ step, state, detail = '' }: StepState): string {
  const [mark, color] = MARKS[state];
  const name = detail ? step.padEnd(16) : step;
  if (state === 'passed') return `${paint(color, mark)} ${name}${detail && paint('dim', detail)}`;
  return paint(color, `${mark} ${name}${detail}`);
}

/** The steps, then each cause with its evidence and what to try. */
export function formatDiagnosis(raw: Diagnosis): string {
  const { subject, healthy, stuck, step, steps, findings, notes, unseen } = harmless(raw);
  const verdict = healthy ? 'is healthy' : stuck ? `is stuck at ${step}` : `is on its way, at ${step}`;
  const more = findings.length - MAX_FINDINGS;
  const paragraphs = [
    paint('bold', `${subject} ${verdict}`),
    indent(steps.map(formatStep).join('\n')),
    ...findings.slice(0, MAX_FINDINGS).flatMap(formatFinding),
    more > 0 ? `And ${more} more, which --json shows.` : '',
    notes.join('\n'),
    unseen.map((what) => paint('dim', `Could not see ${what}`)).join('\n'),
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}

function formatFinding({ isStuck, reason, message, pods = [], evidence = [], commands = [] }: Finding): string[] {
  const names = pods.slice(0, 3).join(', ') + (pods.length > 3 ? `, and ${pods.length - 3} more` : '');
  const who = pods.length > 1 ? `  ${pods.length} pods: ${names}` : names && `  pod ${names}`;
  return [
    `${paint(isStuck ? 'red' : 'yellow', reason)}${who && paint('dim', who)}\n${indent(message)}`,
    ...evidence.map((each) => indent(formatEvidence(each))),
    commands.length > 0 ? indent(`Try:\n${indent(commands.map((command) => paint('cyan', command)).join('\n'))}`) : '',
  ];
}

function formatEvidence({ title, columns, rows }: Evidence): string {
  return `${title}:\n${indent(table(columns ? [columns, ...rows] : rows))}`;
}

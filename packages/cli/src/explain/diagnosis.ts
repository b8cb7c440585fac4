import type { Diagnosis, Evidence, Finding, Hop, Reach, RootCause, StepState, Survey } from '@coracle/journey';
import { type Color, paint, printable, table } from '../terminal.ts';

const MARKS: Record<StepState['state'] | Hop['state'], [string, Color]> = {
  passed: ['✓', 'green'],
  waiting: ['…', 'yellow'],
  stuck: ['✗', 'red'],
  unreached: ['·', 'dim'],
  skipped: ['-', 'dim'],
  unchecked: ['?', 'yellow'],
};

const MAX_FINDINGS = 5;
const MAX_NAMES = 20;

const indent = (text: string) => text.replace(/^(?=.)/gm, '  ');

/** A copy in which no text can drive the terminal. */
export function harmless<T>(value: T): T {
  return JSON.parse(JSON.stringify(value), (_key, item) => (typeof item === 'string' ? printable(item) : item));
}

export function formatStep({
  step,
  state,
  detail = '',
}: {
  step: string;
  state: keyof typeof MARKS;
  detail?: string;
}): string {
  const [mark, color] = MARKS[state];
  const name = detail ? step.padEnd(16) : step;
  if (state === 'passed') return `${paint(color, mark)} ${name}${detail && paint('dim', detail)}`;
  return paint(color, `${mark} ${name}${detail}`);
}

/** The steps, then each cause with its evidence and what to try. */
export function formatDiagnosis(raw: Diagnosis): string {
  const { subject, healthy, stuck, unknown, step, steps, findings, notes, unseen } = harmless(raw);
  const unfinished = unknown
    ? `could not be judged past ${steps.findLast(({ state }) => state === 'passed')?.step}`
    : `is on its way, at ${step}`;
  const verdict = healthy ? 'is healthy' : stuck ? `is stuck at ${step}` : unfinished;
  const paragraphs = [
    paint('bold', `${subject} ${verdict}`),
    indent(steps.map(formatStep).join('\n')),
    ...formatFindings(findings),
    notes.join('\n'),
    formatUnseen(unseen),
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}

/** The hops of a connection, then what stops it. */
export function formatReach(raw: Reach): string {
  const { subject, healthy, stuck, unknown, message, hops, findings, notes } = harmless(raw);
  const verdict = healthy || unknown ? message : `${subject} is ${stuck ? 'blocked' : 'not open yet'}.`;
  const lines = hops.map(({ hop, state, detail }) =>
    formatStep({ step: hop, state, detail: state === 'unchecked' ? `not checked: ${detail}` : detail }),
  );
  const paragraphs = [paint('bold', verdict), indent(lines.join('\n')), ...formatFindings(findings), notes.join('\n')];
  return paragraphs.filter(Boolean).join('\n\n');
}

function formatFindings(findings: readonly Finding[]): string[] {
  const more = findings.length - MAX_FINDINGS;
  return [
    ...findings.slice(0, MAX_FINDINGS).flatMap(formatFinding),
    more > 0 ? `And ${more} more, which --json shows.` : '',
  ];
}

/** Each root cause with the objects that it stops, and then what is not known to be either stuck or healthy. */
export function formatSurvey(raw: Survey): string {
  const { namespace, causes, diagnoses, examined, unseen } = harmless(raw);
  const name = (each: { subject: string; namespace: string }) =>
    each.namespace && each.namespace !== namespace ? `${each.subject} -n ${each.namespace}` : each.subject;
  const others = (title: string, some: Diagnosis[]) => (some.length > 0 ? `${title}: ${listed(some.map(name))}` : '');
  const formatCause = ({ summary, namespace: where, finding, objects }: RootCause, index: number) => [
    `${paint('bold', `${index + 1}. ${summary}${where && !namespace ? `, in the namespace ${where}` : ''}`)}\n${indent(`Stuck at ${finding.step}: ${listed(objects.map(name))}`)}`,
    ...formatFinding(finding).map(indent),
  ];
  const where = namespace ? `the namespace ${namespace}` : 'the cluster';
  const stuck = new Set(diagnoses.filter((each) => each.stuck).map(name)).size;
  const headline =
    causes.length > 0
      ? `In ${where}, ${stuck === 1 ? '1 thing is' : `${stuck} things are`} stuck, for ${causes.length === 1 ? '1 reason' : `${causes.length} reasons`}`
      : `Nothing is stuck in ${where} (${examined} examined)`;
  const paragraphs = [
    paint('bold', headline),
    ...causes.flatMap(formatCause),
    others(
      'On their way',
      diagnoses.filter((each) => !each.stuck && !each.unknown),
    ),
    others(
      'Could not be judged',
      diagnoses.filter((each) => each.unknown),
    ),
    formatUnseen(unseen),
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}

const listed = (names: readonly string[]) =>
  names.slice(0, MAX_NAMES).join(', ') + (names.length > MAX_NAMES ? `, and ${names.length - MAX_NAMES} more` : '');

const formatUnseen = (unseen: readonly string[]) =>
  unseen.map((what) => paint('dim', `Could not see ${what}`)).join('\n');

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

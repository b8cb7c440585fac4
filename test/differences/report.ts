// Tells differences apart, and finds a short way to each.
import type { Finding } from './sequence.ts';
import { replay } from './sequence.ts';
import type { Pair, Server } from './server.ts';
import type { Step } from './steps.ts';

/** Equal for findings that differ only in which item, value or manager shows them. */
export function signatureOf({ subject, aspect, where, ours, theirs }: Finding): string {
  const isText = aspect !== 'answer' && aspect !== 'stored';
  const said = [ours, theirs].map((value) => (isText ? String(value).slice(0, 160) : typeof value));
  const place = where.replace(/managedFields\.\w+/, 'managedFields');
  return [subject.kind, aspect, place, ...said].join(' ').replace(/\b\d{1,2}\b|"[^"]*"/g, '_');
}

/** Leaves out each step, and each edit, without which the difference still shows. */
export async function shorten(servers: Pair<Server>, finding: Finding): Promise<Finding> {
  let shortest = finding;
  const attempt = async (steps: Step[]) => {
    const { findings } = await replay(servers, finding.subject, steps);
    shortest = findings.find((each) => signatureOf(each) === signatureOf(finding)) ?? shortest;
  };
  for (let index = finding.steps.length - 2; index >= 0; index--) await attempt(shortest.steps.toSpliced(index, 1));
  for (let index = 0; index < shortest.steps.length; index++) {
    for (const edit of shortest.steps[index]?.edits ?? []) {
      const without = (step: Step) => ({ ...step, edits: step.edits?.filter((each) => each !== edit) });
      await attempt(shortest.steps.map(without));
    }
  }
  return shortest;
}

export function describeDifference({ aspect, where, ours, theirs }: Finding): string {
  const show = (value: unknown) => (typeof value === 'string' ? value : (JSON.stringify(value) ?? 'nothing'));
  return [`${aspect} ${where}`, `  Coracle:  ${show(ours)}`, `  upstream: ${show(theirs)}`].join('\n');
}

export function describeFinding(finding: Finding, seed: number): string {
  const sequence = `${finding.subject.title}@${seed}`;
  return [
    `${sequence}: ${describeDifference(finding)}`,
    ...finding.steps.map((step) => `  ${JSON.stringify(step)}`),
    `  npm run differences -- --replay ${sequence}`,
  ].join('\n');
}

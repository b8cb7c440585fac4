import type { Result } from './suite.ts';

const MAX_REASON_LENGTH = 600;

const groupOf = ({ name }: Result) => /\[(sig-[\w-]+)\]/.exec(name)?.[1] ?? 'other';

function counts(results: readonly Result[]): string {
  const failed = results.filter(({ failure }) => failure !== undefined).length;
  return `${results.length - failed} passed, ${failed} failed`;
}

/** The counts by group, each with its failures, and last the counts of all. */
export function renderReport(results: readonly Result[]): string {
  const groups = [...new Set(results.map(groupOf))].sort().flatMap((group) => {
    const own = results.filter((result) => groupOf(result) === group);
    const failures = own.flatMap(({ name, failure, log }) =>
      failure === undefined
        ? []
        : [`  ${name}`, `    ${failure.replace(/\s+/g, ' ').slice(0, MAX_REASON_LENGTH)}`, `    See ${log}`],
    );
    return [`${group}: ${counts(own)}`, ...failures];
  });
  return [...groups, '', counts(results)].join('\n');
}

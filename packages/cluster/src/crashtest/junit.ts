import { type CrashTestReport, type CrashTestRun, formatFailure } from './report.ts';

/** XML has no way to hold most control characters, which an operator's output may have. */
function escaped(text: string): string {
  return text
    .replace(/[^\P{Cc}\n\t]|[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[<>&"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

function testCase(name: string, seconds: number, content: string): string {
  return `    <testcase classname="crashtest" name="${escaped(name)}" time="${seconds}">${content}</testcase>`;
}

function contentOf({ outcome, failure, note }: CrashTestRun): string {
  if (!failure) return outcome === 'passed' ? '' : `<skipped message="${escaped(note ?? outcome)}"/>`;
  return `<failure type="${failure.type}" message="${escaped(failure.reason)}">${escaped(formatFailure(failure))}</failure>`;
}

/** One test case for each run. A test with no answer gets a case with an error, so that CI does not show it as green. */
export function toJUnit({ verdict, summary, runs, seconds }: CrashTestReport): string {
  const cases = runs.map((run) => testCase(run.description, run.seconds, contentOf(run)));
  const errors = verdict === 'no answer' ? [testCase('the test', 0, `<error message="${escaped(summary)}"/>`)] : [];
  const count = (...outcomes: string[]) => runs.filter(({ outcome }) => outcomes.includes(outcome)).length;
  const totals = [
    `tests="${cases.length + errors.length}"`,
    `failures="${count('failed')}"`,
    `errors="${errors.length}"`,
    `skipped="${count('not fired', 'not run')}"`,
    `time="${seconds}"`,
  ].join(' ');
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    `  <testsuite name="coracle crashtest" ${totals}>`,
    ...cases,
    ...errors,
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n');
}

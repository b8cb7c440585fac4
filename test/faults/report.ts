import { Pods } from '@coracle/api';
import { groupBy, type History, isA, isRegister, namespaces } from './history.ts';
import type { Result } from './run.ts';

const SHOWN_PER_CHECK = 5;

/** How much a run put before the checks. One that passes with zeros here has shown nothing. */
export function coverageOf({ commits, operations, watches, runs, faults, files, volumeReadings }: History) {
  const registers = commits.filter(isRegister);
  const midTransaction = registers.filter(({ revision }, index) => registers[index + 1]?.revision === revision);
  const midVersions = new Set(midTransaction.map(({ version }) => version));
  const events = watches.flatMap((watch) => watch.events);
  const contested = commits.filter(({ path, object }) => object && path.startsWith(`${namespaces.contests}/`));
  const stored = (wanted: string) => contested.filter(({ collection }) => collection === wanted).length;
  return {
    faults: faults.length,
    commits: commits.length,
    'answered operations': operations.filter(({ outcome }) => !['failed', 'unknown'].includes(outcome.is)).length,
    'of unknown outcome': operations.filter(({ outcome }) => outcome.is === 'unknown').length,
    'watch events': events.length,
    bookmarks: events.filter(({ type }) => type === 'BOOKMARK').length,
    'resumes inside a transaction': watches.filter(({ from, events }) => events[0] && midVersions.has(from)).length,
    'expired watches': watches.filter(({ expired }) => expired).length,
    'contested Services': stored('services'),
    'contested Secrets': stored('secrets'),
    'contested bindings': contested.filter(({ object }) => isA(Pods, object) && object.spec.nodeName).length,
    'pod runs': runs.length,
    'files in volumes': files.length,
    'readings of volumes': volumeReadings.length,
  };
}

/** Only luck decides whether these come about. */
const byChance = ['of unknown outcome', 'resumes inside a transaction', 'expired watches'];

/** What a run of every fault must have put before the checks, and did not. */
export function gapsIn(history: History): string[] {
  const gaps = Object.entries(coverageOf(history)).filter(([what, count]) => count === 0 && !byChance.includes(what));
  return gaps.map(([what]) => `coverage: there were no ${what}`);
}

/** For each loss of one etcd member or API server, the longest wait for an acknowledged write that began in it. */
function outages({ faults, served }: History): string[] {
  const waits = served.slice(1).map((to, index) => ({ from: served[index] ?? to, to }));
  return faults
    .filter(({ name }) => /^(kill|pause|partition)-(etcd|apiserver)$/.test(name))
    .map(({ name, began, ended }) => {
      const during = waits.filter(({ from, to }) => to > began && from < ended);
      const longest = Math.max(0, ...during.map(({ from, to }) => to - Math.max(from, began)));
      return `${name} ${(longest / 1000).toFixed(1)} s`;
    });
}

export function describeResult(seed: number, { history, violations, evidence }: Result): string {
  const counts = Object.entries(coverageOf(history)).map(([what, count]) => `${count} ${what}`);
  const byCheck = groupBy(violations, (violation) => violation.split(':')[0]);
  const lines = [
    counts.join(', '),
    `longest wait for a write: ${outages(history).sort().join(', ') || 'not measured'}`,
    ...[...byCheck.values()].flatMap((ofCheck) => ofCheck.slice(0, SHOWN_PER_CHECK)),
    ...(evidence ? [`history and logs: ${evidence}`] : []),
  ];
  const verdict = violations.length > 0 ? `FAILED with ${violations.length} violations` : 'passed';
  return [`seed ${seed} ${verdict}`, ...lines].join('\n  ');
}

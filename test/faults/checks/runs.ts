import { Pods } from '@coracle/api';
import { groupBy, type History, isA, type Run, State } from '../history.ts';

/** The pairs of runs that have the same key and were alive at the same moment. */
export function simultaneous(runs: readonly Run[], keyOf: (run: Run) => string): [Run, Run][] {
  const overlap = (one: Run, other: Run) => one.firstSeen < other.lastSeen && other.firstSeen < one.lastSeen;
  return [...groupBy(runs, keyOf).values()].flatMap((group) =>
    group.flatMap((one, index) =>
      group.slice(index + 1).flatMap((other): [Run, Run][] => (overlap(one, other) ? [[one, other]] : [])),
    ),
  );
}

/** No pod that runs is ever deleted by force here, so its object goes only after its agent has stopped it. */
export function checkNoRevival({ commits, runs }: History): string[] {
  const state = new State();
  const paths = new Map<string, string>();
  const deletions = new Map<string, number>();
  for (const commit of commits) {
    const previous = state.apply(commit);
    if (isA(Pods, commit.object)) paths.set(commit.object.metadata.uid, commit.path);
    else if (isA(Pods, previous)) deletions.set(previous.metadata.uid, commit.seenAt);
  }
  const pathOf = ({ podUid }: Run) => paths.get(podUid) ?? podUid;
  const revived = runs.filter(({ podUid, lastSeen }) => lastSeen > (deletions.get(podUid) ?? Infinity));
  return [
    ...simultaneous(runs, pathOf).map(([one, other]) => `${pathOf(one)} ran on ${one.node} and ${other.node} at once`),
    ...revived.map((run) => `${pathOf(run)} (${run.podUid}) ran on ${run.node} after it was deleted`),
  ];
}

import type { Cluster } from '../cluster/cluster.ts';
import type { Host } from '../cluster/host.ts';
import { filters } from '../plugins/index.ts';
import type { Candidate, Filter, NodeTest, Objection } from '../plugins/plugin.ts';

export interface Refusal {
  readonly filter: Filter;
  readonly objections: readonly Objection[];
}

/** Gives the first filter that refuses a node. It is good only until the cluster changes. */
export type Judge = (host: Host) => Refusal | undefined;

/** A refusal here holds for every node. */
export function prepareFilters(candidate: Candidate, cluster: Cluster): Judge | Refusal {
  const tests: { filter: Filter; test: NodeTest }[] = [];
  for (const filter of filters) {
    const prepared = filter.prepare(candidate, cluster);
    if (typeof prepared === 'function') tests.push({ filter, test: prepared });
    else if (prepared) return { filter, objections: [prepared] };
  }
  return (host) => {
    cluster.stopwatch.tick();
    for (const { filter, test } of tests) {
      const objections = test(host);
      if (objections) return { filter, objections };
    }
    return undefined;
  };
}

export function fits(candidate: Candidate, host: Host, cluster: Cluster): boolean {
  const judge = prepareFilters(candidate, cluster);
  return typeof judge === 'function' && judge(host) === undefined;
}

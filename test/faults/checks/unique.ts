import { Pods, ResourceQuotas, Secrets, type Service, Services } from '@coracle/api';
import { type Commit, groupBy, type History, isA, State } from '../history.ts';
import { simultaneous } from './runs.ts';

/** Looks at the state after every revision, since what is wrong for a moment is wrong. */
export function checkUnique({ commits, runs }: History): string[] {
  const pods = simultaneous(runs, ({ address }) => address)
    .filter(([one, other]) => one.podUid !== other.podUid)
    .map(([one, other]) => `pods ${one.podUid} and ${other.podUid} both ran at ${one.address}`);
  return [...new Set([...overGiven(commits), ...rebound(commits), ...pods])];
}

function* overGiven(commits: readonly Commit[]): Iterable<string> {
  const state = new State();
  const counted = commits.filter(({ collection }) => ['services', 'secrets', 'resourcequotas'].includes(collection));
  for (const transaction of groupBy(counted, ({ revision }) => revision).values()) {
    for (const commit of transaction) state.apply(commit);
    yield* sharedClaims(state.all(Services));
    for (const { metadata, spec } of state.all(ResourceQuotas)) {
      const [used, hard] = [state.all(Secrets, metadata.namespace).length, Number(spec.hard?.secrets)];
      if (used > hard) yield `${metadata.namespace} held ${used} Secrets under a quota of ${hard}`;
    }
  }
}

function* sharedClaims(services: readonly Service[]): Iterable<string> {
  const holders = new Map<string, string>();
  for (const { metadata, spec } of services) {
    const ports = new Set(spec.ports?.flatMap(({ nodePort }) => (nodePort ? `node port ${nodePort}` : [])));
    const addresses = spec.clusterIP && spec.clusterIP !== 'None' ? [`cluster IP ${spec.clusterIP}`] : [];
    for (const claim of [...addresses, ...ports]) {
      if (holders.has(claim)) yield `Services ${holders.get(claim)} and ${metadata.name} both held ${claim}`;
      holders.set(claim, metadata.name);
    }
  }
}

function* rebound(commits: readonly Commit[]): Iterable<string> {
  const nodes = new Map<string, string | undefined>();
  for (const { object, path } of commits) {
    if (!isA(Pods, object)) continue;
    const [before, after] = [nodes.get(object.metadata.uid), object.spec.nodeName];
    if (before && before !== after) yield `pod ${path} was bound to ${before}, and then to ${after}`;
    nodes.set(object.metadata.uid, after);
  }
}

import { type Commit, type History, isRegister, type SeenEvent, State, type Watch } from '../history.ts';

/** Each watch must give exactly what etcd committed after its starting version, for as far as it got. */
export function checkWatches({ commits, watches }: History): string[] {
  const events = eventsOf(commits.filter(isRegister));
  return watches.flatMap((watch) => {
    const fault = firstFault(watch, events);
    return fault ? `a watch of ${watch.server} from ${watch.from} ${fault}` : [];
  });
}

function eventsOf(commits: readonly Commit[]): SeenEvent[] {
  const state = new State();
  return commits.map((commit) => {
    const previous = state.apply(commit);
    const type = commit.object ? (previous ? 'MODIFIED' : 'ADDED') : 'DELETED';
    return { type, version: commit.version, path: commit.path };
  });
}

const describe = (event?: SeenEvent) => (event ? `${event.type} ${event.path} at ${event.version}` : 'nothing');

function firstFault({ from, events }: Watch, committed: readonly SeenEvent[]): string | undefined {
  let next = committed.findLastIndex(({ version }) => version <= from) + 1;
  let reached = from;
  for (const event of events) {
    const due = committed[next];
    if (event.type === 'BOOKMARK') {
      if (due && due.version <= event.version) return `got a bookmark at ${event.version} before ${describe(due)}`;
    } else if (describe(event) === describe(due)) next++;
    else return `got ${describe(event)} where ${describe(due)} was due`;
    if (event.version < reached) return `went back from ${reached} to ${event.version}`;
    reached = event.version;
  }
  return undefined;
}

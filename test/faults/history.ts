// What one run records. The checks are pure functions of it. Times are milliseconds on the recorder's one clock.
import type { KubeObject, Resource } from '@coracle/api';

/** A change of one object, read from etcd itself and so independent of the API servers under test. */
export interface Commit {
  revision: number;
  /** The resourceVersion that clients must see. */
  version: number;
  /** `pods`, `deployments.apps`. */
  collection: string;
  /** `NAMESPACE/NAME`. */
  path: string;
  /** Absent for a delete. */
  object?: KubeObject;
  writer: string;
  seenAt: number;
}

/** A register is a ConfigMap. Every write puts a value into it that no other write has. */
export type Request =
  | { verb: 'read' }
  | { verb: 'create'; value: string }
  | { verb: 'patch'; value: string }
  | { verb: 'update'; value: string; expected: number }
  | { verb: 'delete'; expected: number };

export type Outcome =
  | { is: 'done'; version?: number; value?: string }
  /** `failed` promises that nothing was stored, and `unknown` promises nothing. */
  | { is: 'absent' | 'exists' | 'conflict' | 'failed' | 'unknown' };

export interface Operation {
  path: string;
  request: Request;
  outcome: Outcome;
  began: number;
  ended: number;
}

export interface SeenEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  version: number;
  /** Empty for a bookmark. */
  path: string;
}

/** One watch request for the registers. */
export interface Watch {
  server: string;
  from: number;
  events: SeenEvent[];
  expired: boolean;
}

/** One life of a pod's process, as the kernel showed it. It surely ran from `firstSeen` to `lastSeen`. */
export interface Run {
  podUid: string;
  node: string;
  address: string;
  firstSeen: number;
  lastSeen: number;
}

/** A file that a pod reported it had written into its volume. It holds its own name. */
export interface WrittenFile {
  node: string;
  name: string;
  writtenBy: number;
}

export interface VolumeReading {
  node: string;
  at: number;
  /** `after kill-etcd` */
  when: string;
  /** Each file's text, by its name. */
  files: Record<string, string>;
}

export interface InjectedFault {
  name: string;
  target: string;
  began: number;
  ended: number;
}

/** How things stood once the cluster had settled, or had been given up on. */
export interface Ending {
  at: number;
  /** From then on, nothing but leases may have been written. */
  quietSince: number;
  unreadyProcesses: string[];
  runningPodUids: string[];
}

export interface History {
  commits: Commit[];
  operations: Operation[];
  watches: Watch[];
  runs: Run[];
  files: WrittenFile[];
  volumeReadings: VolumeReading[];
  faults: InjectedFault[];
  /** When a client that fails over had a write acknowledged. */
  served: number[];
  ending: Ending;
}

export const namespaces = {
  registers: 'registers',
  contests: 'contests',
  rollouts: 'rollouts',
  ballast: 'ballast',
};

export function emptyHistory(): History {
  const ending = { at: 0, quietSince: 0, unreadyProcesses: [], runningPodUids: [] };
  return {
    commits: [],
    operations: [],
    watches: [],
    runs: [],
    files: [],
    volumeReadings: [],
    faults: [],
    served: [],
    ending,
  };
}

export const now = (): number => performance.now();

export const isRegister = ({ collection, path }: Commit): boolean =>
  collection === 'configmaps' && path.startsWith(`${namespaces.registers}/`);

export function isA<T extends KubeObject>(resource: Resource<T>, object: KubeObject | undefined): object is T {
  return object?.kind === resource.kind && object.apiVersion === resource.apiVersion;
}

/** The objects that the commits so far leave. */
export class State {
  readonly #objects = new Map<string, KubeObject>();

  constructor(commits: readonly Commit[] = []) {
    for (const commit of commits) this.apply(commit);
  }

  /** Returns what the commit replaced. */
  apply({ collection, path, object }: Commit): KubeObject | undefined {
    const key = `${collection}/${path}`;
    const previous = this.#objects.get(key);
    if (object) this.#objects.set(key, object);
    else this.#objects.delete(key);
    return previous;
  }

  get objects(): KubeObject[] {
    return [...this.#objects.values()];
  }

  all<T extends KubeObject>(resource: Resource<T>, namespace?: string): T[] {
    const ofKind = this.objects.filter((object) => isA(resource, object));
    return namespace ? ofKind.filter(({ metadata }) => metadata.namespace === namespace) : ofKind;
  }
}

export function groupBy<T, K>(items: readonly T[], keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return groups;
}

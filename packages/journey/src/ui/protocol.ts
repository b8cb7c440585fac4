// What the page asks for, and what its server sends. A browser opens only six connections to one host, so each tab has
// a single stream of server-sent events, which it opens anew when it wants something else.
import type { Diagnosis, Step, StepState } from '../diagnosis.ts';

/** The stream's query. What is left out is not sent. */
export interface Interest {
  namespace?: string;
  /** The `version` of the rows that the page holds already. */
  since?: string;
  view?: string;
  search?: string;
  /** `deployment/web`, which is in the namespace `in`. */
  subject?: string;
  in?: string;
  tab?: string;
  change?: string;
  /** `POD/CONTAINER`. */
  log?: string;
  previous?: string;
}

/** The events, by name. Each replaces the last of its name, except for `rows` and `log`. */
export interface Events {
  status: Status;
  rows: RowChanges;
  map: Answer<NamespaceMap>;
  nodes: Answer<NodeList>;
  detail: Answer<Detail>;
  history: Answer<History>;
  waterfall: Answer<Waterfall>;
  log: LogUpdate;
  /** Lets the page tell a quiet server from one that hangs. */
  pulse: true;
}

export const PULSE_MS = 2000;

export type Answer<T> = T | { failure: string };

export interface Status {
  server: string;
  /** Why all that is shown may be out of date. */
  outage?: { message: string; since: number };
  /** The namespace that the rows come from. Empty for all. */
  scope: string;
  /** `-n` was given, so no other namespace is served. */
  isFixed: boolean;
  maySeeAll: boolean;
  namespaces: string[];
  /** Why there can be no rows. */
  obstacle?: string;
  /** What the rows leave out, and why. */
  unseen: string[];
}

/** The most pressing first. Of what is `unknown` there is evidence neither of a fault nor of health. */
export const STATES = ['stuck', 'waiting', 'healthy', 'unknown'] as const;

export type State = (typeof STATES)[number];

export interface Reference {
  subject: string;
  namespace: string;
}

export const keyOf = ({ namespace, subject }: Reference): string => `${namespace} ${subject}`;

export interface Row extends Reference {
  state: State;
  step: Step | null;
  reason: string;
  message: string;
  /** The same for all that one fault holds up. */
  cause?: { summary: string; namespace: string };
  /** One for each of `STAGES`. */
  stages: StepState['state'][];
  /** `2/3`, for what keeps a number of pods running. */
  ready?: string;
  /** `app=web tier=front`. */
  labels: string;
}

/** The journey in short: the API server's five gates count as one. */
export const STAGES = ['accepted', 'controllers', 'scheduling', 'image', 'container', 'readiness', 'traffic'] as const;

export function stagesOf(steps: readonly StepState[]): StepState[] {
  const gates = steps.slice(0, steps.length - STAGES.length + 1);
  const decisive = gates.find(({ state }) => state !== 'passed') ?? gates.at(-1);
  return [...(decisive ? [decisive] : []), ...steps.slice(gates.length)];
}

export function stateOf({ healthy, stuck, unknown }: Diagnosis): State {
  if (healthy) return 'healthy';
  return stuck ? 'stuck' : unknown ? 'unknown' : 'waiting';
}

export interface RowChanges {
  version: string;
  /** `changed` is all there is. */
  isWhole: boolean;
  changed: Row[];
  removed: string[];
}

export interface PodSummary extends Reference {
  state: State;
  /** `Ready`, `CrashLoopBackOff`, … */
  word: string;
}

export interface Detail {
  diagnosis: Diagnosis;
  /** Those in trouble first. */
  pods: (PodSummary & { node?: string; restarts: number; containers: string[] })[];
  podCount: number;
}

export interface History {
  /** The latest first. */
  changes: {
    id: string;
    time: number;
    writer: string;
    summary: string;
    isStatus: boolean;
    cause?: string;
    fields: { path: string; action: string; from?: string; to?: string }[];
    moreFields: number;
  }[];
  fights: string[];
  caveats: string[];
}

export interface Waterfall {
  objects: {
    label: string;
    depth: number;
    /** In milliseconds since the request arrived. */
    moments: { from: number; at: number; summary: string; writer: string; details: string[] }[];
  }[];
  caveats: string[];
}

/** The page keeps this many lines of a log. */
export const MAX_LOG_LINES = 1000;

export interface LogLine {
  time: string;
  text: string;
  /** How many characters are left off its end. */
  cut?: number;
}

export interface LogUpdate {
  /** It replaces all earlier lines. */
  isWhole: boolean;
  lines: LogLine[];
  /** Why no more lines are coming for now. */
  note?: string;
}

export const MAP_COLUMNS = ['Ingress', 'Service', 'Workload', 'Pods', 'Mounts'] as const;

export interface MapBox {
  id: string;
  column: (typeof MAP_COLUMNS)[number];
  title: string;
  caption: string;
  /** `missing` is named by something else, but does not exist. */
  state: State | 'missing' | 'unchecked';
  subject?: string;
  pods?: PodSummary[];
}

export interface MapLink {
  from: string;
  to: string;
  /** What is broken about it. */
  fault?: string;
}

/** One application: the workloads that share Services, with all that is before and behind them. */
export interface Lane {
  id: string;
  boxes: MapBox[];
  links: MapLink[];
  moreBoxes: number;
}

export interface NamespaceMap {
  namespace: string;
  /** The broken ones first. */
  lanes: Lane[];
  laneCount: number;
}

export interface NodeList {
  nodes: { name: string; state: State | 'unchecked'; traits: string[]; pods: PodSummary[]; podCount: number }[];
  nodeCount: number;
}

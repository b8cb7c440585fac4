// The API group `coracle.dev/v1`: what happened lately, kept in each API server's memory.

export const JOURNAL_GROUP = 'coracle.dev';
export const JOURNAL_API_VERSION = 'coracle.dev/v1';

/** One reason for which a scheduler plugin refuses a node, or the pod itself. */
export interface Verdict {
  plugin: string;
  /** In the words of the `0/3 nodes are available` message. */
  reason: string;
  figures?: Record<string, string>;
}

/** What the scheduler last decided about one pod. */
export interface Placement {
  namespace: string;
  name: string;
  uid: string;
  nodeCount: number;
  /** The chosen node first, then the runners-up. Empty if no node would do. */
  ranking: { node: string; total: number; scores: Record<string, number> }[];
  /** A sample of the refused nodes, in which every reason appears. */
  refused: { node: string; verdicts: Verdict[] }[];
  /** Why no node was looked at. */
  podVerdict?: Verdict;
}

/** The stages of the API server that can refuse a request. */
export type Gate = 'authentication' | 'authorization' | 'admission' | 'validation' | 'storage';

export interface RefusedRequest {
  /** Milliseconds since the epoch. */
  time: number;
  /** How often it was refused in this way. */
  count: number;
  gate: Gate;
  /** The admission plugin, or `webhook NAME`, `policy NAME` or `quota NAME`. */
  by?: string;
  user: string;
  /** The reader is the one who asked. */
  isOwn?: boolean;
  verb: string;
  group: string;
  resource: string;
  subresource: string;
  namespace: string;
  /** Empty if the request was refused before its body was read. */
  name: string;
  code: number;
  reason: string;
  message: string;
  causes: { field: string; message: string }[];
  /** It is a server-side apply, which needs the right to create as well if the object is new. */
  isApply?: boolean;
  /** The uids of the last objects whose changes it answered, by the client's word. */
  causeUids?: string[];
}

/** How a request went through the API server that took it. */
export interface PassedRequest {
  receivedAt: number;
  /** Milliseconds in each stage. */
  timings: Record<string, number>;
  mutations: { by: string; paths: string[] }[];
}

export interface TracedChange {
  /** The resourceVersion that it made. */
  id: string;
  /** The `id` of the change that led to this one. */
  parent?: string;
  /** The writer named no cause, so `parent` is the change before this one to the same object. */
  isInferred?: boolean;
  time: number;
  writer: string;
  kind: string;
  namespace: string;
  name: string;
  summary: string;
  request?: PassedRequest;
  placement?: Placement;
}

/** One change to an object, with what led to it and what followed, oldest first. */
export interface Trace {
  changes: TracedChange[];
  /** Changes left out because the reader may not see their objects. */
  hasHidden: boolean;
  isTruncated: boolean;
  /** If a component made the latest change, the `id` of the last one before it that somebody else asked for. */
  earlierRequest?: string;
}

export interface Writer {
  /** The authenticated user. */
  writer: string;
  /** The program, as it names itself in `managedFields`. Known only to the API server that took the request. */
  manager?: string;
}

export interface ChangedField {
  /** `spec.template.spec.containers[web].image`. */
  path: string;
  action: 'added' | 'changed' | 'removed';
  /** As JSON, with `…` where a long value is cut. */
  from?: string;
  to?: string;
}

export interface PastChange extends Writer {
  /** The resourceVersion that it made. A trace can start from it. */
  id: string;
  time: number;
  summary: string;
  /** It changed nothing but the status. */
  isStatus: boolean;
  /** The change that the writer says it acted on. */
  cause?: Pick<TracedChange, 'id' | 'kind' | 'namespace' | 'name' | 'summary'>;
  fields: ChangedField[];
  moreFields: number;
}

/** Two writers that keep undoing each other. */
export interface Fight {
  /** Empty if one creates the object and the other deletes it. */
  path: string;
  writers: Writer[];
  undone: number;
  lastTime: number;
}

/** The changes of one object, oldest first. */
export interface ObjectHistory {
  changes: PastChange[];
  fights: Fight[];
  /** False for a Secret, and for a reader who may not watch the object. */
  hasValues: boolean;
  isTruncated: boolean;
}

/** Whether the path of a changed field lies in the object's status. */
export const isStatusPath = (path: string): boolean => /^status($|\.)/.test(path);

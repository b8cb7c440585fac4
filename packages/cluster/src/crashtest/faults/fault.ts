// A fault is one thing that goes wrong in one run. Each is something that a real cluster does to an operator sooner or
// later, so a correct operator survives them all. The idea is that of Sieve (Sun et al., OSDI 2022).
import { ClusterError } from '../../system/cluster-error.ts';

/** A request of the operator's that changed something. */
export interface Write {
  /** 0 is the operator's start, 1 the first file, and so on. */
  step: number;
  verb: string;
  /** As `deployments.apps` or `websites.example.com/status`. */
  resource: string;
  /** `namespace/name`. */
  object: string;
}

/** Stands for an object whose name is new in every run. */
export const ANY_OBJECT = '*';

export const WRITE_FAULTS = ['crash', 'lost-answer', 'conflict', 'error'] as const;
export const WATCH_FAULTS = ['late-events', 'broken-watch'] as const;

/** Strikes the `nth` write of its description. Unlike a place among all writes, that holds when they change order. */
export interface WriteFault extends Write {
  type: (typeof WRITE_FAULTS)[number];
  nth: number;
}

/** Strikes the watches of one resource, in every step. */
export interface WatchFault {
  type: (typeof WATCH_FAULTS)[number];
  resource: string;
}

export type Fault = WriteFault | WatchFault;

export const isWriteFault = (fault: Fault): fault is WriteFault => 'nth' in fault;

export function fits(write: Write, { step, verb, resource, object }: Write): boolean {
  const isSameObject = object === ANY_OBJECT || object === write.object;
  return write.step === step && write.verb === verb && write.resource === resource && isSameObject;
}

/** What `--replay` takes. */
export function idOf(fault: Fault): string {
  if (!isWriteFault(fault)) return `${fault.type}:${fault.resource}`;
  return [fault.type, fault.step, fault.verb, fault.resource, fault.object, fault.nth].join(':');
}

export function parseFault(id: string): Fault {
  const [first, ...rest] = id.split(':');
  const watchType = WATCH_FAULTS.find((type) => type === first);
  if (watchType && rest.length === 1 && rest[0]) return { type: watchType, resource: rest[0] };

  const type = WRITE_FAULTS.find((each) => each === first);
  // The name of a role may itself hold colons.
  const [, step, verb, resource, object, nth] = /^(\d+):(\w+):([^:]+):(.+):([1-9]\d*)$/.exec(rest.join(':')) ?? [];
  if (type && verb && resource && object) return { type, step: Number(step), verb, resource, object, nth: Number(nth) };
  throw new ClusterError(
    `${JSON.stringify(id)} names no fault. Copy one from a report, such as crash:1:create:secrets:default/db:1.`,
  );
}

export function describeWrite({ verb, resource, object }: Omit<Write, 'step'>): string {
  return object === ANY_OBJECT ? `${verb} ${resource}` : `${verb} ${resource} ${object}`;
}

export function describeFault(fault: Fault): string {
  if (!isWriteFault(fault)) {
    return fault.type === 'late-events'
      ? `hold back the events of ${fault.resource}`
      : `break the watch of ${fault.resource}, and lose its events`;
  }
  const write = `${describeWrite(fault)} (${fault.nth > 1 ? `number ${fault.nth} ` : ''}in step ${fault.step})`;
  return {
    crash: `kill the operator right after ${write}`,
    'lost-answer': `drop the answer to ${write}`,
    conflict: `answer with a conflict to ${write}`,
    error: `answer with a 500 to ${write}`,
  }[fault.type];
}

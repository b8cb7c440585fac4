import type { PassedRequest, Placement, Trace, TracedChange } from '@coracle/api';
import type { Client } from '@coracle/client';
import { groupBy } from '../observe/facts.ts';
import { fetchTrace } from '../observe/journal.ts';
import { labelOf, resolveSubject, type Subject } from '../subject.ts';

/** One change, placed on the trace's clock in milliseconds. */
export interface Moment {
  /** When its cause was stored, or its request arrived. */
  from: number;
  at: number;
  summary: string;
  writer: string;
  /** The other object whose change led to it, unless the tree shows that. */
  after?: string;
  details: string[];
}

/** One object's changes, and the objects that they first set in motion. */
export interface Branch {
  label: string;
  moments: Moment[];
  branches: Branch[];
}

/** `change` is an `id` from the object's history. The default is the latest change that somebody asked for. */
export async function trace(client: Client, target: string, namespace: string, change?: string): Promise<Trace> {
  const subject = await resolveSubject(client, target, namespace);
  const found = await fetchTrace(client, subject, change);
  if (found.changes.length > 0) return found;
  if (change === undefined) throw await nothingRemembered(client, subject);
  const label = labelOf(subject.resource.kind, subject.name);
  throw new Error(`the API server remembers no change ${change} to ${label}; coracle history ${label} lists them`);
}

export async function nothingRemembered(client: Client, subject: Subject): Promise<Error> {
  const label = labelOf(subject.resource.kind, subject.name);
  if (!(await client.find(subject.resource, subject)))
    return new Error(`there is no ${label}; coracle why ${label} shows whether it was refused`);
  return new Error(
    `the API server remembers no change to ${label}: its history is short, and starts anew when it does`,
  );
}

export const startOf = (change: TracedChange, parent: TracedChange | undefined): number =>
  Math.min(change.time, parent?.time ?? change.request?.receivedAt ?? change.time);

/** `system:node:node-1` as `node-1`, and so on. */
export const shortWriter = (writer: string): string =>
  writer.replace(/^system:(kube-|node:|serviceaccount:(kube-system:)?)?/, '') || 'unknown';

/** Each object appears once. A tree of single changes would gain four levels with every pod of a rolling update. */
export function toTree({ changes }: Trace): Branch[] {
  const byId = new Map(changes.map((change) => [change.id, change]));
  const zero = changes[0] ? startOf(changes[0], undefined) : 0;
  const keyOf = ({ kind, namespace, name }: TracedChange) => `${kind}/${namespace}/${name}`;
  const branches = new Map<string, Branch>();
  const roots: Branch[] = [];

  for (const [key, own] of groupBy(changes, keyOf)) {
    const [first] = own;
    if (!first) continue;
    const moments = withoutRepeats(own.toSorted((a, b) => a.time - b.time)).map(({ change, count }): Moment => {
      const parent = byId.get(change.parent ?? '');
      const isElsewhere = parent && change !== first && keyOf(parent) !== key;
      return {
        from: startOf(change, parent) - zero,
        at: change.time - zero,
        summary: count > 1 ? `${change.summary} (${count} times)` : change.summary,
        writer: shortWriter(change.writer),
        after: isElsewhere ? labelOf(parent.kind, parent.name) : undefined,
        details: [...describeRequest(change.request, !parent), ...describeChoice(change.placement)],
      };
    });
    const branch = { label: labelOf(first.kind, first.name), moments, branches: [] };
    const cause = byId.get(first.parent ?? '');
    ((cause && branches.get(keyOf(cause))?.branches) ?? roots).push(branch);
    branches.set(key, branch);
  }
  return roots;
}

/** A controller's retries differ only in the name that it has drawn. Other repeats in a row are bookkeeping. */
function withoutRepeats(changes: readonly TracedChange[]): { change: TracedChange; count: number }[] {
  const retries = groupBy(changes, (change) =>
    change.summary.startsWith('FailedCreate: ') ? change.summary.replace(/"[^"]+"/, '') : change,
  );
  return [...retries.values()]
    .flatMap(([change, ...rest]) => (change ? { change, count: rest.length + 1 } : []))
    .filter(({ change }, index, all) => change.summary !== all[index - 1]?.change.summary);
}

function describeRequest(request: PassedRequest | undefined, withGates: boolean): string[] {
  if (!request) return [];
  const gates = Object.entries(request.timings).filter(([stage]) => stage !== 'response');
  return [
    ...(withGates ? [`gates in ms: ${gates.map(([stage, ms]) => `${stage} ${ms.toFixed(1)}`).join(', ')}`] : []),
    ...request.mutations.map(({ by, paths }) => `${by} changed ${paths.join(', ')}`),
  ];
}

function describeChoice(placement: Placement | undefined): string[] {
  return (placement?.ranking ?? []).map(({ node, total, scores }) => {
    const parts = Object.entries(scores).map(([plugin, score]) => `${plugin} ${score}`);
    return `${node} scored ${total}: ${parts.join(', ')}`;
  });
}

export function caveatsOf({ changes, hasHidden, isTruncated, earlierRequest }: Trace): string[] {
  const inferred = changes.filter(({ isInferred }) => isInferred).length;
  return [
    ...(earlierRequest
      ? [`The cluster made this change by itself. For the last that was asked of it, add --change ${earlierRequest}.`]
      : []),
    ...(isTruncated ? ['This is only a part: the rest is too old or too much for the history.'] : []),
    ...(hasHidden ? ['Changes to objects that you may not read are left out.'] : []),
    ...(inferred > 0
      ? [`For ${inferred} of ${changes.length} changes the writer named no cause in this trace, so it is inferred.`]
      : []),
  ];
}

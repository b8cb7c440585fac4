import type { Event, Pod, Trace, TracedChange } from '@coracle/api';
import type { Steps } from '@coracle/schema';
import { type Chain, isComponent, type Link } from './chain.ts';
import type { Recorded } from './history.ts';
import type { Placements } from './placements.ts';
import type { Reader } from './reader.ts';
import { decode, summarize } from './summary.ts';

/** The part of a chain that the reader may see. What follows a hidden change hangs from the nearest visible one. */
export function* toTrace(chain: Chain, reader: Reader, placements: Placements): Steps<Trace> {
  const { links, isTruncated, earlierRequest } = chain;
  const visible = new Set(
    links.filter(({ change }) => reader.mayRead(change.collection, change.namespace, change.name)),
  );
  const nearestVisible = (link: Link | undefined): Link | undefined =>
    !link || visible.has(link) ? link : nearestVisible(link.parent);

  const changes: TracedChange[] = [];
  for (const { change, parent, isInferred } of visible) {
    yield;
    const { writer } = change.origin;
    const isOpen = mayKnowWriter(reader, change);
    const boundPod = boundPodOf(change);
    changes.push({
      id: String(change.version),
      parent: nearestVisible(parent)?.change.version.toString(),
      isInferred,
      time: timeOf(change),
      writer: isOpen ? writer : UNNAMED_WRITER,
      ...subjectOf(change),
      summary: summarize(change),
      request: isOpen ? change.request : undefined,
      placement: boundPod && placements.get(boundPod.metadata.uid, reader),
    });
  }
  return {
    changes,
    hasHidden: visible.size < links.length,
    isTruncated,
    earlierRequest: earlierRequest?.version.toString(),
  };
}

export const UNNAMED_WRITER = 'another user';

export const mayKnowWriter = (reader: Reader, { origin: { writer }, namespace }: Recorded): boolean =>
  isComponent(writer) || reader.mayInspect(writer, namespace);

const MAX_EVENT_LAG_MS = 60_000;

/** Events are written in the background, but by convention their names end in the nanosecond of what they report. */
function timeOf({ collection, name, origin }: Recorded): number {
  if (collection !== 'events') return origin.time;
  const happened = Math.round(Number.parseInt(name.slice(name.lastIndexOf('.') + 1), 16) / 1e6);
  return happened <= origin.time && happened > origin.time - MAX_EVENT_LAG_MS ? happened : origin.time;
}

/** An Event is shown as something that happened to the object that it is about. */
export function subjectOf({
  collection,
  namespace,
  name,
  after,
}: Recorded): Pick<TracedChange, 'kind' | 'namespace' | 'name'> {
  const about = collection === 'events' ? decode<Event>(after)?.involvedObject : undefined;
  const kind = about?.kind ?? decode(after)?.kind ?? (collection === 'secrets' ? 'Secret' : collection);
  return { kind, namespace, name: about?.name ?? name };
}

function boundPodOf({ collection, before, after }: Recorded): Pod | undefined {
  if (collection !== 'pods' || !before || decode<Pod>(before)?.spec.nodeName) return undefined;
  const pod = decode<Pod>(after);
  return pod?.spec.nodeName ? pod : undefined;
}

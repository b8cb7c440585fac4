import { createHash } from 'node:crypto';
import type { Trace, TracedChange } from '@coracle/api';
import { groupBy } from '../observe/facts.ts';
import { labelOf } from '../subject.ts';
import { shortWriter, startOf } from './trace.ts';

const INTERNAL_SPAN = 1;

const nanoseconds = (milliseconds: number) => String(BigInt(Math.round(milliseconds)) * 1_000_000n);
const hash = (text: string, bytes: number) =>
  createHash('sha256')
    .update(text)
    .digest('hex')
    .slice(0, 2 * bytes);

function attributes(values: Record<string, string | undefined>) {
  return Object.entries(values).flatMap(([key, stringValue]) => (stringValue ? { key, value: { stringValue } } : []));
}

/** OTLP/JSON. A span runs from a cause to the write that answered it, and exporting twice gives the same ids. */
export function toOtlp({ changes }: Trace): object {
  const byId = new Map(changes.map((change) => [change.id, change]));
  const traceId = hash(`${changes[0]?.id} ${changes[0]?.time}`, 16);
  const spanId = (id: string) => hash(traceId + id, 8);

  const toSpan = (change: TracedChange) => ({
    traceId,
    spanId: spanId(change.id),
    parentSpanId: change.parent && spanId(change.parent),
    name: `${labelOf(change.kind, change.name)}: ${change.summary}`,
    kind: INTERNAL_SPAN,
    startTimeUnixNano: nanoseconds(startOf(change, byId.get(change.parent ?? ''))),
    endTimeUnixNano: nanoseconds(change.time),
    attributes: attributes({
      'k8s.namespace.name': change.namespace,
      'coracle.kind': change.kind,
      'coracle.name': change.name,
      'coracle.writer': change.writer,
      'coracle.link': change.isInferred ? 'inferred' : undefined,
      'coracle.request': change.request && JSON.stringify(change.request),
      'coracle.ranking': change.placement && JSON.stringify(change.placement.ranking),
    }),
  });

  const resourceSpans = [...groupBy(changes, (change) => shortWriter(change.writer))].map(([writer, own]) => ({
    resource: { attributes: attributes({ 'service.name': writer }) },
    scopeSpans: [{ scope: { name: 'coracle' }, spans: own.map(toSpan) }],
  }));
  return { resourceSpans };
}

// The answer to `coracle history`: the changes of one object, as far as the reader may see them.
import {
  type ChangedField,
  isStatusPath,
  type ObjectHistory,
  type PastChange,
  stringifyJson,
  type Writer,
} from '@coracle/api';
import type { Steps } from '@coracle/schema';
import { causeOf, changesOf, type Subject } from './chain.ts';
import type { Difference } from './fields.ts';
import { type Edit, findFights } from './fights.ts';
import type { Recorded } from './history.ts';
import type { Reader } from './reader.ts';
import { differencesOf, summarize } from './summary.ts';
import { mayKnowWriter, subjectOf, UNNAMED_WRITER } from './traces.ts';

/** Of changes to the status, and as many again of others, so that a chatty status pushes no request out. */
const MAX_CHANGES = 200;
const MAX_FIELDS = 50;
const MAX_FIGHTS = 10;
const MAX_PATH = 400;
const MAX_VALUE = 200;

const isReport = ({ fields }: Edit) => fields.length > 0 && fields.every(({ path }) => isStatusPath(path));

export function* historyOf(history: readonly Recorded[], subject: Subject, reader: Reader): Steps<ObjectHistory> {
  const own = changesOf(history, subject);
  const requests: Edit[] = [];
  const reports: Edit[] = [];
  for (const change of own.toReversed()) {
    yield;
    const edit = { change, fields: differencesOf(change) };
    const kept = isReport(edit) ? reports : requests;
    if (kept.length < MAX_CHANGES) kept.push(edit);
  }
  const edits = [...requests, ...reports].sort((a, b) => a.change.version - b.change.version);

  // Whoever may watch an object can ask for its earlier states anyway.
  const hasValues = subject.collection !== 'secrets' && reader.mayWatch(subject);
  const byVersion = new Map(history.map((change) => [change.version, change]));
  const changes: PastChange[] = [];
  for (const edit of edits) {
    yield;
    const { change, fields } = edit;
    changes.push({
      id: String(change.version),
      time: change.origin.time,
      ...writerOf(change, reader),
      summary: summarize(change),
      isStatus: isReport(edit),
      cause: visibleCause(change, byVersion.get(causeOf(change)), reader),
      fields: fields.slice(0, MAX_FIELDS).map((field) => toField(field, hasValues)),
      moreFields: Math.max(fields.length - MAX_FIELDS, 0),
    });
  }
  const fights = findFights(edits.map(({ change, fields }) => ({ change, fields: fields.slice(0, MAX_FIELDS) })))
    .slice(0, MAX_FIGHTS)
    .map(({ path, sides, undone }) => ({
      path: cut(path, MAX_PATH),
      writers: sides.map((side) => writerOf(side, reader)),
      undone,
      lastTime: sides[1].origin.time,
    }));
  return { changes, fights, hasValues, isTruncated: own[0]?.type !== 'ADDED' || edits.length < own.length };
}

function writerOf(change: Recorded, reader: Reader): Writer {
  return mayKnowWriter(reader, change)
    ? { writer: change.origin.writer, manager: change.manager }
    : { writer: UNNAMED_WRITER };
}

function visibleCause(change: Recorded, cause: Recorded | undefined, reader: Reader): PastChange['cause'] {
  if (!cause || cause.version >= change.version) return undefined;
  if (!reader.mayRead(cause.collection, cause.namespace, cause.name)) return undefined;
  return { id: String(cause.version), ...subjectOf(cause), summary: summarize(cause) };
}

function toField({ path, from, to }: Difference, hasValues: boolean): ChangedField {
  const action = from === undefined ? 'added' : to === undefined ? 'removed' : 'changed';
  const show = (value: unknown) => (hasValues && value !== undefined ? stringifyJson(value) : undefined);
  const [before, after] = [show(from), show(to)];
  const start = startOfExcerpt(before, after);
  const excerpt = (text: string | undefined) => text && `${start > 0 ? '…' : ''}${cut(text.slice(start), MAX_VALUE)}`;
  return { path: cut(path, MAX_PATH), action, from: excerpt(before), to: excerpt(after) };
}

const CONTEXT = 40;

/** Two versions of a long file often begin alike, so they are shown from just before where they part. */
function startOfExcerpt(a = '', b = ''): number {
  if (Math.max(a.length, b.length) <= MAX_VALUE) return 0;
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  return Math.max(same - CONTEXT, 0);
}

const cut = (text: string, length: number) => (text.length > length ? `${text.slice(0, length)}…` : text);

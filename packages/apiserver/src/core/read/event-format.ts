import { type Status, stringifyJson } from '@coracle/api';
import type { CachedEntry } from '../storage/cache/entry.ts';
import type { CachedChange } from '../storage/cache/history.ts';
import type { Presentation } from './presentation.ts';

/** How a watch's events become bytes. Each method gives one event, in pieces. */
export interface EventFormat {
  readonly contentType: string;
  change(type: CachedChange['type'], entry: CachedEntry): Buffer[];
  bookmark(metadata: object): Buffer[];
  error(status: Status): Buffer[];
}

const opening = (type: string) => Buffer.from(`{"type":"${type}","object":`);
const OPENINGS = {
  ADDED: opening('ADDED'),
  MODIFIED: opening('MODIFIED'),
  DELETED: opening('DELETED'),
  BOOKMARK: opening('BOOKMARK'),
  ERROR: opening('ERROR'),
};
const CLOSING = Buffer.from('}\n');

/** A line for each event. */
export function jsonEvents(presentation: Presentation): EventFormat {
  return {
    contentType: 'application/json',
    change: (type, entry) => [OPENINGS[type], ...presentation.one(entry), CLOSING],
    bookmark: (metadata) => [OPENINGS.BOOKMARK, presentation.bookmark(metadata), CLOSING],
    error: (status) => [OPENINGS.ERROR, Buffer.from(stringifyJson(status)), CLOSING],
  };
}

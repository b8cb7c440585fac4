import type { CachedEntry } from '../storage/cache/entry.ts';
import { LIST_END, type Presentation } from './presentation.ts';

/** How one list becomes bytes. */
export interface ListFormat {
  readonly contentType: string;
  readonly head: Buffer;
  item(entry: CachedEntry): Buffer[];
  readonly separator: Buffer;
  readonly end: Buffer;
}

const COMMA = Buffer.from(',');

export function jsonList({ listHead, item }: Presentation, metadata: object): ListFormat {
  return { contentType: 'application/json', head: listHead(metadata), item, separator: COMMA, end: LIST_END };
}

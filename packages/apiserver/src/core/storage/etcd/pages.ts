// Each page of a range begins where the one before it ended, so etcd would wait while a page is taken in, and this
// process while the next is made. Reading several ranges at once keeps both busy.
import type { IKeyValue, IRangeRequest, IRangeResponse } from 'etcd3/lib/rpc.js';

const PAGE_SIZE = 2000;
const RANGES_AT_ONCE = 3;
/** A range is cut about this many pages after its start. */
const PAGES_AHEAD = 4;
const ZERO = Buffer.from([0]);

export interface KeyRange {
  readonly start: Buffer;
  readonly end: Buffer;
}

type Scan = (request: IRangeRequest) => Promise<Pick<IRangeResponse, 'kvs' | 'more'>>;

/** Every key in the range at one revision, once, in pages that come in no set order. */
export async function* pagesOf(
  scan: Scan,
  whole: KeyRange,
  revision: number,
  limit = PAGE_SIZE,
): AsyncIterable<IKeyValue[]> {
  const underWay = new Map<KeyRange, Promise<{ range: KeyRange; kvs: IKeyValue[]; more: boolean }>>();
  const ask = (range: KeyRange) => {
    const request = { key: range.start, range_end: range.end, revision, limit };
    const page = scan(request).then(({ kvs, more }) => ({ range, kvs, more }));
    // After a failure, nobody comes for the other pages.
    page.catch(() => {});
    underWay.set(range, page);
  };
  for (ask(whole); underWay.size > 0; ) {
    const { range, kvs, more } = await Promise.race(underWay.values());
    underWay.delete(range);
    const [first, last] = [kvs[0]?.key, kvs.at(-1)?.key];
    if (more && first && last) {
      const rest = { start: Buffer.concat([last, ZERO]), end: range.end };
      for (const part of underWay.size + 1 < RANGES_AT_ONCE ? split(rest, first, last) : [rest]) ask(part);
    }
    yield kvs;
  }
}

/** etcd cannot say where its keys lie, so this guesses from how far the last page reached. A bad guess costs a call. */
function split(rest: KeyRange, first: Buffer, last: Buffer): KeyRange[] {
  const place = last.findIndex((byte, index) => byte !== first[index]);
  if (place < 0) return [rest];
  const [from, to] = [first[place] ?? 0, last.readUInt8(place)];
  const cut = Buffer.from([...last.subarray(0, place), Math.min(to + PAGES_AHEAD * (to - from), 0xff)]);
  if (cut.compare(rest.start) <= 0 || cut.compare(rest.end) >= 0) return [rest];
  return [
    { start: rest.start, end: cut },
    { start: cut, end: rest.end },
  ];
}

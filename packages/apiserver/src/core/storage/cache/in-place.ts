// A load leaves each object in the page that etcd sent, since copying them all out would slow a large restart.
// But one object that lives on would keep its whole page, so they are copied out later, when the rush is over.
import { setTimeout as sleep } from 'node:timers/promises';
import { metadataStart, versionField } from '../format/format.ts';

/** By then the clients of a restarted server have listed again. */
const GRACE_MS = 60_000;
const SLICE_BYTES = 2 * 1024 * 1024;
const PAUSE_MS = 50;

/**
 * Like `withResourceVersion`, for JSON that is the end of `value`. What comes before the version moves back over the
 * value's header. Undefined, with nothing changed, if the header is too short for that.
 */
export function withVersionInPlace(value: Buffer, json: Buffer, resourceVersion: number): Buffer | undefined {
  const field = versionField(resourceVersion);
  const from = value.length - json.length;
  const start = from - field.length;
  if (start < 0) return undefined;
  const split = metadataStart(json) + 1;
  value.copyWithin(start, from, from + split);
  value.write(field, start + split, 'latin1');
  return value.subarray(start);
}

/** Gives each entry bytes of its own, a few at a time. It never keeps the process alive. */
export async function leavePages(entries: { bytes: Buffer }[], graceMs = GRACE_MS): Promise<void> {
  await sleep(graceMs, undefined, { ref: false });
  let copied = 0;
  for (let entry = entries.pop(); entry; entry = entries.pop()) {
    const own = Buffer.allocUnsafeSlow(entry.bytes.length);
    copied += entry.bytes.copy(own);
    entry.bytes = own;
    if (copied < SLICE_BYTES) continue;
    copied = 0;
    await sleep(PAUSE_MS, undefined, { ref: false });
  }
}

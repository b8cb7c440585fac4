import type { ITxnRequest } from 'etcd3/lib/rpc.js';
import { FORMAT, FORMAT_KEY, newerFormat, UnreadableData } from '../format/format.ts';
import type { Etcd } from './etcd.ts';

interface FormatRecord {
  readonly format: number;
  /** Added to etcd's revision in every resourceVersion. */
  readonly base: number;
  /** The last restore for which `base` was raised. */
  readonly restore?: string;
}

/**
 * After a restore nobody knows how far the lost history went, so `base` follows the clock, at a pace that no etcd
 * sustains. Versions stay below 2^53 for two centuries.
 */
const EPOCH = Date.UTC(2025, 0);
const REVISIONS_PER_MILLISECOND = 10;

/** Checks the stored format, or marks an empty etcd as ours. Returns the base that holds at the returned revision. */
export async function claimFormat(etcd: Etcd, restore?: string): Promise<{ base: number; revision: number }> {
  for (;;) {
    const { header, kvs } = await etcd.get(FORMAT_KEY);
    const [stored] = kvs;
    const record = stored && parseRecord(stored.value.toString());
    const wanted = nextRecord(record, restore, Date.now());
    if (wanted === record) return { base: wanted.base, revision: Number(header.revision) };
    const key = Buffer.from(FORMAT_KEY);
    const claim: ITxnRequest = {
      compare: [{ key, target: 'Mod', result: 'Equal', mod_revision: stored?.mod_revision ?? 0 }],
      success: [{ request_put: { key, value: Buffer.from(JSON.stringify(wanted)) } }],
    };
    // Whether this server wins or another, the next round reads the result.
    // etcd's quota ignores a nested put, so the snapshot of a full etcd can be restored too.
    await etcd.transact({ success: [{ request_txn: claim }] });
  }
}

function nextRecord(record: FormatRecord | undefined, restore: string | undefined, now: number): FormatRecord {
  const current = record ?? { format: FORMAT, base: 0 };
  if (!restore || restore === current.restore) return current;
  const byClock = (now - EPOCH) * REVISIONS_PER_MILLISECOND;
  // The second term keeps versions rising even if the clock was set back.
  return { format: FORMAT, base: Math.max(byClock, current.base + 2 ** 30), restore };
}

function parseRecord(text: string): FormatRecord {
  let record: Partial<FormatRecord> | null = null;
  try {
    record = JSON.parse(text);
  } catch {
    // Reported below, in the same words as a record of the wrong shape.
  }
  const { format, base, restore } = record ?? {};
  if (typeof format === 'number' && format > FORMAT) throw newerFormat(format);
  if (format === FORMAT && typeof base === 'number') return { format, base, restore };
  throw new UnreadableData(`the value of ${FORMAT_KEY} in etcd is damaged. Restore a snapshot.`);
}

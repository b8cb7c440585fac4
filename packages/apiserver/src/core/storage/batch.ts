// Which writes share a transaction, and what that transaction is. No I/O.
import type { ICompare, IRequestOp, ITxnRequest } from 'etcd3/lib/rpc.js';
import { BATCH_KEY, encodeValue, FORMAT_KEY } from './format/format.ts';
import type { Origin } from './format/store.ts';

export interface Operation {
  readonly key: string;
  /** The revision at which the key must have been written last. 0 if it must not exist. */
  readonly expected: number | undefined;
  /** Absent for a delete. */
  readonly payload: Buffer | undefined;
}

/** Operations that happen together or not at all. */
export interface Write {
  readonly operations: readonly Operation[];
  readonly origin: Origin;
  /** Stored even when etcd is at its quota. */
  readonly isEssential?: boolean | undefined;
}

const MAX_BATCH_OPERATIONS = 64;
const MAX_BATCH_BYTES = 512 * 1024;
/** A write that goes alone may be larger than a batch. etcd takes 128 operations, nested ones included. */
export const MAX_WRITE_OPERATIONS = 120;
/** Bounds the search for writes that fit, when many wait for the same key. */
const LOOKAHEAD = 4 * MAX_BATCH_OPERATIONS;

/**
 * Removes the next batch from the queue. etcd evaluates every compare before any operation, so no two writes in a
 * batch may touch one key: the second stays for the next.
 */
export function takeBatch<W extends Write>(queue: W[]): W[] {
  const batch: W[] = [];
  const passedOver: W[] = [];
  const keys = new Set<string>();
  let bytes = 0;
  for (const write of queue.slice(0, LOOKAHEAD)) {
    if (write.operations.some(({ key }) => keys.has(key))) {
      passedOver.push(write);
      continue;
    }
    bytes += sizeOf(write);
    const isFull = keys.size + write.operations.length > MAX_BATCH_OPERATIONS || bytes > MAX_BATCH_BYTES;
    if (isFull && batch.length > 0) break;
    batch.push(write);
    for (const { key } of write.operations) keys.add(key);
  }
  queue.splice(0, batch.length + passedOver.length, ...passedOver);
  return batch;
}

function sizeOf({ operations }: Write): number {
  return operations.reduce((sum, { key, payload }) => sum + 2 * key.length + (payload?.length ?? 0), 0);
}

/**
 * One nested compare-and-swap for each write. An operation's slot is its place in the batch.
 *
 * etcd's quota ignores nested puts, so the batch ends with a top-level one. When etcd is full, deletes and
 * essential writes go without it.
 *
 * Nothing is written if the format changed after `knownRevision`, so a server that lags never writes into newer data.
 */
export function transactionOf(batch: readonly Write[], knownRevision: number, isCounted = true): ITxnRequest {
  const deleters: Record<string, Origin> = {};
  let slot = 0;
  const success = batch.map(({ operations, origin }): IRequestOp => {
    const compare: ICompare[] = [];
    const changes: IRequestOp[] = [];
    for (const { key: text, expected, payload } of operations) {
      const key = Buffer.from(text);
      if (expected !== undefined) compare.push({ key, target: 'Mod', result: 'Equal', mod_revision: expected });
      if (payload) changes.push({ request_put: { key, value: encodeValue({ slot, origin, payload }) } });
      else changes.push({ request_delete_range: { key } });
      if (!payload && expected !== undefined) deleters[text] = origin;
      slot++;
    }
    return { request_txn: { compare, success: changes } };
  });
  const value = Buffer.from(JSON.stringify(deleters));
  if (isCounted) success.push({ request_put: { key: Buffer.from(BATCH_KEY), value } });
  const key = Buffer.from(FORMAT_KEY);
  return { compare: [{ key, target: 'Mod', result: 'Less', mod_revision: knownRevision + 1 }], success };
}

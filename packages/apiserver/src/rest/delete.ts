import { cloneJson, type DeleteOptions, isNotFound, notFound, type Status } from '@coracle/api';
import { normalizeInSteps } from '../decode/normalize.ts';
import { paced } from '../decode/steps.ts';
import type { Reply } from '../pipeline/request.ts';
import { type Call, type ClientCall, groupOf, shapeFor, subjectOf } from './backend.ts';
import { checkPreconditions, markForDeletion } from './deletion.ts';
import { Gate } from './gate.ts';
import { awaitFreshness } from './get.ts';
import { sendList } from './list.ts';
import { deleteOptionsOf } from './options.ts';
import { negotiate } from './presentation.ts';
import { candidatesFor, select } from './select.ts';
import { Selection } from './selection.ts';
import { decodeCurrent, replyWith, storeUpdate } from './update.ts';
import { type Written, withCurrent, writeOf } from './write.ts';

/** Enough deletes at once to fill a shared transaction. */
const CONCURRENT_DELETES = 64;

export const SUCCESS: Status = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success' };

export async function deleteOne(call: ClientCall): Promise<Reply> {
  const { kind, request, name } = call;
  const presentation = negotiate(kind, request);
  request.enter('decoding');
  const options = await deleteOptionsOf(request);
  const written = await deleteObject(call, options);
  const isGone = written.effect === 'deleted';
  if (isGone && !kind.deletion?.returnsObject) {
    const { uid } = JSON.parse(written.entry.metadata.toString());
    return {
      body: { ...SUCCESS, details: { name, group: groupOf(kind) || undefined, kind: kind.resource.plural, uid } },
    };
  }
  const reply = await replyWith(kind, presentation, written);
  return !isGone && options.orphanDependents === false ? { ...reply, status: 202 } : reply;
}

/** Deletes each selected object as a DELETE of its own would, and answers with the list. */
export async function deleteCollection(call: ClientCall): Promise<Reply | undefined> {
  const { kind, request, storage } = call;
  const presentation = negotiate(kind, request);
  const selection = new Selection(kind, request.attributes);
  request.enter('decoding');
  const options = await deleteOptionsOf(request);
  await awaitFreshness(call, undefined);
  const candidates = await candidatesFor(call, selection);
  const resourceVersion = String(storage.resourceVersion);
  const { entries } = await select(call, selection, candidates());
  for (let start = 0; start < entries.length; start += CONCURRENT_DELETES) {
    const batch = entries.slice(start, start + CONCURRENT_DELETES);
    const outcomes = await Promise.allSettled(batch.map(({ name }) => deleteObject({ ...call, name }, options)));
    for (const outcome of outcomes)
      if (outcome.status === 'rejected' && !isNotFound(outcome.reason)) throw outcome.reason;
  }
  return sendList(request, presentation, entries, { resourceVersion });
}

export function deleteObject(
  call: Call,
  options: DeleteOptions,
  dryRun = Boolean(options.dryRun?.length),
): Promise<Written> {
  const { kind } = call;
  const write = writeOf(call, { dryRun, asObject: options });
  return withCurrent(write, async (current) => {
    call.request?.enter('storage');
    if (!current) throw notFound(subjectOf(kind), call.name);
    const old = await decodeCurrent(kind, current, call.request);
    checkPreconditions(kind, old, options.preconditions);
    const gate = new Gate(write, { operation: 'DELETE', object: undefined, oldObject: old });
    await gate.mutate();
    await gate.validate();
    await call.request?.giveWay();
    const object = cloneJson(old);
    markForDeletion(kind, object, options, Date.now());
    const marked = await paced(normalizeInSteps(object, shapeFor(kind)), call.request);
    return storeUpdate(write, { current, old, object: marked });
  });
}

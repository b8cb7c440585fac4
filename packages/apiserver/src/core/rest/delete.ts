// DELETE. It only marks the object, as an update would. The object goes once its grace period is over and no finalizer
// is left on it, which for most is in the same write. That lets controllers clean up before the object disappears.
import { cloneJson, type DeleteOptions, isNotFound, notFound } from '@coracle/api';
import { normalizeInSteps, paced } from '@coracle/schema';
import { awaitFreshness } from '../read/get.ts';
import { sendList } from '../read/list.ts';
import { negotiate } from '../read/presentation.ts';
import { candidatesFor, select } from '../read/select.ts';
import { Selection } from '../read/selection.ts';
import { type Call, type ClientCall, groupOf, shapeFor, subjectOf } from '../request/call.ts';
import type { Reply } from '../request/request.ts';
import { inStage, refusalBy } from '../request/stages.ts';
import type { Written } from '../write/commit.ts';
import { checkDeletePreconditions, markForDeletion } from '../write/deletion.ts';
import { write } from '../write/write.ts';
import { deleteOptionsOf } from '../write/write-options.ts';
import { replyWith, SUCCESS } from './reply.ts';

/** Enough deletes at once to fill a shared transaction. */
const CONCURRENT_DELETES = 64;

export async function deleteOne(call: ClientCall): Promise<Reply> {
  const { kind, request, name } = call;
  const presentation = negotiate(kind, request);
  const options = await deleteOptionsOf(request);
  const warning =
    options.propagationPolicy === undefined && options.orphanDependents === undefined && kind.deletion?.warning;
  if (warning) request.warn(warning);
  const written = await deleteObject(call, options);
  const isGone = written.effect === 'deleted';
  const { uid, finalizers } = JSON.parse(written.entry.metadata.toString());
  // Kubernetes ends a dry run as soon as it has taken the finalizers off.
  if (isGone && !kind.deletion?.returnsObject && !(finalizers && options.dryRun?.length)) {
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

export function deleteObject(plain: Call, options: DeleteOptions): Promise<Written> {
  const { kind, request, name } = plain;
  const call = { ...plain, options, dryRun: plain.dryRun || Boolean(options.dryRun?.length) };
  return write(call, async (old) => {
    if (!old) throw refusalBy('storage', call, notFound(subjectOf(kind), name));
    await inStage('storage', call, () => checkDeletePreconditions(kind, old, options.preconditions));
    return {
      operation: 'DELETE',
      draft: old,
      prepare(stored) {
        const object = cloneJson(stored);
        markForDeletion(kind, object, options, Date.now());
        return paced(normalizeInSteps(object, shapeFor(kind)), request);
      },
    };
  });
}

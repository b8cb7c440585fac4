// The verbs of a kind that is computed and not stored.
import { type KubeObject, notFound } from '@coracle/api';
import { sendList } from '../read/list.ts';
import { negotiate, presentOne } from '../read/presentation.ts';
import { Selection } from '../read/selection.ts';
import { type ClientCall, pathOf, subjectOf } from '../request/call.ts';
import type { Reply } from '../request/request.ts';
import type { Virtual } from '../request/served-kind.ts';
import { inStage } from '../request/stages.ts';
import { CachedEntry } from '../storage/cache/entry.ts';
import { encodeObject } from '../storage/format/format.ts';
import { readCreated } from './subresources.ts';

export async function serveVirtual(call: ClientCall, virtual: Virtual<KubeObject>): Promise<Reply | undefined> {
  const { kind, request } = call;
  const { verb } = request.attributes;
  const presentation = negotiate(kind, request, { wholeOnly: verb === 'create' });
  const { create } = virtual;
  if (verb === 'create' && create) {
    const body = await readCreated(call, kind);
    return { status: 201, body: await inStage('storage', call, () => create(body, request)) };
  }
  if (verb === 'list') {
    const selection = new Selection(kind, request.attributes);
    const entries = ((await virtual.list?.(request)) ?? []).map(toEntry).filter((entry) => selection.matches(entry));
    return sendList(request, presentation, entries, {});
  }
  const object = await virtual.get?.(request);
  if (!object) throw notFound(subjectOf(kind), call.name);
  return { body: presentOne(presentation, toEntry(object)) };
}

function toEntry(object: KubeObject): CachedEntry {
  return new CachedEntry(pathOf(object.metadata), 0, encodeObject(object));
}

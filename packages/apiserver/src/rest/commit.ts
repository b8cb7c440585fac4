import { type KubeObject, splitApiVersion, tooLarge } from '@coracle/api';
import { normalize } from '../decode/normalize.ts';
import type { AdmissionRequest, CompanionWrite } from '../pipeline/stages.ts';
import { CachedEntry } from '../storage/entry.ts';
import { collectionOf, encodeObject } from '../storage/format.ts';
import { type Commit, MAX_OBJECT_BYTES, type ObjectWrite } from '../storage/storage.ts';
import type { Origin } from '../storage/store.ts';
import { collectionFor, pathOf, shapeFor } from './backend.ts';
import { isEssential } from './essential-writes.ts';
import { type Attempt, MAX_ATTEMPTS, type Write } from './write.ts';

const SERVER_WRITER = 'system:apiserver';

export interface Plan {
  readonly current: CachedEntry | undefined;
  readonly old: KubeObject | undefined;
  /** What the client is told of: the new state, or the last one of a deleted object. */
  readonly object: KubeObject;
  /** The object in its stored version. Absent to delete it. */
  readonly json: Buffer | undefined;
  readonly companions?: AdmissionRequest['companions'];
}

/** Stores the object together with its claims and companions, unless the write is a dry run. */
export async function commit(write: Write, plan: Plan): Attempt {
  const { current, old, object, json, companions = [] } = plan;
  const { kind, request, storage } = write;
  if (json && json.length > MAX_OBJECT_BYTES) {
    throw tooLarge(`the object would take ${json.length} bytes in storage, and the limit is ${MAX_OBJECT_BYTES}`);
  }
  const path = pathOf(object.metadata);
  const held = new Set(old && kind.claims?.(old));
  const wanted = new Set(json && kind.claims?.(object));
  const change = {
    object: { collection: collectionFor(write).name, path, current, json },
    decoded: kind.conversion ? undefined : object,
    isEssential: isEssential(plan, request?.user),
    claim: [...wanted].filter((claim) => !held.has(claim)),
    release: [...held].filter((claim) => !wanted.has(claim)),
  };
  const effect = json ? (current ? 'updated' : 'created') : 'deleted';
  const entryAt = (version: number) => new CachedEntry(path, version, json ?? encodeObject(object));
  request?.enter('storage');
  if (write.dryRun) {
    for (const planCompanion of companions) planCompanion();
    return { entry: entryAt(current?.resourceVersion ?? 0), effect };
  }
  const version =
    companions.length > 0
      ? await commitWithCompanions(write, change, companions)
      : await storage.commit({ origin: originOf(write), ...change });
  if (!version) return undefined;
  const cached = collectionFor(write).get(path);
  const entry = cached?.resourceVersion === version ? cached : entryAt(version);
  if (request) request.written = { uid: object.metadata.uid, resourceVersion: String(version) };
  return { entry, effect };
}

/** A race that only a companion lost is run again from here, without asking admission a second time. */
function commitWithCompanions(write: Write, change: Omit<Commit, 'origin'>, plans: AdmissionRequest['companions']) {
  const { storage } = write;
  const isOutdated = ({ collection, path, current }: ObjectWrite) =>
    storage.cache.collection(collection).get(path) !== current;
  return write.turns.take(`companions/${write.namespace}`, async () => {
    for (let count = 0; count < MAX_ATTEMPTS; count++) {
      const companions = plans.flatMap((plan) => plan()).map((companion) => toObjectWrite(write, companion));
      const version = await storage.commit({ companions, origin: originOf(write), ...change });
      if (version || isOutdated(change.object) || !companions.some(isOutdated)) return version;
    }
    return undefined;
  });
}

function toObjectWrite({ registry }: Write, { current, next }: CompanionWrite): ObjectWrite {
  const { group, version } = splitApiVersion(next.apiVersion);
  const kind = registry.findByKind(group, version, next.kind);
  if (!kind) throw new Error(`${next.kind} is not served, so it cannot be written with another object`);
  const json = encodeObject(normalize(next, shapeFor(kind)));
  return { collection: collectionOf(kind.resource), path: pathOf(current), current, json };
}

function originOf({ request }: Write): Origin {
  return { time: Date.now(), writer: request?.user.username ?? SERVER_WRITER, cause: request?.cause ?? '' };
}

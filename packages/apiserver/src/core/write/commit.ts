// The last stage of a write: the object's bytes go to etcd, on the condition that it still is what was read. A write
// that changes nothing is not stored and wakes no watcher, which lets controllers come to rest.
// Upstream's counterparts are Create, Update and Delete in k8s.io/apiserver/pkg/registry/generic/registry/store.go.

import { type KubeObject, splitApiVersion, tooLarge } from '@coracle/api';
import { normalize } from '@coracle/schema';
import { encodeForStorage } from '../read/versions.ts';
import { type Call, collectionFor, pathOf, shapeFor } from '../request/call.ts';
import type { AdmissionRequest, CompanionWrite } from '../request/interfaces.ts';
import { CachedEntry } from '../storage/cache/entry.ts';
import { collectionOf, encodeObject, withResourceVersion } from '../storage/format/format.ts';
import type { Origin } from '../storage/format/store.ts';
import { type Commit, MAX_OBJECT_BYTES, type ObjectWrite } from '../storage/storage.ts';
import { LostRace, MAX_ATTEMPTS } from './concurrency.ts';
import { isReadyToGo, lastStateOf } from './deletion.ts';
import { isEssential } from './essential-writes.ts';

const SERVER_WRITER = 'system:apiserver';

export interface Written {
  /** In the stored version. */
  readonly entry: CachedEntry;
  readonly effect: 'created' | 'updated' | 'deleted' | 'none';
  readonly wasCompared: boolean;
}

export interface Plan {
  readonly current: CachedEntry | undefined;
  readonly old: KubeObject | undefined;
  /** What the client is told of: the new state, or the last one of a deleted object. */
  readonly object: KubeObject;
  readonly companions?: AdmissionRequest['companions'];
}

/** Writes nothing if nothing changed, and deletes an object that has lost the last thing that held it. */
export async function store(call: Call, plan: Plan): Promise<Written> {
  const { current, object } = plan;
  if (isReadyToGo(call.kind, object)) {
    return commit(call, { ...plan, object: lastStateOf(call, object, plan.old), companions: [] }, undefined);
  }
  const json = await encodeForStorage(call.kind, object, call.request);
  const isSame =
    current?.needsRewrite === false && withResourceVersion(json, current.resourceVersion).equals(current.bytes);
  return isSame ? { entry: current, effect: 'none', wasCompared: false } : commit(call, plan, json);
}

/** Stores `json` together with the object's claims and companions. Without it, the object is deleted. */
async function commit(call: Call, plan: Plan, json: Buffer | undefined): Promise<Written> {
  const { current, old, object, companions = [] } = plan;
  const { kind, request, storage } = call;
  if (json && json.length > MAX_OBJECT_BYTES) {
    throw tooLarge(`the object would take ${json.length} bytes in storage, and the limit is ${MAX_OBJECT_BYTES}`);
  }
  // Its time has run out, and the client has been told so.
  if (request?.error) throw request.error;
  const path = pathOf(object.metadata);
  const held = new Set(old && kind.claims?.(old));
  const wanted = new Set(json && kind.claims?.(object));
  const change = {
    object: { collection: collectionFor(call).name, path, current, json },
    decoded: kind.conversion ? undefined : object,
    isEssential: isEssential(plan, json, request?.user),
    claim: [...wanted].filter((claim) => !held.has(claim)),
    release: [...held].filter((claim) => !wanted.has(claim)),
  };
  const effect = json ? (current ? 'updated' : 'created') : 'deleted';
  const entryAt = (version: number) => new CachedEntry(path, version, json ?? encodeObject(object));
  if (call.dryRun) {
    for (const planCompanion of companions) planCompanion();
    return { entry: entryAt(current?.resourceVersion ?? 0), effect, wasCompared: false };
  }
  const version =
    companions.length > 0
      ? await commitWithCompanions(call, change, companions)
      : await storage.commit({ origin: originOf(call), ...change });
  if (!version) throw new LostRace();
  const cached = collectionFor(call).get(path);
  const entry = cached?.resourceVersion === version ? cached : entryAt(version);
  if (request) request.written = { uid: object.metadata.uid, resourceVersion: String(version) };
  return { entry, effect, wasCompared: true };
}

/** A race that only a companion lost is run again from here, without asking admission a second time. */
function commitWithCompanions(call: Call, change: Omit<Commit, 'origin'>, plans: AdmissionRequest['companions']) {
  const { storage } = call;
  const isOutdated = ({ collection, path, current }: ObjectWrite) =>
    storage.cache.collection(collection).get(path) !== current;
  return call.locks.withLock(`companions/${call.namespace}`, async () => {
    for (let count = 0; count < MAX_ATTEMPTS; count++) {
      const companions = plans.flatMap((plan) => plan()).map((companion) => toObjectWrite(call, companion));
      const version = await storage.commit({ companions, origin: originOf(call), ...change });
      if (version || isOutdated(change.object) || !companions.some(isOutdated)) return version;
    }
    return undefined;
  });
}

function toObjectWrite({ registry }: Call, { current, next }: CompanionWrite): ObjectWrite {
  const { group, version } = splitApiVersion(next.apiVersion);
  const kind = registry.findByKind(group, version, next.kind);
  if (!kind) throw new Error(`${next.kind} is not served, so it cannot be written with another object`);
  const json = encodeObject(normalize(next, shapeFor(kind)));
  return { collection: collectionOf(kind.resource), path: pathOf(current), current, json };
}

function originOf({ request }: Call): Origin {
  return { time: Date.now(), writer: request?.user.username ?? SERVER_WRITER, cause: request?.cause ?? '' };
}

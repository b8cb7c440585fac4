// Between the version that is stored and the one that a client asked for.
import { cloneJson, type KubeObject } from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import type { Pace } from '@coracle/schema';
import { paced } from '@coracle/schema';
import { mapInTimeSlices } from '../jobs/time-slice.ts';
import { CachedEntry } from '../storage/cache/entry.ts';
import { encodeInSteps, encodeObject, typePrefix } from '../storage/format/format.ts';
import { slicesOf } from './slices.ts';

/** The entries as `kind` shows them. Each is converted once, and shared by all who read it. */
export async function servedAs(kind: Kind, entries: CachedEntry[]): Promise<CachedEntry[]> {
  if (!kind.conversion && !kind.afterRead) return entries;
  const served: CachedEntry[] = [];
  for (const batch of slicesOf(entries, (entry) => entry)) {
    if (served.length > 0) await new Promise(setImmediate);
    const missing = batch.filter((entry) => !entry.converted?.has(kind) && (kind.afterRead || isForeign(kind, entry)));
    if (missing.length > 0) startConversion(kind, missing);
    served.push(...(await Promise.all(batch.map((entry) => entry.converted?.get(kind) ?? entry))));
  }
  return served;
}

export async function serveOne(kind: Kind, entry: CachedEntry): Promise<CachedEntry> {
  if (!kind.conversion && !kind.afterRead) return entry;
  return (await servedAs(kind, [entry]))[0] ?? entry;
}

export async function encodeForStorage(kind: Kind, object: KubeObject, pace: Pace | undefined): Promise<Buffer> {
  if (!kind.conversion) return paced(encodeInSteps(object), pace);
  const [stored] = await kind.conversion.toStored([cloneJson(object)]);
  if (!stored) throw new Error(`converting a ${kind.resource.kind} gave no object`);
  return paced(encodeInSteps(stored), pace);
}

function isForeign({ resource }: Kind, { bytes }: CachedEntry): boolean {
  const prefix = typePrefix(resource.apiVersion);
  return bytes.toString('latin1', 0, prefix.length) !== prefix;
}

function startConversion(kind: Kind, entries: CachedEntry[]): void {
  const converting = convert(kind, entries);
  entries.forEach((entry, index) => {
    const converted = converting.then((all) => all[index] ?? entry);
    entry.converted ??= new WeakMap();
    entry.converted.set(kind, converted);
    // The readers report the failure. Forgetting it lets the next one try again.
    converted.catch(() => entry.converted?.delete(kind));
  });
}

async function convert(kind: Kind, entries: CachedEntry[]): Promise<CachedEntry[]> {
  const foreign = entries.filter((entry) => isForeign(kind, entry));
  const objects = foreign.length > 0 ? await kind.conversion?.fromStored(foreign.map((entry) => entry.decode())) : [];
  const converted = new Map(foreign.map((entry, index) => [entry, objects?.[index]]));
  return mapInTimeSlices(entries, (entry) => {
    const object = converted.get(entry) ?? entry.decode();
    kind.afterRead?.(object);
    const served = new CachedEntry(entry.path, entry.resourceVersion, encodeObject(object));
    return served.bytes.equals(entry.bytes) ? entry : served;
  });
}

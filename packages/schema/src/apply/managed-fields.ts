import {
  ApiError,
  badRequest,
  equalJson,
  fieldError,
  invalid,
  type KubeObject,
  type ManagedFieldsEntry,
} from '@coracle/api';
import { isEmpty } from '../shape/json-value.ts';
import { normalizeInSteps } from '../shape/normalize.ts';
import type { Pace } from '../shape/steps.ts';
import { paced, type Steps } from '../shape/steps.ts';
import { refuseConflicts } from './conflicts.ts';
import { fieldsOf, isEntryOf, newEntry, ownablePart, setEntries, type Writer, withoutFields } from './entries.ts';
import { difference, isFieldSet, union } from './field-set.ts';
import { asPrinted, blank, changedFields, configuredFields } from './fields.ts';
import { clientSideFields, refreshLastApplied } from './last-applied.ts';
import { merge } from './merge.ts';
import { type Comparison, compare, compareInVersions, otherVersionsIn, prune } from './versions.ts';

export type { Writer };

const MAX_MANAGER_LENGTH = 128;
const UNPRINTABLE = /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu;

/** The `fieldManager` parameter, or else the program that the User-Agent names. */
export function fieldManagerOf(parameter: string | null | undefined, userAgent = ''): string {
  if (!parameter) {
    return (userAgent.split('/', 1)[0] ?? '').replace(UNPRINTABLE, '').slice(0, MAX_MANAGER_LENGTH) || 'unknown';
  }
  if (parameter.length > MAX_MANAGER_LENGTH || parameter.search(UNPRINTABLE) >= 0) {
    const problem = fieldError.invalid(
      'fieldManager',
      parameter,
      `must be at most ${MAX_MANAGER_LENGTH} printable characters`,
    );
    throw invalid({ group: 'meta.k8s.io', kind: 'UpdateOptions' }, '', [problem]);
  }
  return parameter;
}

/** Makes the writer of a create, update or classic patch the only owner of the fields that it changed. */
export async function recordUpdate(
  object: KubeObject,
  live: KubeObject | undefined,
  writer: Writer,
  pace: Pace,
): Promise<void> {
  const entries = startingEntries(object, live, writer);
  // Once the entries have been cleared, tracking stays off until the next apply.
  if (live && entries.length === 0) return setEntries(object, []);
  const versions = otherVersionsIn(entries, writer);
  const inOtherVersions =
    live && versions.length > 0
      ? await compareInVersions(versions, [live, object], writer, pace).catch(ignoreFailedConversion)
      : undefined;

  return paced(updateSteps(object, live, entries, writer, inOtherVersions), pace);
}

/** Bookkeeping must not stop a write in the stored version while a conversion webhook is down. */
function ignoreFailedConversion(error: unknown): undefined {
  if (!(error instanceof ApiError)) throw error;
}

function* updateSteps(
  object: KubeObject,
  live: KubeObject | undefined,
  entries: readonly ManagedFieldsEntry[],
  writer: Writer,
  inOtherVersions: Map<string | undefined, Comparison> | undefined,
): Steps<void> {
  const own = yield* compare(live, object, writer);
  const remaining = live
    ? withoutFields(entries, (entry) => (inOtherVersions?.get(entry.apiVersion) ?? own).touched)
    : entries;
  yield;
  const mine = remaining.find((entry) => isEntryOf(entry, writer, 'Update'));
  const updated = own.changed && newEntry(writer, 'Update', union([fieldsOf(mine), own.changed]));
  setEntries(object, updated ? [...remaining.filter((entry) => entry !== mine), updated] : remaining);
}

/** A client may rewrite the entries, or clear them with `[{}]`. Leaving them out or garbling them changes nothing. */
function startingEntries(
  object: KubeObject,
  live: KubeObject | undefined,
  writer: Writer,
): readonly ManagedFieldsEntry[] {
  const stored = live?.metadata.managedFields ?? [];
  const given = object.metadata.managedFields;
  if (!given?.[0] || writer.subresource || equalJson(given, stored)) return stored;
  if (given.length === 1 && isEmpty(given[0])) return [];
  return given.every(isWellFormed) ? given : stored;
}

function isWellFormed({ operation, apiVersion, fieldsType, fieldsV1 }: ManagedFieldsEntry): boolean {
  const known = operation === 'Apply' || operation === 'Update';
  return known && Boolean(apiVersion) && fieldsType === 'FieldsV1' && isFieldSet(fieldsV1 ?? {});
}

/**
 * Server-side apply: merges the configuration into the live object, removes what the manager no
 * longer mentions and nobody else owns, and refuses to change another manager's fields unless forced.
 */
export async function applyConfiguration(
  configuration: KubeObject,
  stored: KubeObject | undefined,
  writer: Writer & { force: boolean },
  pace: Pace,
): Promise<KubeObject> {
  if (configuration.metadata.managedFields) throw badRequest('metadata.managedFields must be nil');
  const { shape } = writer;
  // It only gains nulls.
  const live = stored && ((await paced(asPrinted(stored, shape), pace)) as KubeObject);
  const entries = live ? await paced(entriesForApply(live, writer), pace) : [];
  const mine = entries.find((entry) => isEntryOf(entry, writer, 'Apply'));
  const others = entries.filter((entry) => entry !== mine);
  const applied = await paced(entryOfApplier(configuration, writer), pace);

  // Merging two objects of one kind gives a third.
  let merged = (await paced(merge(live ?? blank(shape), configuration, shape), pace)) as KubeObject;
  if (mine) merged = await prune(merged, mine, [applied, ...others], writer, pace);
  const object = await paced(normalizeInSteps(merged, shape, { unknownFields: [], keepsNulls: true }), pace);

  // A null or a zero in the configuration is an opinion too, so the comparison is made before those are dropped.
  const own = await paced(compare(live, merged, writer), pace);
  const inOtherVersions =
    live && (await compareInVersions(otherVersionsIn(others, writer), [live, merged], writer, pace));
  const comparisonFor = (entry: ManagedFieldsEntry) => inOtherVersions?.get(entry.apiVersion) ?? own;
  if (!writer.force && others.length > 0) {
    const excused = await paced(clientSideFields(live, writer), pace);
    const contested = new Map(
      [own, ...(inOtherVersions?.values() ?? [])].map((each) => [each, difference(each.changed, excused)]),
    );
    await paced(
      refuseConflicts(others, (entry) => contested.get(comparisonFor(entry))),
      pace,
    );
  }

  await pace.giveWay();
  const isUnchanged =
    mine?.apiVersion === writer.apiVersion && !own.touched && equalJson(fieldsOf(applied), fieldsOf(mine));
  setEntries(object, [...withoutFields(others, (entry) => comparisonFor(entry).touched), isUnchanged ? mine : applied]);
  refreshLastApplied(object, configuration, writer);
  return object;
}

function* entryOfApplier(configuration: KubeObject, writer: Writer): Steps<ManagedFieldsEntry> {
  const { metadata, ...rest } = ownablePart(configuration, writer);
  const fields = yield* configuredFields(isEmpty(metadata ?? {}) ? rest : { metadata, ...rest }, writer.shape);
  yield;
  return newEntry(writer, 'Apply', fields);
}

/** The fields of an untracked object get an owner, so that a first apply cannot silently overwrite them. */
function* entriesForApply(live: KubeObject, writer: Writer): Steps<readonly ManagedFieldsEntry[]> {
  if (live.metadata.managedFields) return live.metadata.managedFields;
  const earlier = { ...writer, manager: 'before-first-apply' };
  const fields = yield* changedFields(
    ownablePart(blank(writer.shape), earlier),
    ownablePart(live, earlier),
    writer.shape,
  );
  return [newEntry(earlier, 'Update', fields)];
}

/**
 * Call on the final, normalized object. Defaults and admission may have undone all that the writer
 * changed, and then a newer time in its entry must not turn a no-op into a write.
 */
export function keepTimesIfUnchanged(object: KubeObject, live: KubeObject): void {
  const { managedFields: entries = [], resourceVersion, ...metadata } = object.metadata;
  const { managedFields: stored = [], resourceVersion: _, ...liveMetadata } = live.metadata;
  if (entries.length === 0 || entries.length !== stored.length) return;
  if (!equalJson({ ...object, metadata }, { ...live, metadata: liveMetadata })) return;
  const storedByOwner = new Map(stored.map((entry) => [ownerOf(entry), entry]));
  const isStored = (entry: ManagedFieldsEntry) => {
    const old = storedByOwner.get(ownerOf(entry));
    return equalJson({ ...entry, time: old?.time }, old);
  };
  if (entries.every(isStored)) object.metadata.managedFields = stored;
}

function ownerOf({ manager, operation, apiVersion, subresource }: ManagedFieldsEntry): string {
  return JSON.stringify([manager, operation, apiVersion, subresource]);
}

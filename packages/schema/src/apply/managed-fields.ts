import { badRequest, equalJson, fieldError, invalid, type KubeObject, type ManagedFieldsEntry } from '@coracle/api';
import { isEmpty } from '../shape/json-value.ts';
import { normalizeInSteps } from '../shape/normalize.ts';
import type { Pace } from '../shape/steps.ts';
import { atOnce, paced, type Steps } from '../shape/steps.ts';
import { refuseConflicts } from './conflicts.ts';
import { fieldsOf, isEntryOf, newEntry, ownablePart, setEntries, type Writer, withoutFields } from './entries.ts';
import { difference, isFieldSet, type MaybeSet, union } from './field-set.ts';
import { blank, changedFields, configuredFields } from './fields.ts';
import { clientSideFields, refreshLastApplied } from './last-applied.ts';
import { merge, removeAbandoned } from './merge.ts';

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
export function recordUpdate(
  object: KubeObject,
  live: KubeObject | undefined,
  writer: Writer,
  pace: Pace,
): Promise<void> {
  return paced(updateSteps(object, live, writer), pace);
}

function* updateSteps(object: KubeObject, live: KubeObject | undefined, writer: Writer): Steps<void> {
  const entries = startingEntries(object, live, writer);
  // Once the entries have been cleared, tracking stays off until the next apply.
  if (live && entries.length === 0) {
    setEntries(object, []);
    return;
  }
  const { changed, touched } = yield* compare(live, object, writer);
  const remaining = live ? withoutFields(entries, touched) : entries;
  yield;
  const mine = remaining.find((entry) => isEntryOf(entry, writer, 'Update'));
  const updated = changed && newEntry(writer, 'Update', union([fieldsOf(mine), changed]));
  setEntries(object, updated ? [...remaining.filter((entry) => entry !== mine), updated] : remaining);
}

/** The fields that a write gives a value, and with them those that it removes. */
function* compare(
  live: KubeObject | undefined,
  object: KubeObject,
  writer: Writer,
): Steps<{ changed: MaybeSet; touched: MaybeSet }> {
  const before = ownablePart(live ?? blank(writer.shape), writer);
  const after = ownablePart(object, writer);
  const changed = yield* changedFields(before, after, writer.shape);
  if (!live) return { changed, touched: changed };
  const reverted = yield* changedFields(after, before, writer.shape);
  yield;
  const touched = union([changed, reverted]);
  yield;
  return { changed, touched };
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
export function applyConfiguration(
  configuration: KubeObject,
  live: KubeObject | undefined,
  writer: Writer & { force: boolean },
  pace: Pace,
): Promise<KubeObject> {
  return paced(applySteps(configuration, live, writer), pace);
}

function* applySteps(
  configuration: KubeObject,
  live: KubeObject | undefined,
  writer: Writer & { force: boolean },
): Steps<KubeObject> {
  if (configuration.metadata.managedFields) throw badRequest('metadata.managedFields must be nil');
  const { shape } = writer;
  const entries = live ? yield* entriesForApply(live, writer) : [];
  const mine = entries.find((entry) => isEntryOf(entry, writer, 'Apply'));
  const others = entries.filter((entry) => entry !== mine);

  let merged = yield* merge(live, configuration, shape);
  if (mine) {
    const configured = yield* configuredFields(configuration, shape);
    yield;
    const owned = union([configured, ...others.map(fieldsOf)]);
    yield;
    merged = yield* removeAbandoned(merged, shape, fieldsOf(mine), owned);
  }
  // Merging two objects of one kind gives a third.
  const object = yield* normalizeInSteps(merged as KubeObject, shape, { unknownFields: [] });

  const { changed, touched } = yield* compare(live, object, writer);
  if (!writer.force && others.length > 0)
    yield* refuseConflicts(others, difference(changed, yield* clientSideFields(live, writer)));

  yield;
  const { metadata, ...ownable } = ownablePart(configuration, writer);
  const applied = yield* configuredFields(isEmpty(metadata ?? {}) ? ownable : { metadata, ...ownable }, shape);
  yield;
  const unchanged = mine && !touched && equalJson(applied, fieldsOf(mine));
  const remaining = withoutFields(others, touched);
  yield;
  setEntries(object, [...remaining, unchanged ? mine : newEntry(writer, 'Apply', applied)]);
  refreshLastApplied(object, configuration, writer);
  return object;
}

/** For an apply to a view such as `scale`, once the view has been written into `object`. */
export function recordViewApply(object: KubeObject, live: KubeObject, writer: Writer & { force: boolean }): void {
  const changed = atOnce(changedFields(ownablePart(live, writer), ownablePart(object, writer), writer.shape));
  if (!changed) return;
  const others = atOnce(entriesForApply(live, writer)).filter((entry) => !isEntryOf(entry, writer, 'Apply'));
  if (!writer.force) atOnce(refuseConflicts(others, changed));
  setEntries(object, [...withoutFields(others, changed), newEntry(writer, 'Apply', changed)]);
}

/** The fields of an untracked object get an owner, so that a first apply cannot silently overwrite them. */
function* entriesForApply(live: KubeObject, writer: Writer): Steps<readonly ManagedFieldsEntry[]> {
  if (live.metadata.managedFields) return live.metadata.managedFields;
  const earlier = { ...writer, manager: 'before-first-apply', subresource: '' };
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

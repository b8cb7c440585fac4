// A manager's fields are recorded in the version that it wrote, and another version may call them something else. So
// what a write means for each manager is worked out on the object as converted to that manager's version.

import type { KubeObject, ManagedFieldsEntry } from '@coracle/api';
import type { Shape } from '../shape/shape.ts';
import { type Pace, paced, type Steps } from '../shape/steps.ts';
import { fieldsOf, ownablePart, type Version, type Writer } from './entries.ts';
import { leaf, type MaybeSet, union } from './field-set.ts';
import { blank, changedFields, configuredFields } from './fields.ts';
import { removeAbandoned } from './merge.ts';

/** The fields that a write gives a value, and with them those that it removes. */
export interface Comparison {
  changed: MaybeSet;
  touched: MaybeSet;
}

export function* compare(live: KubeObject | undefined, object: KubeObject, version: Version): Steps<Comparison> {
  const before = ownablePart(live ?? blank(version.shape), version);
  const after = ownablePart(object, version);
  const changed = yield* changedFields(before, after, version.shape);
  if (!live) return { changed, touched: changed };
  const reverted = yield* changedFields(after, before, version.shape);
  yield;
  const touched = union([changed, reverted]);
  yield;
  return { changed, touched };
}

export function otherVersionsIn(entries: readonly ManagedFieldsEntry[], { apiVersion }: Version): string[] {
  return [...new Set(entries.map((entry) => entry.apiVersion ?? '').filter((each) => each !== apiVersion))];
}

export async function compareInVersions(
  apiVersions: readonly string[],
  [live, object]: [KubeObject, KubeObject],
  writer: Writer,
  pace: Pace,
): Promise<Map<string | undefined, Comparison>> {
  const comparisons = new Map<string | undefined, Comparison>();
  for (const apiVersion of apiVersions) {
    const before = await writer.convert?.(live, apiVersion);
    const after = before && (await writer.convert?.(object, apiVersion));
    if (before && after)
      comparisons.set(apiVersion, await paced(compare(before.object, after.object, after.version), pace));
  }
  return comparisons;
}

/** Removes what an applier had before (`previous`), unless it is among the fields of `owners`, its own new ones too. */
export async function prune(
  merged: KubeObject,
  previous: ManagedFieldsEntry,
  owners: readonly ManagedFieldsEntry[],
  writer: Writer,
  pace: Pace,
): Promise<KubeObject> {
  const without = async (object: KubeObject, { shape }: Version, fields: MaybeSet, kept: MaybeSet[]) =>
    // Its type and name are nobody's, so an object remains.
    (await paced(removeAllBut(object, shape, fields, kept), pace)) as KubeObject;

  const others = new Map<string, { object: KubeObject; version: Version }>();
  for (const apiVersion of otherVersionsIn([previous, ...owners], writer)) {
    const converted = await writer.convert?.(merged, apiVersion);
    if (converted) others.set(apiVersion, converted);
  }
  if (others.size === 0) return without(merged, writer, fieldsOf(previous), owners.map(fieldsOf));

  const own = { object: merged, version: writer };
  const formOf = ({ apiVersion = '' }: ManagedFieldsEntry) => others.get(apiVersion) ?? own;
  const convert = async (object: KubeObject, { apiVersion }: Version) =>
    object.apiVersion === apiVersion ? object : ((await writer.convert?.(object, apiVersion))?.object ?? object);
  const fieldsIn = async (object: KubeObject, version: Version) =>
    paced(configuredFields(await convert(object, version), version.shape), pace);

  // All of the previous fields go, each version brings back what is owned in it, and the rest stays away.
  const last = formOf(previous);
  let pruned = await without(last.object, last.version, fieldsOf(previous), []);
  for (const form of new Set([last, own, ...others.values()])) {
    const owned = owners.filter((entry) => formOf(entry) === form).map(fieldsOf);
    const [all, left] = [await fieldsIn(form.object, form.version), await fieldsIn(pruned, form.version)];
    pruned = await without(form.object, form.version, all, [left, ...owned]);
  }
  return convert(
    await without(last.object, last.version, fieldsOf(previous), [await fieldsIn(pruned, last.version)]),
    writer,
  );
}

function* removeAllBut(object: KubeObject, shape: Shape, fields: MaybeSet, kept: MaybeSet[]): Steps<unknown> {
  // The applier's own fields leave its name out, but the metadata must stay.
  const owned = union([...kept, { 'f:metadata': leaf }]);
  yield;
  return yield* removeAbandoned(object, shape, fields, owned);
}

import { isPlainObject, type KubeObject, type ManagedFieldsEntry, timestamp } from '@coracle/api';
import { isEmpty, type JsonObject } from '../shape/json-value.ts';
import type { Shape } from '../shape/shape.ts';
import { difference, type FieldSet, sorted, union } from './field-set.ts';

/** One version of a kind, as a write sees it. */
export interface Version {
  shape: Shape;
  apiVersion: string;
  /** What the write would discard, and so neither owns nor takes: `status`, or a field below such as `metadata.labels`. */
  ignored: readonly string[];
}

/** Who writes, and through which door. */
export interface Writer extends Version {
  manager: string;
  /** Empty for the object itself. */
  subresource: string;
  /** Gives nothing for a version that the kind does not have. Its managers' fields are then taken as they are. */
  convert?(object: KubeObject, apiVersion: string): Promise<{ object: KubeObject; version: Version } | undefined>;
}

type Operation = 'Apply' | 'Update';

const MAX_UPDATERS = 10;

/** The part of an object that this writer can own: not its identity, and not what the write would discard. */
export function ownablePart(object: object, { ignored }: Version): JsonObject {
  const { apiVersion, kind, metadata, ...rest }: Partial<KubeObject> = object;
  const { name, namespace, uid, resourceVersion, generation, creationTimestamp, selfLink, managedFields, ...ownable } =
    metadata ?? {};
  const part: JsonObject = { metadata: ownable, ...rest };
  for (const path of ignored) {
    const [top = '', below] = path.split('.');
    const holder = part[top];
    if (!below) part[top] = undefined;
    else if (isPlainObject(holder) && below in holder) {
      const { [below]: _, ...others } = holder;
      part[top] = others;
    }
  }
  return part;
}

export function fieldsOf(entry: ManagedFieldsEntry | undefined): FieldSet | undefined {
  // Entries are checked when a client supplies them, so what is stored is a field set.
  const fields = entry?.fieldsV1 as FieldSet | undefined;
  return fields && !isEmpty(fields) ? fields : undefined;
}

export function isEntryOf(entry: ManagedFieldsEntry, writer: Writer, operation: Operation): boolean {
  return (
    (entry.manager ?? '') === writer.manager &&
    entry.operation === operation &&
    (entry.subresource ?? '') === writer.subresource &&
    (operation === 'Apply' || entry.apiVersion === writer.apiVersion)
  );
}

export function newEntry(writer: Writer, operation: Operation, fields: FieldSet | undefined): ManagedFieldsEntry {
  const { manager, apiVersion, subresource } = writer;
  const time = timestamp();
  const fieldsV1 = fields && sorted(fields);
  const entry: ManagedFieldsEntry = { manager, operation, apiVersion, time, fieldsType: 'FieldsV1', fieldsV1 };
  if (subresource) entry.subresource = subresource;
  return entry;
}

export function withoutFields(
  entries: readonly ManagedFieldsEntry[],
  lostBy: (entry: ManagedFieldsEntry) => FieldSet | undefined,
): ManagedFieldsEntry[] {
  return entries.map((entry) => ({ ...entry, fieldsV1: difference(fieldsOf(entry), lostBy(entry)) }));
}

/** Sets `managedFields`: appliers first, then oldest first, without those who own nothing. */
export function setEntries(object: KubeObject, entries: readonly ManagedFieldsEntry[]): void {
  const kept = capUpdaters(entries.filter(fieldsOf).sort(byOperationAndAge));
  if (kept.length > 0) object.metadata.managedFields = kept;
  else delete object.metadata.managedFields;
}

function byOperationAndAge(a: ManagedFieldsEntry, b: ManagedFieldsEntry): number {
  for (const key of ['operation', 'time', 'manager', 'apiVersion', 'subresource'] as const) {
    if (a[key] !== b[key]) return (a[key] ?? '') < (b[key] ?? '') ? -1 : 1;
  }
  return 0;
}

/** Folds the oldest updaters into one entry, so that many writers cannot grow an object without bound. */
function capUpdaters(entries: ManagedFieldsEntry[]): ManagedFieldsEntry[] {
  const updaters = entries.filter((entry) => entry.operation === 'Update');
  if (updaters.length <= MAX_UPDATERS) return entries;
  const oldest = updaters.splice(0, updaters.length - MAX_UPDATERS + 1);
  const { subresource, ...newest } = oldest.at(-1) ?? {};
  const ancient = { ...newest, manager: 'ancient-changes', fieldsV1: sorted(union(oldest.map(fieldsOf)) ?? {}) };
  return [...entries.filter((entry) => entry.operation !== 'Update'), ancient, ...updaters];
}

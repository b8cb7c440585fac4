import { type KubeObject, type ManagedFieldsEntry, timestamp } from '@coracle/api';
import { isEmpty, type JsonObject } from '../shape/json-value.ts';
import type { Shape } from '../shape/shape.ts';
import { difference, type FieldSet, sorted, union } from './field-set.ts';

/** Who writes, and through which door. */
export interface Writer {
  shape: Shape;
  apiVersion: string;
  manager: string;
  /** Empty for the object itself. */
  subresource: string;
  /** Whether the kind has a status subresource, so that other writes leave the status alone. */
  hasStatus: boolean;
}

type Operation = 'Apply' | 'Update';

const MAX_UPDATERS = 10;

/** The part of an object that this writer can own: not its identity, and not what the write would discard. */
export function ownablePart(object: object, { subresource, hasStatus }: Writer): JsonObject {
  const { apiVersion, kind, metadata, status, ...rest }: Partial<KubeObject> & { status?: unknown } = object;
  if (subresource === 'status') return { status };
  const { name, namespace, uid, resourceVersion, generation, creationTimestamp, selfLink, managedFields, ...ownable } =
    metadata ?? {};
  const keepsStatus = !hasStatus || subresource === 'approval';
  return { metadata: ownable, ...rest, status: keepsStatus ? status : undefined };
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
  fields: FieldSet | undefined,
): ManagedFieldsEntry[] {
  return entries.map((entry) => ({ ...entry, fieldsV1: difference(fieldsOf(entry), fields) }));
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

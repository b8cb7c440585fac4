// A Scale has no managers of its own. For a write it borrows those of the object's replica count, and hands them back.
import type { KubeObject, ManagedFieldsEntry } from '@coracle/api';
import { fieldsOf, setEntries } from './entries.ts';
import { difference, type FieldSet, intersection, leaf } from './field-set.ts';

const setOf = (path: readonly string[]) => path.reduceRight<FieldSet>((child, key) => ({ [`f:${key}`]: child }), leaf);

const REPLICAS = setOf(['spec', 'replicas']);

const owning = (entries: readonly ManagedFieldsEntry[] = [], field: FieldSet) =>
  entries.filter((entry) => intersection(field, fieldsOf(entry)));

const ownerOf = ({ manager, operation, subresource }: ManagedFieldsEntry) =>
  JSON.stringify([manager, operation, subresource]);

/** `path` leads to the replica count in `object`. */
export function lendEntries(object: KubeObject, path: readonly string[], scale: KubeObject): void {
  const owners = owning(object.metadata.managedFields, setOf(path));
  setEntries(
    scale,
    owners.map((entry) => ({ ...entry, apiVersion: scale.apiVersion, fieldsV1: REPLICAS })),
  );
}

export function returnEntries(object: KubeObject, path: readonly string[], scale: KubeObject): void {
  const field = setOf(path);
  const entries = object.metadata.managedFields ?? [];
  const owners = owning(scale.metadata.managedFields, REPLICAS);
  // An earlier update of the Scale owns nothing else, and is recorded anew in the version of this one.
  const lasting = owning(entries, field).filter(
    ({ operation, subresource }) => operation !== 'Update' || subresource !== 'scale',
  );
  const stillOwning = new Set(owners.map(ownerOf));
  const unchanged = new Set(lasting.filter((entry) => stillOwning.has(ownerOf(entry))));
  const known = new Set([...unchanged].map(ownerOf));
  const kept = entries.map((entry) =>
    unchanged.has(entry) ? entry : { ...entry, fieldsV1: difference(fieldsOf(entry), field) },
  );
  const added = owners.filter((entry) => !known.has(ownerOf(entry)));
  setEntries(object, [
    ...kept,
    ...added.map((entry) => ({ ...entry, apiVersion: object.apiVersion, fieldsV1: field })),
  ]);
}

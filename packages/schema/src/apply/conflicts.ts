import { ApiError, type ManagedFieldsEntry } from '@coracle/api';
import type { Steps } from '../shape/steps.ts';
import { fieldsOf } from './entries.ts';
import { type FieldSet, intersection, pathsOf } from './field-set.ts';

const MAX_LISTED = 1000;

/** Refuses an apply that would change a field which one of `others` owns. */
export function* refuseConflicts(
  others: readonly ManagedFieldsEntry[],
  changedFor: (entry: ManagedFieldsEntry) => FieldSet | undefined,
): Steps<void> {
  yield;
  const conflicts: { owner: string; paths: string[] }[] = [];
  let count = 0;
  for (const entry of others) {
    yield;
    const contested = count < MAX_LISTED && intersection(fieldsOf(entry), changedFor(entry));
    if (!contested) continue;
    const paths: string[] = [];
    for (const path of pathsOf(contested)) {
      paths.push(path);
      if (++count === MAX_LISTED) break;
    }
    conflicts.push({ owner: describeOwner(entry).slice(0, 512), paths });
  }
  const causes = conflicts.flatMap(({ owner, paths }) =>
    paths.map((field) => ({ reason: 'FieldManagerConflict', message: `conflict with ${owner}`, field })),
  );
  const [first] = causes;
  if (!first) return;
  const listed = conflicts.map(({ owner, paths }) => [`conflicts with ${owner}:`, ...paths].join('\n- '));
  const message =
    causes.length === 1
      ? `Apply failed with 1 conflict: ${first.message}: ${first.field}`
      : `Apply failed with ${count === MAX_LISTED ? 'at least ' : ''}${count} conflicts: ${listed.join('\n')}`;
  throw new ApiError(409, 'Conflict', message, { causes });
}

function describeOwner({ manager = '', subresource, operation, apiVersion }: ManagedFieldsEntry): string {
  const door = subresource ? ` with subresource "${subresource}"` : '';
  return `${JSON.stringify(manager)}${door}${operation === 'Update' ? ` using ${apiVersion}` : ''}`;
}

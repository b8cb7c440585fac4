import { type KubeObject, stringifyJson } from '@coracle/api';
import type { Column, Kind } from '@coracle/kinds';

const DEFAULT_COLUMNS: readonly Column<KubeObject>[] = [
  { name: 'Name', format: 'name', cell: ({ metadata }) => metadata.name },
  { name: 'Created At', type: 'date', cell: ({ metadata }) => metadata.creationTimestamp },
];

export function columnDefinitions({ columns = DEFAULT_COLUMNS }: Kind): string {
  return JSON.stringify(
    columns.map(({ name, type = 'string', format = '', description = '', priority = 0 }) => ({
      name,
      type,
      format,
      description,
      priority,
    })),
  );
}

/** Never cached: an age changes while the object does not. */
export function cells({ columns = DEFAULT_COLUMNS }: Kind, object: KubeObject): string {
  const now = Date.now();
  return stringifyJson(columns.map((column) => column.cell(object, now)));
}

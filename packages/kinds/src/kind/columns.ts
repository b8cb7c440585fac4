// The parts from which the tables of `kubectl get` are built.
import { formatSelector, type KubeObject, type LabelSelector, type PodTemplateSpec } from '@coracle/api';
import type { Column } from './kind.ts';

export const NONE = '<none>';

type Cell<T> = Column<T>['cell'];

export const column = <T>(name: string, cell: Cell<T>): Column<T> => ({ name, cell });

/** Shown only with `-o wide`. */
export const wide = <T>(name: string, cell: Cell<T>): Column<T> => ({ name, cell, priority: 1 });

export const count = <T>(name: string, read: (object: T) => number | undefined): Column<T> => ({
  name,
  type: 'integer',
  cell: (object) => read(object) ?? 0,
});

export const flag = <T>(name: string, read: (object: T) => boolean | undefined): Column<T> => ({
  name,
  type: 'boolean',
  cell: (object) => read(object) ?? false,
});

export const nameColumn: Column<KubeObject> = { name: 'Name', format: 'name', cell: ({ metadata }) => metadata.name };

export const ageColumn = column<KubeObject>('Age', ({ metadata }, now) => since(metadata.creationTimestamp, now));

/** The usual table: the name, the given columns, the age, and then those that are wide. */
export function table<T extends KubeObject>(...columns: Column<T>[]): Column<T>[] {
  const narrow = columns.filter(({ priority }) => !priority);
  return [nameColumn, ...narrow, ageColumn, ...columns.filter(({ priority }) => priority)];
}

export function templateColumns<T>(templateOf: (object: T) => PodTemplateSpec | undefined): Column<T>[] {
  const each = (key: 'name' | 'image') => (object: T) =>
    (templateOf(object)?.spec?.containers ?? []).map((container) => container[key]).join(',');
  return [wide('Containers', each('name')), wide('Images', each('image'))];
}

export const selectorText = (selector: LabelSelector | undefined): string => formatSelector(selector ?? {}) || NONE;

export const labelsText = (matchLabels: Record<string, string> | undefined): string => selectorText({ matchLabels });

/** The first three, and how many more there are. */
export function abridged(items: readonly (string | number)[], empty: string, total = items.length): string {
  const shown = items.slice(0, 3).join(',') || empty;
  return total > 3 ? `${shown} + ${total - 3} more...` : shown;
}

export function since(time: string | undefined, now: number): string {
  return time ? humanDuration(now - Date.parse(time)) : '<unknown>';
}

const UNIT_SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, y: 365 * 86_400 };
type Unit = keyof typeof UNIT_SECONDS;

/** The longer the time, the coarser its units. */
const precisions: { below: number; unit: Unit; remainder?: Unit }[] = [
  { below: 2 * UNIT_SECONDS.m, unit: 's' },
  { below: 10 * UNIT_SECONDS.m, unit: 'm', remainder: 's' },
  { below: 3 * UNIT_SECONDS.h, unit: 'm' },
  { below: 8 * UNIT_SECONDS.h, unit: 'h', remainder: 'm' },
  { below: 2 * UNIT_SECONDS.d, unit: 'h' },
  { below: 8 * UNIT_SECONDS.d, unit: 'd', remainder: 'h' },
  { below: 2 * UNIT_SECONDS.y, unit: 'd' },
  { below: 8 * UNIT_SECONDS.y, unit: 'y', remainder: 'd' },
];

export function humanDuration(milliseconds: number): string {
  // Clocks differ a little, so a time just ahead counts as now.
  if (!(milliseconds > -2000)) return '<invalid>';
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const { unit = 'y', remainder } = precisions.find(({ below }) => seconds < below) ?? {};
  const rest = remainder ? Math.floor((seconds % UNIT_SECONDS[unit]) / UNIT_SECONDS[remainder]) : 0;
  return `${Math.floor(seconds / UNIT_SECONDS[unit])}${unit}${rest ? `${rest}${remainder}` : ''}`;
}

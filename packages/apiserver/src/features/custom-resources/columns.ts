import {
  type CustomResourceColumnDefinition,
  type CustomResourceDefinitionVersion,
  type KubeObject,
  stringifyJson,
} from '@coracle/api';
import type { Column, SelectableFields } from '@coracle/kinds';
import { nameColumn, selectable, since } from '@coracle/kinds';
import { typeName } from '@coracle/schema';
import { type Allowance, descendants, parseJsonPath, simplePathKeys, valueUnder } from './schema/json-path.ts';

const AGE = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };

/** The cells of one row share this equally. A step is one value, or ten characters. */
const STEPS_PER_ROW = 50_000;
const MAX_COLUMNS = 100;

export function columnsOf({ additionalPrinterColumns = [AGE] }: CustomResourceDefinitionVersion): Column<KubeObject>[] {
  const shown = additionalPrinterColumns.slice(0, MAX_COLUMNS);
  return [nameColumn, ...shown.map((column) => printerColumn(column, STEPS_PER_ROW / shown.length))];
}

const asText = (value: unknown) => (typeof value === 'string' ? value : stringifyJson(value));

/** A value that does not fit its column leaves the cell empty. */
const cells = {
  string: asText,
  integer: (value) => (typeof value === 'number' ? Math.trunc(value) : typeof value === 'bigint' ? value : null),
  number: (value) => (typeName(value) === 'number' ? value : null),
  boolean: (value) => (typeof value === 'boolean' ? value : null),
  date: (value, now) => (typeof value === 'string' ? since(value, now) : null),
} satisfies Record<string, (value: unknown, now: number) => unknown>;

function printerColumn({ jsonPath, ...definition }: CustomResourceColumnDefinition, steps: number): Column<KubeObject> {
  const select = parseJsonPath(jsonPath);
  // The definition's validation allows no other type.
  const type = definition.type as keyof typeof cells;
  return {
    ...definition,
    type,
    cell(object, now) {
      const allowance = { steps };
      const [value] = select?.(object, allowance) ?? [];
      return value === undefined || value === null || !fits(value, allowance) ? null : cells[type](value, now);
    },
  };
}

function fits(value: unknown, allowance: Allowance): boolean {
  for (const holder of descendants([value], allowance)) {
    const parts: unknown[] = Array.isArray(holder) ? holder : [...Object.keys(holder), ...Object.values(holder)];
    for (const part of parts) if (typeof part === 'string') allowance.steps -= part.length / 10;
  }
  return allowance.steps >= 0;
}

export function selectableFieldsOf(version: CustomResourceDefinitionVersion): SelectableFields<KubeObject> {
  const readers = (version.selectableFields ?? []).map(({ jsonPath }) => {
    const keys = simplePathKeys(jsonPath) ?? [];
    return [jsonPath.slice(1), (object: KubeObject) => asText(valueUnder(object, keys) ?? '')];
  });
  return selectable(Object.fromEntries(readers));
}

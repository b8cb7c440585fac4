import {
  type CustomResourceColumnDefinition,
  type CustomResourceDefinitionVersion,
  type KubeObject,
  stringifyJson,
} from '@coracle/api';
import { typeName } from '../decode/json-value.ts';
import { nameColumn, since } from '../kinds/columns.ts';
import type { Column, SelectableFields } from '../kinds/kind.ts';
import { selectable } from '../kinds/served.ts';
import { parseJsonPath } from './json-path.ts';

const age = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };

export function columnsOf({ additionalPrinterColumns = [age] }: CustomResourceDefinitionVersion): Column<KubeObject>[] {
  return [nameColumn, ...additionalPrinterColumns.map(printerColumn)];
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

function printerColumn({ jsonPath, ...definition }: CustomResourceColumnDefinition): Column<KubeObject> {
  const select = parseJsonPath(jsonPath);
  // The definition's validation allows no other type.
  const type = definition.type as keyof typeof cells;
  return {
    ...definition,
    type,
    cell(object, now) {
      const value = select?.(object)[0];
      return value === undefined || value === null ? null : cells[type](value, now);
    },
  };
}

export function selectableFieldsOf(version: CustomResourceDefinitionVersion): SelectableFields<KubeObject> {
  const readers = (version.selectableFields ?? []).map(({ jsonPath }) => {
    const select = parseJsonPath(jsonPath);
    return [jsonPath.slice(1), (object: KubeObject) => asText(select?.(object)[0] ?? '')];
  });
  return selectable(Object.fromEntries(readers));
}

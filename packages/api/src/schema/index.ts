import generated from './table.generated.json' with { type: 'json' };
import type { SchemaTable } from './table.ts';

export * from './table.ts';

// JSON has no literal types; the generator builds this file as a SchemaTable.
export const schemaTable = generated as unknown as SchemaTable;

import { readFileSync } from 'node:fs';
import { schemaTable } from '@coracle/api/schema';
import { expect, test } from 'vitest';
import { renderTypes } from '../../scripts/schema/typescript.ts';

const generated = readFileSync(new URL('../../packages/api/src/objects/kinds.generated.ts', import.meta.url), 'utf8');

test('the generated types are in step with the table and the descriptions', () => {
  expect(generated, 'run `npm run schema -- --types-only`').toBe(renderTypes(schemaTable));
});

test('each type, field and resource has a comment for an editor to show', () => {
  const lines = generated.split('\n');
  const isDeclaration = (line: string) => /^(export | {2}[^/])/.test(line);
  expect(lines.filter(isDeclaration).length).toBeGreaterThan(2000);
  expect(lines.filter((line, index) => isDeclaration(line) && !lines[index - 1].endsWith('*/'))).toEqual([]);
});

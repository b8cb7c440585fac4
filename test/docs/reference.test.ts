import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { renderPages } from '../../scripts/reference/pages.ts';

const files = {
  'parts.d.ts': `
    interface Options { /** In knots. */ speed?: number }
    interface Secret {}
    /** Floats. */
    export declare class Boat {
      #private;
      row(options: Options): void;
      /** @internal */
      leak(): Secret;
      protected bail(): void;
    }
    export declare const isBoat: (value: unknown) => boolean;
    export declare function unpublished(): void;
    export {};`,
  'a.d.ts': "export { Boat, isBoat } from './parts.js';",
  'b.d.ts': "import type { Boat } from './parts.js'; export declare function boat(): Boat;",
};

test('the reference shows what is exported and the types that it needs, and nothing else', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'reference-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const modules = ['a', 'b'].map((name) => ({ name, types: join(folder, `${name}.d.ts`), page: `${name}.md` }));
  const [a, b] = (await renderPages(modules, folder)).values();

  expect(a).toContain('### `Boat`\n\nFloats.\n\n```ts\nclass Boat {\n  row(options: Options): void;\n}\n```');
  expect(a).toContain('- Functions: [`isBoat`](#isboat)');
  expect(a).toMatch(/## Types that are not exported.*In knots/s);
  expect(a).not.toMatch(/Secret|unpublished/);
  expect(b).toContain('See [`Boat`](a.md#boat).');
});

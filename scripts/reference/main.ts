// Writes docs/api from the declarations in dist/types, with a page for each library that package.json exports.
// With --check it only says whether the pages are current.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { renderPages } from './pages.ts';

const { check } = parseArgs({ options: { check: { type: 'boolean' } } }).values;
const root = fileURLToPath(new URL('../..', import.meta.url));
const manifest: { name: string; exports: Record<string, { types?: string }> } = JSON.parse(
  readFileSync(join(root, 'package.json'), 'utf8'),
);
const modules = Object.entries(manifest.exports).flatMap(([subpath, { types }]) => {
  const page = `${subpath.slice('./'.length).replaceAll('/', '-')}.md`;
  return types ? { name: join(manifest.name, subpath), types: join(root, types), page } : [];
});

mkdirSync(join(root, 'docs/api'), { recursive: true });
for (const [page, text] of await renderPages(modules, join(root, 'dist/types'))) {
  const file = join(root, 'docs/api', page);
  if (existsSync(file) && readFileSync(file, 'utf8') === text) continue;
  if (check) {
    console.error(`docs/api/${page} is out of date: run \`npm run reference\``);
    process.exitCode = 1;
  } else writeFileSync(file, text);
}

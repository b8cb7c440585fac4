// Writes the declarations of `coracle/client` and `coracle/testing` to dist/types.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const types = join(root, 'dist/types');

rmSync(types, { recursive: true, force: true });
execFileSync(join(root, 'node_modules/.bin/tsc'), ['--project', join(root, 'scripts/tsconfig.types.json')], {
  stdio: 'inherit',
});

function declarationOf(workspace, subpath) {
  const { exports } = JSON.parse(readFileSync(join(root, 'packages', workspace, 'package.json'), 'utf8'));
  return join(types, workspace, exports[`.${subpath}`]);
}

// The workspaces are not published, so their names become paths.
for (const name of readdirSync(types, { recursive: true }).filter((each) => each.endsWith('.d.ts'))) {
  const file = join(types, name);
  const toPath = (_, _quote, workspace, subpath = '') =>
    `'${relative(dirname(file), declarationOf(workspace, subpath))}'`;
  const text = readFileSync(file, 'utf8').replace(/(['"])@coracle\/([\w-]+)(\/[\w/-]+)?\1/g, toPath);
  writeFileSync(file, text);
}

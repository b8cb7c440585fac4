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

// The workspaces are not published, so their names become paths.
for (const name of readdirSync(types, { recursive: true }).filter((each) => each.endsWith('.d.ts'))) {
  const file = join(types, name);
  const pathTo = (workspace) => relative(dirname(file), join(types, workspace, 'src/index.js'));
  const text = readFileSync(file, 'utf8').replace(
    /(['"])@coracle\/(\w+)\1/g,
    (_, _quote, workspace) => `'${pathTo(workspace)}'`,
  );
  writeFileSync(file, text);
}

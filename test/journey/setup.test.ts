import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { requireOrSkip, scratchTest, tool } from '../support/index.ts';

const nobody = 65534;
const asNobody = tool('setpriv', [`--reuid=${nobody}`, `--regid=${nobody}`, '--clear-groups']);

/** An ordinary user's checkout that is installed, built and has run nothing yet. */
const test = scratchTest.extend<{ checkout: string }>({
  async checkout({ scratch, skip }, use) {
    requireOrSkip({ skip }, 'nodes');
    const copied = ['package.json', 'bin', 'scripts', 'proto', 'packages/cluster/src/system', 'dist/cli', 'dist/proto'];
    const filter = (path: string) => !/main\.cjs\..*\.cache/.test(path);
    for (const path of copied) cpSync(path, join(scratch, path), { recursive: true, filter });
    await tool('chown')(['-R', `${nobody}:${nobody}`, scratch]);
    await use(scratch);
  },
});

const filesOfRoot = (checkout: string) => tool('find')([checkout, '-user', '0', '-printf', '%P\n']);

test("the coracle command, run by root, leaves no file of root's in a user's checkout", async ({ checkout }) => {
  await tool(process.execPath)([join(checkout, 'bin/coracle.js'), '--help']);
  expect(await tool('ls')([join(checkout, 'dist/cli')])).toContain('.cache');
  expect(await filesOfRoot(checkout)).toBe('');
});

test("a script that root runs hands back what it wrote, even if it fails, and no cluster's data", async ({
  checkout,
}) => {
  const script = `import { mkdirSync } from 'node:fs';
    import { fail, prepare } from './scripts/machine/prepare.js';
    prepare();
    for (const path of ['.cache/a', 'node_modules/.vite', 'data']) mkdirSync(path, { recursive: true });
    fail('on purpose');`;
  const { stderr } = await tool(process.execPath).attempt(['--input-type=module', '-e', script], { cwd: checkout });
  expect(stderr).toBe('error: on purpose\n');
  expect(await filesOfRoot(checkout)).toBe('data');
});

test('where a user gets no user namespace, the tests are run with sudo', async ({ checkout }) => {
  const programs = join(checkout, 'programs');
  mkdirSync(programs);
  writeFileSync(join(programs, 'unshare'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  writeFileSync(join(programs, 'sudo'), '#!/bin/sh\necho sudo "$@"\n', { mode: 0o755 });
  const script = join(checkout, 'scripts/isolated.js');
  writeFileSync(script, "await (await import('./machine/isolated.js')).runIsolated([]);");
  cpSync(process.execPath, join(programs, 'node'));

  const path = `PATH=${programs}:/usr/bin:/bin`;
  const output = await asNobody(['env', '-i', path, 'node', script, 'some.test.ts']);
  expect(output).toContain(`sudo env ${path} ${programs}/node ${script} some.test.ts`);
});

import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installationRoot } from '@coracle/cluster';
import { expect } from 'vitest';
import { scratchTest as test, tool } from '../support/index.ts';

/** A copy of the command that has not run yet. */
function install(folder: string): string {
  for (const path of ['bin', 'dist/cli/main.cjs', 'package.json'])
    cpSync(join(installationRoot(), path), join(folder, path), { recursive: true });
  return folder;
}

test('kept code that a power cut has damaged is replaced, and sound code is not', async ({ scratch }) => {
  install(scratch);
  const version = () => tool(process.execPath)([join(scratch, 'bin/coracle.js'), '--version']);
  const expected = await version();
  const [name = ''] = readdirSync(join(scratch, 'dist/cli')).filter((each) => each.endsWith('.cache'));
  const file = join(scratch, 'dist/cli', name);
  const sound = readFileSync(file);
  const damaged = Buffer.from(sound).fill(0, sound.length >> 1);

  for (const content of [damaged, Buffer.alloc(0)]) {
    writeFileSync(file, content);
    expect(await version()).toBe(expected);
    expect(readFileSync(file).equals(content)).toBe(false);
  }
  const { ino } = statSync(file);
  await version();
  expect(statSync(file).ino).toBe(ino);
});

test('code that does not fit on the disk leaves nothing there', async ({ scratch }) => {
  const onSmallDisk = `set -e; cd "$1"; mv dist/cli/main.cjs .
    mount -t tmpfs -o size=$(($(wc -c <main.cjs) + 50000)) tmpfs dist/cli
    cp main.cjs dist/cli
    "$2" bin/coracle.js --version >/dev/null
    ls dist/cli`;
  const args = ['--map-root-user', '--mount', 'sh', '-c', onSmallDisk, 'sh', install(scratch), process.execPath];
  expect(await tool('unshare')(args)).toBe('main.cjs');
});

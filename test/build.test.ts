import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { assertStringsIntact, plainSpreads } from '../scripts/plain-spreads.js';

async function bundle(source, options = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'coracle-build-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [entry, outfile] = [join(folder, 'src/main.ts'), join(folder, 'main.cjs')];
  mkdirSync(join(folder, 'src'));
  writeFileSync(entry, source);
  await build({
    entryPoints: [entry],
    outfile,
    define: plainSpreads.define,
    plugins: [plainSpreads.plugin],
    ...options,
  });
  return outfile;
}

test('objects that begin with a spread keep their keys, and share a hidden class', async () => {
  const file = await bundle(`
    const widen = (object: object) => ({ ...object, added: true });
    const given = JSON.parse('{"a":1,"__proto__":{"b":2}}');
    const made = Array.from({ length: 100 }, () => widen(given));
    console.log(JSON.stringify(made[99]), eval('%HaveSameMap(made[98], made[99])'));`);
  assertStringsIntact(file);
  const output = execFileSync(process.execPath, ['--allow-natives-syntax', file], { encoding: 'utf8' });
  expect(output).toBe('{"a":1,"__proto__":{"b":2},"added":true} true\n');
});

test('the build fails, and does not change a string that looks like such an object', async () => {
  for (const lineLimit of [0, 20, 30, 40]) {
    const file = await bundle("console.log('expected { ... }')", { lineLimit, minifyWhitespace: true });
    expect(() => assertStringsIntact(file)).toThrow(/Reword it.*expected/s);
  }
});

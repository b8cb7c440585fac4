import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Checkpoint } from './checkpoints.ts';

function newCheckpoint() {
  const folder = mkdtempSync(join(tmpdir(), 'checkpoints-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const warnings: unknown[] = [];
  const log = { debug() {}, info() {}, error() {}, warn: (fields: object) => void warnings.push(fields) };
  const path = join(folder, 'value');
  return { folder, path, warnings, checkpoint: new Checkpoint<unknown>(path, log) };
}

test('a checkpoint gives back what was written last, 64-bit integers too', () => {
  const { checkpoint, warnings } = newCheckpoint();
  expect(checkpoint.read()).toBeUndefined();
  for (const value of [{ text: 'é\n' }, { seconds: 2n ** 62n }]) {
    checkpoint.write(value);
    expect(checkpoint.read()).toEqual(value);
  }
  expect(warnings).toEqual([]);
});

test.for<[string, (text: string) => string]>([
  ['emptied', () => ''],
  ['cut short', (text) => text.slice(0, -2)],
  ['changed, but still JSON', (text) => text.replace('web', 'wab')],
  ['of another format', (text) => `9${text}`],
])('one that is %s counts as missing', ([, spoil]) => {
  const { checkpoint, path, warnings } = newCheckpoint();
  checkpoint.write({ name: 'web' });
  writeFileSync(path, spoil(readFileSync(path, 'utf8')));
  expect([checkpoint.read(), warnings.length]).toEqual([undefined, 1]);
});

test('a value that is too large does not leave the one before it behind', () => {
  const { checkpoint, folder, warnings } = newCheckpoint();
  checkpoint.write('small');
  checkpoint.write('x'.repeat(32 * 2 ** 20));
  expect([readdirSync(folder), warnings]).toMatchObject([[], [{ error: 'it is larger than 32 MiB' }]]);
});

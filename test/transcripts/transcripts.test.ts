import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { replay } from './harness/replay.ts';

const generated = vi.hoisted(() => new Map<string, number>());

// A generated name ends in a letter, counted for each prefix, where a real one ends in five random characters.
vi.mock('@coracle/api', async (original) => ({
  ...(await original<object>()),
  generateName(prefix: string) {
    const count = generated.get(prefix) ?? 0;
    generated.set(prefix, count + 1);
    return prefix + (count + 10).toString(36);
  },
}));

beforeEach(() => generated.clear());

const files = readdirSync(import.meta.dirname, { recursive: true, encoding: 'utf8' });

test.for(files.filter((file) => file.endsWith('.txt')).sort())('%s', async (file) => {
  const path = join(import.meta.dirname, file);
  await expect(await replay(readFileSync(path, 'utf8'))).toMatchFileSnapshot(path);
});

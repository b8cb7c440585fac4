import { appendFile, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test as base, expect } from 'vitest';
import { type LogOptions, readLog, tailLog } from './container-log.ts';

const test = base.extend<{ path: string }>({
  path: async ({}, use) => {
    const folder = await mkdtemp(join(tmpdir(), 'coracle-log-'));
    await use(join(folder, '0.log'));
    await rm(folder, { recursive: true });
  },
});

const record = (second: number, text: string, tag = 'F') => `2025-01-01T00:00:0${second}.5Z stdout ${tag} ${text}\n`;

async function read(path: string, options: LogOptions): Promise<string> {
  const chunks = [];
  for await (const chunk of readLog(path, options)) chunks.push(chunk);
  return Buffer.concat(chunks).toString();
}

test.for<[LogOptions, string]>([
  [{}, 'one\n\nthree\n'],
  [{ tailLines: 0 }, ''],
  [{ tailLines: 2 }, '\nthree\n'],
  [{ tailLines: 9 }, 'one\n\nthree\n'],
  [{ since: Date.parse('2025-01-01T00:00:03Z') }, 'three\n'],
  [{ limitBytes: 2 }, 'on'],
  [{ tailLines: 1, timestamps: true }, '2025-01-01T00:00:03.500000000Z three\n'],
])('options %j select %j', async ([options, expected], { path }) => {
  await writeFile(path, record(1, 'one') + record(2, '') + record(3, 'three'));
  expect(await read(path, options)).toBe(expected);
});

test('a line split inside a character is joined, with one timestamp', async ({ path }) => {
  await writeFile(path, record(1, 'caf\xc3', 'P') + record(2, '\xa9\r'), 'latin1');
  expect(await read(path, { timestamps: true })).toBe('2025-01-01T00:00:01.500000000Z café\r\n');
});

test('the tail of a file of many chunks starts at a whole line', async ({ path }) => {
  await writeFile(path, Array.from({ length: 9000 }, (_, line) => record(1, `line ${line}`)).join(''));
  expect(await read(path, { tailLines: 5000 })).toMatch(/^line 4000\n/);
  expect(await tailLog(path, 80, 10)).toBe('line 8999\n');
});

test('a follower crosses a rotation and ends with the last words of the container', async ({ path }) => {
  await writeFile(path, record(1, 'first'));
  let running = true;
  const log = readLog(path, { follow: { isRunning: async () => running, signal: new AbortController().signal } });
  expect(String((await log.next()).value)).toBe('first\n');
  await rename(path, `${path}.1`);
  await appendFile(`${path}.1`, record(2, 'late'));
  await writeFile(path, record(3, 'last'));
  running = false;
  let rest = '';
  for await (const chunk of log) rest += chunk;
  expect(rest).toBe('late\nlast\n');
});

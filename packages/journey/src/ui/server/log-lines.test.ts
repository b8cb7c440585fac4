import { expect, test } from 'vitest';
import { MAX_LINE_LENGTH, readLogLines } from './log-lines.ts';

const time = '2026-01-02T03:04:05.000000006Z';

async function read(...chunks) {
  const all = [];
  for await (const lines of readLogLines(chunks)) all.push(...lines);
  return all;
}

test('a line may arrive in pieces, be empty, or lack its end', async () => {
  expect(await read(time.slice(0, 9), `${time.slice(9)} one\n${time} \n${time} th`, 'ree')).toEqual([
    { time, text: 'one' },
    { time, text: '' },
    { time, text: 'three' },
  ]);
});

test('a long line says how much of it is left off, and the next is whole', async () => {
  const part = 'x'.repeat(MAX_LINE_LENGTH);
  expect(await read(`${time} ${part}`, part, `!\n${time} ${part}\n`)).toEqual([
    { time, text: part, cut: MAX_LINE_LENGTH + 1 },
    { time, text: part },
  ]);
});

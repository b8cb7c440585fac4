import { expect, test } from 'vitest';
import { execute } from './programs.ts';

test('a program gets its input, and its arguments as they are', async () => {
  expect(await execute('cat', [], { input: 'ö' })).toEqual({ output: 'ö' });
  expect(await execute('echo', ['$HOME; *'])).toEqual({ output: '$HOME; *\n' });
});

test('a failure is told in the words of the program, or else by how it ended', async () => {
  const input = 'x'.repeat(2 ** 20);
  expect(await execute('sh', ['-c', 'echo half; echo no >&2; exit 1'], { input })).toEqual({
    output: 'half\n',
    failure: 'no',
  });
  expect((await execute('false', [])).failure).toBe('it ended with 1');
  expect((await execute('sleep', ['60'], { timeoutMs: 1 })).failure).toBe('it ended with SIGTERM');
});

test('a program that is missing is an error', async () => {
  await expect(execute('no-such-program', [])).rejects.toMatchObject({ code: 'ENOENT' });
});

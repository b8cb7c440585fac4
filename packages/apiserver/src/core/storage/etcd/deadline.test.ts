import { setImmediate } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { setDeadline } from './deadline.ts';

test('a deadline outlasts a pause of the process, and then still expires', async () => {
  const expire = vi.fn();
  setDeadline(50, expire);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
  await setImmediate();
  await setImmediate();
  expect(expire).not.toHaveBeenCalled();
  await expect.poll(() => expire.mock.calls.length, { timeout: 30_000 }).toBe(1);
});

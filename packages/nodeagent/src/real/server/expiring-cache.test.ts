import { expect, onTestFinished, test, vi } from 'vitest';
import { ExpiringCache } from './expiring-cache.ts';

test('an answer is shared until it expires or is crowded out, and a failure is forgotten', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const cache = new ExpiringCache<number>(2, () => 1000);
  let asked = 0;
  const get = (key: string) => cache.get(key, async () => ++asked);

  expect(await Promise.all([get('a'), get('a'), get('b')])).toEqual([1, 1, 2]);
  expect([await get('a'), await get('c'), await get('a'), await get('b')]).toEqual([1, 3, 1, 4]);
  vi.advanceTimersByTime(1001);
  await expect(cache.get('a', () => Promise.reject(new Error('away')))).rejects.toThrow('away');
  expect(await get('a')).toBe(5);
});

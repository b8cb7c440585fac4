import { expect, onTestFinished, test, vi } from 'vitest';
import { tokenBucket } from './token-bucket.ts';

test('a token bucket allows its burst, refills at its rate, and saves up no more than the burst', () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const mayGo = tokenBucket(2, 5);
  const allowed = () => Array.from({ length: 20 }, mayGo).filter(Boolean).length;
  expect(allowed()).toBe(5);
  vi.advanceTimersByTime(1000);
  expect(allowed()).toBe(2);
  vi.advanceTimersByTime(60_000);
  expect(allowed()).toBe(5);
});

import { expect, onTestFinished, test, vi } from 'vitest';
import { StartRush } from './start-rush.ts';

test('reports wait together until the last start has ended, however it ends, or for half a second', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const rush = new StartRush();
  const sent: string[] = [];
  const report = (name: string) => void rush.lull()?.then(() => sent.push(name));
  const after = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));
  expect(rush.lull()).toBeUndefined();

  void rush.during(after(100));
  const failure = rush.during(after(700).then(() => Promise.reject('failed'))).catch(String);
  report('first');
  await vi.advanceTimersByTimeAsync(499);
  report('second');
  expect(sent).toEqual([]);
  await vi.advanceTimersByTimeAsync(1);
  expect(sent).toEqual(['first', 'second']);

  report('third');
  await vi.advanceTimersByTimeAsync(200);
  expect(sent).toEqual(['first', 'second', 'third']);
  expect(await failure).toBe('failed');
  expect(rush.lull()).toBeUndefined();
});

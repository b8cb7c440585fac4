import { expect, onTestFinished, test, vi } from 'vitest';
import { followOutage, refuseDuringOutage } from './outages.ts';

test('a closed port is asked only now and then, until it opens', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const attempt = () => refuseDuringOutage('server:1');
  followOutage('server:1', Promise.reject(Object.assign(new Error('refused'), { code: 'ECONNREFUSED' })));
  await new Promise(setImmediate);
  vi.advanceTimersByTime(60_000);
  expect(attempt).not.toThrow();
  expect(attempt).toThrow('refused');
  expect(() => refuseDuringOutage('server:2')).not.toThrow();

  vi.advanceTimersByTime(250);
  expect(attempt).not.toThrow();
  followOutage('server:1', Promise.resolve());
  await new Promise(setImmediate);
  expect(attempt).not.toThrow();
});

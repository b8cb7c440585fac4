import { expect, onTestFinished, test, vi } from 'vitest';
import { followOutage, refuseDuringOutage, sitOutOutage } from './outages.ts';

const refused = () => Promise.reject(Object.assign(new Error('refused'), { code: 'ECONNREFUSED' }));

/** Leaves the port refusing since a minute ago. */
async function stayClosed(address: string) {
  followOutage(address, refused());
  await new Promise(setImmediate);
  vi.advanceTimersByTime(60_000);
  followOutage(address, refused());
  await new Promise(setImmediate);
}

test('a closed port is asked only now and then, until it opens', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const attempt = () => refuseDuringOutage('server:1');
  await stayClosed('server:1');
  expect(attempt).not.toThrow();
  expect(attempt).toThrow('refused');
  expect(() => refuseDuringOutage('server:2')).not.toThrow();

  vi.advanceTimersByTime(250);
  expect(attempt).not.toThrow();
  followOutage('server:1', Promise.resolve());
  await new Promise(setImmediate);
  expect(attempt).not.toThrow();
});

test('an old refusal is not repeated, since the port may have opened', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const attempt = () => refuseDuringOutage('server:3');
  await stayClosed('server:3');
  vi.advanceTimersByTime(1001);
  expect(attempt).not.toThrow();
  expect(attempt).not.toThrow();
});

test('a loop sits out an outage until an attempt is due, another server may answer, or it is stopped', async () => {
  vi.useFakeTimers({ toFake: ['performance', 'setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const [closed, life] = ['https://closed:1', new AbortController()];
  await stayClosed(closed);
  refuseDuringOutage(closed);
  await sitOutOutage([closed, 'https://other:1'], 100, life.signal);

  const goOn = vi.fn();
  void sitOutOutage([`${closed}/path`], 100, life.signal).then(goOn);
  await vi.advanceTimersByTimeAsync(240);
  expect(goOn).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(120);
  expect(goOn).toHaveBeenCalled();

  refuseDuringOutage(closed);
  const waiting = sitOutOutage([closed], 100, life.signal);
  life.abort();
  await waiting;
});

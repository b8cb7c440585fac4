import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pagesOf } from './pages.ts';

const whole = { start: Buffer.from('/a/'), end: Buffer.from('/a0') };

/** Answers as etcd does, each call after as many turns as `delays` says. */
async function read(keys: Buffer[], limit: number, delays = [0]) {
  const sorted = keys.toSorted(Buffer.compare);
  const found: Buffer[] = [];
  let [calls, underWay, mostAtOnce] = [0, 0, 0];
  const scan = async ({ key, range_end }) => {
    mostAtOnce = Math.max(mostAtOnce, ++underWay);
    for (let turns = delays[calls++ % delays.length]; turns >= 0; turns--) await Promise.resolve();
    underWay--;
    const within = sorted.filter((each) => each.compare(key) >= 0 && each.compare(range_end) < 0);
    return { kvs: within.slice(0, limit).map((key) => ({ key })), more: within.length > limit };
  };
  for await (const page of pagesOf(scan, whole, 1, limit)) found.push(...page.map(({ key }) => key));
  return { found: found.sort(Buffer.compare), sorted, calls, mostAtOnce };
}

test('every key comes once, whatever the keys are and in whatever order etcd answers', async () => {
  const tails = fc.uniqueArray(fc.array(fc.constantFrom(0, 1, 47, 48, 52, 97, 254, 255), { maxLength: 4 }), {
    selector: String,
    size: 'medium',
  });
  const delays = fc.array(fc.nat(20), { minLength: 1 });
  const property = fc.asyncProperty(tails, fc.integer({ min: 1, max: 6 }), delays, async (tails, limit, delays) => {
    const keys = tails.map((tail) => Buffer.from([...whole.start, ...tail]));
    const { found, sorted } = await read(keys, limit, delays);
    expect(found.map((key) => key.toString('hex'))).toEqual(sorted.map((key) => key.toString('hex')));
  });
  await fc.assert(property, { seed: 1134, numRuns: 200 });
});

test('a long range is read three parts at a time, and a short one in one call', async () => {
  const keys = Array.from({ length: 1000 }, (_, index) => Buffer.from(`/a/pod-${index}`));
  const long = await read(keys, 20, [10]);
  expect(long.mostAtOnce).toBe(3);
  expect(long.calls).toBeLessThan(100);
  expect((await read(keys, 1000)).calls).toBe(1);
});

import { Histogram, Registry, register } from 'prom-client';
import { expect, test } from 'vitest';
import { Durations, SECONDS } from './durations.ts';

test("a scrape reads as it would from prom-client's own histogram", async () => {
  const registry = new Registry();
  const own = new Durations('took_seconds', 'Time taken.', 'verb');
  const theirs = new Histogram({
    name: 'took_seconds',
    help: 'Time taken.',
    labelNames: ['verb'],
    buckets: SECONDS,
    registers: [registry],
  });
  for (const [index, seconds] of [0, 0.001, 0.002, 0.3, 60, 61].entries()) {
    const verb = index % 2 ? 'get' : 'list';
    own.observe(verb, seconds);
    theirs.observe({ verb }, seconds);
  }
  expect(await register.metrics()).toBe(await registry.metrics());
});

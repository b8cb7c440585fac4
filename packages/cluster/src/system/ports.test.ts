import { expect, test } from 'vitest';
import { pickPort } from './ports.ts';

test('no port is picked twice, although nothing listens at it yet', async () => {
  // By chance alone, this many would hold about six pairs.
  const count = 500;
  const ports = new Set<number>();
  for (let picked = 0; picked < count; picked++) ports.add(await pickPort());
  expect(ports.size).toBe(count);
});

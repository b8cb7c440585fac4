import { expect, test } from 'vitest';
import { routableAddress } from './special-addresses.ts';

test.for([
  '0.0.0.0',
  '127.1.2.3',
  '169.254.0.9',
  '224.0.0.1',
  '::',
  '::1',
  '::ffff:127.0.0.1',
  'fe80::1',
  '2001:db8::1%a',
  '010.0.0.1',
  'localhost',
  '',
])('traffic is never sent to "%s"', (address) => {
  expect(routableAddress(address)).toHaveLength(1);
});

test.for(['10.0.0.1', '192.0.2.1', '2001:db8::1'])('%s is an ordinary address', (address) => {
  expect(routableAddress(address)).toEqual([]);
});

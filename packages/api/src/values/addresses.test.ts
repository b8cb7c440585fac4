import fc from 'fast-check';
import { expect, test } from 'vitest';
import { IpAddress, IpRange, ipFamily, isCidr, isLinkLocal, isLoopback } from './addresses.ts';

test.each(['127.1', '0x7f.0.0.1', '010.0.0.1', '2130706433', 'fe80::1%eth0', '1.2.3.4\n', ''])(
  '%j is no address',
  (text) => {
    expect(ipFamily(text)).toBeUndefined();
    expect(isCidr(`${text}/8`)).toBe(false);
    expect(() => new IpAddress(text)).toThrow('is not an IP address');
  },
);

test('an IPv6 address is spelled as a URL spells it', () => {
  const examples = ['::', '::1.2.3.4', '::ffff:1.2.3.4', '1:0:0:2:0:0:0:3', '1:0:2:3:4:5:6:7', '1:2:3:4:5:6:7::'];
  const isAsInUrl = (text: string) => `[${new IpAddress(text)}]` === new URL(`http://[${text}]`).hostname;
  fc.assert(fc.property(fc.ipV6().filter(ipFamily), isAsInUrl), {
    seed: 1,
    numRuns: 2000,
    examples: examples.map((each) => [each]),
  });
});

test('a range holds addresses of its own family, and can drop its host bits', () => {
  const range = new IpRange('10.1.2.3/9');
  expect(['10.127.0.1', '10.128.0.1', '::1'].map((text) => range.contains(new IpAddress(text)))).toEqual([
    true,
    false,
    false,
  ]);
  const masked = ['10.129.2.3/9', '1.2.3.4/0', '2001:db8:ffff::1/33', '::1/128'].map(
    (text) => `${new IpRange(text).masked()}`,
  );
  expect(masked).toEqual(['10.128.0.0/9', '0.0.0.0/0', '2001:db8:8000::/33', '::1/128']);
});

test('loopback and link-local addresses are known in every spelling', () => {
  expect(['127.9.9.9', '0:0::1', '::ffff:127.0.0.1', '::ffff:7f00:1'].every(isLoopback)).toBe(true);
  expect(['169.254.0.1', 'FE80::1', '::ffff:169.254.0.1'].every(isLinkLocal)).toBe(true);
  expect(['169.25.4.1', '10.169.254.1', '127.example.com'].some((text) => isLinkLocal(text) || isLoopback(text))).toBe(
    false,
  );
});

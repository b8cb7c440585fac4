import { expect, test } from 'vitest';
import { proxyFromEnvironment } from './proxy.ts';

test.for([
  ['https://api.example', '', true],
  ['https://localhost:6443', '', false],
  ['https://127.0.0.2:6443', '', false],
  ['https://[::1]:6443', '', false],
  ['https://api.example', 'other, *', false],
  ['https://api.example', 'API.example', false],
  ['https://api.example', 'example', false],
  ['https://api.example', 'ample', true],
  ['https://api.example', '.example', false],
  ['https://api.example', '*.example', false],
  ['https://api.example', '.api.example', true],
  ['https://api.example', 'api.example:443', false],
  ['https://api.example:6443', 'api.example:443', true],
  ['https://192.0.2.1', '192.0.2.0/24', false],
  ['https://192.0.2.1', '198.51.100.0/24,192.0.2.0/99,2.1,::/0', true],
  ['https://192.0.2.1:6443', '192.0.2.1:6443', false],
  ['https://[2001:db8::1]', '2001:db8:0::1', false],
  ['https://[2001:db8::1]', '[2001:db8::1]:443', false],
  ['https://[2001:db8::1]', '2001:db8::/32', false],
  ['http://api.example', '', false],
] as const)('%s with NO_PROXY=%j uses HTTPS_PROXY: %s', ([server, NO_PROXY, isUsed]) => {
  const proxy = proxyFromEnvironment(server, { HTTPS_PROXY: 'proxy.example:3128', NO_PROXY });
  expect(proxy).toBe(isUsed ? 'http://proxy.example:3128' : undefined);
});

test('capitals outrank small letters, and an unknown kind of proxy is refused without its password', () => {
  const env = { HTTPS_PROXY: 'socks5://a', https_proxy: 'http://b', http_proxy: 'ftp://me:secret@c' };
  expect(proxyFromEnvironment('https://api.example', env)).toBe('socks5://a');
  expect(() => proxyFromEnvironment('http://api.example', env)).toThrow(/^HTTP_PROXY must be an http:.* URL$/);
});

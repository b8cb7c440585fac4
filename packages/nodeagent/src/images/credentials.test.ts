import { expect, test } from 'vitest';
import { credentialsFor, parsePullSecret } from './credentials.ts';

const secret = (key: string, text: string) => ({ text: new Map(), all: new Map([[key, Buffer.from(text)]]) });
const loginsFor = (...registries: string[]) =>
  parsePullSecret(
    secret(
      '.dockerconfigjson',
      JSON.stringify({ auths: Object.fromEntries(registries.map((each) => [each, { username: each }])) }),
    ),
  );

test.each([
  ['https://index.docker.io/v1/', 'nginx:1.27', true],
  ['docker.io', 'team/app', true],
  ['docker.io', 'example.com/app', false],
  ['example.com', 'example.com.example.org/app', false],
  ['example.com', 'example.com:5000/app', false],
  ['http://example.com:5000', 'example.com:5000/app', true],
  ['*.example.com', 'eu.example.com/app', true],
  ['*.example.com', 'example.com/app', false],
  ['example.com/team', 'example.com/other/app', false],
])('a login for %s and the image %s: sent is %s', (registry, image, sent) => {
  expect(credentialsFor(image, loginsFor(registry)).length > 0).toBe(sent);
});

test('the most specific login is tried first', () => {
  const tried = credentialsFor('example.com/team/app', loginsFor('example.com', 'example.com/team'));
  expect(tried.map(({ username }) => username)).toEqual(['example.com/team', 'example.com']);
});

test('the older format is read, and a password may hold a colon', () => {
  const [login] = parsePullSecret(secret('.dockercfg', JSON.stringify({ 'example.com': { auth: btoa('ann:a:b') } })));
  expect(login?.credentials).toMatchObject({ username: 'ann', password: 'a:b' });
});

test('a damaged secret is not quoted', () => {
  expect(() => parsePullSecret(secret('.dockerconfigjson', 'hunter2'))).toThrow(/^it holds no Docker configuration$/);
});

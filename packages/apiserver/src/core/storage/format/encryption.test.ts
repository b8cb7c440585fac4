import { expect, test } from 'vitest';
import { parseSettings } from '../../settings/settings.ts';
import { readEncryptionConfig } from './encryption-config.ts';

const keyNamed = (name: string) => ({ name, secret: Buffer.alloc(32, name).toString('base64') });
const aesgcm = (...names: string[]) => ({ aesgcm: { keys: names.map(keyNamed) } });
const withRules = (...resources: object[]) => readEncryptionConfig({ kind: 'EncryptionConfiguration', resources });
const configure = (...providers: object[]) => withRules({ resources: ['secrets'], providers });
const rule = (pattern: string, provider: object = aesgcm('one')) => ({ resources: [pattern], providers: [provider] });
const json = Buffer.from('{"data":"hunter2"}');

test('only the named resources are sealed', () => {
  const encryption = configure(aesgcm('one'));
  const sealed = encryption.seal('secrets', '/key', json);
  expect(sealed.includes('hunter2')).toBe(false);
  expect(encryption.open('/key', sealed)).toEqual(json);
  expect(encryption.seal('configmaps', '/key', json)).toEqual(json);
});

test('after a rotation, older values still open and are due for a rewrite', () => {
  const sealed = configure(aesgcm('one')).seal('secrets', '/key', json);
  const rotated = configure(aesgcm('two', 'one'));
  expect(rotated.open('/key', sealed)).toEqual(json);
  const values = [sealed, json, rotated.seal('secrets', '/key', json)];
  expect(values.map((value) => rotated.isCurrent('secrets', value))).toEqual([false, false, true]);
});

test('a value opens neither without its key nor in the place of another object', () => {
  const sealed = configure(aesgcm('one')).seal('secrets', '/key', json);
  expect(() => configure(aesgcm('two')).open('/key', sealed)).toThrow('encrypted with the key "one"');
  expect(() => configure(aesgcm('one')).open('/other', sealed)).toThrow('/other');
});

test.each([
  [[{ aescbc: {} }], 'unknown field "aescbc"; it may have aesgcm, identity'],
  [[{ ...aesgcm('one'), identity: {} }], 'either aesgcm or identity'],
  [[{ identity: aesgcm('one') }], 'identity: expected {}'],
  [[{ aesgcm: { keys: [{ name: 'odd', secret: `!${keyNamed('a').secret}` }] } }], 'in base64'],
  [[{ aesgcm: { keys: [{ name: 'short', secret: 'YWJj' }] } }], '16, 24 or 32 bytes'],
  [[], 'providers: expected a list'],
])('the providers %j are refused', (providers, message) => {
  expect(() => configure(...providers)).toThrow(message);
});

test.each([
  ['*.*', 'secrets'],
  ['*.', 'secrets'],
  ['*.apps', 'deployments.apps'],
  ['widgets.example.com', 'widgets.example.com'],
])('%s seals %s', (pattern, collection) => {
  expect(withRules(rule(pattern)).seal(collection, '/key', json).includes('hunter2')).toBe(false);
});

test.each(
  `Secrets * secrets. secret secrets.v1 secrets.core secrets.* v1/secrets secrets,configmaps deployments
   deployments.v1.apps *.app pods/status events.events.k8s.io Widgets.example.com`.split(/\s+/),
)('%s, which would seal nothing, is refused', (pattern) => {
  expect(() => withRules(rule(pattern))).toThrow('resources[0].resources[0]: ');
});

test('an item that an earlier one overrides is refused, and an exception that comes first is not', () => {
  for (const earlier of ['*.*', '*.', 'secrets'])
    expect(() => withRules(rule(earlier, { identity: {} }), rule('secrets'))).toThrow('"secrets" has no effect');
  expect(withRules(rule('events', { identity: {} }), rule('*.*')).seal('events', '/key', json)).toEqual(json);
});

test.each(['secret: KEY"\n  b: c', 'secret:KEY', 'secret: !x KEY', 'secret: *KEY', 'secret: KEY, secret: KEY'])(
  'the error for %j does not quote the key',
  async (field) => {
    const { secret } = keyNamed('one');
    const providers = `[{aesgcm: {keys: [{name: a, ${field.replaceAll('KEY', secret)}}]}}]`;
    const file = `{kind: EncryptionConfiguration, resources: [{resources: [secrets], providers: ${providers}}]}`;
    const reading = parseSettings(file).then(readEncryptionConfig);
    await expect(reading).rejects.toThrow();
    await expect(reading).rejects.not.toThrow(secret.slice(0, 8));
  },
);

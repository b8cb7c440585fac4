import { expect, test } from 'vitest';
import { parseEncryptionConfig } from './encryption-config.ts';

const keyNamed = (name: string) => ({ name, secret: Buffer.alloc(32, name).toString('base64') });
const aesgcm = (...names: string[]) => ({ aesgcm: { keys: names.map(keyNamed) } });
const configure = (...providers: object[]) =>
  parseEncryptionConfig(
    JSON.stringify({ kind: 'EncryptionConfiguration', resources: [{ resources: ['secrets'], providers }] }),
  );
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
  [[{ aescbc: {} }], 'aesgcm or identity'],
  [[{ aesgcm: { keys: [{ name: 'short', secret: 'YWJj' }] } }], '16, 24 or 32 bytes'],
  [[], 'providers must be a list'],
])('the providers %j are refused', (providers, message) => {
  expect(() => configure(...providers)).toThrow(message);
});

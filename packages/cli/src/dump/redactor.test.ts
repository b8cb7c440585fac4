import { generateKeyPairSync } from 'node:crypto';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { withoutFraming } from './pod-logs.ts';
import { Redactor } from './redactor.ts';
import { MAX_LOG_BYTES, tailOf } from './tail.ts';

const key = `${generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' })}`;
const keyLine = key.split('\n')[2] ?? '';
const base64 = (text: string) => Buffer.from(text).toString('base64');

function knowing(values: Record<string, string>): Redactor {
  const redactor = new Redactor();
  redactor.learn(Object.fromEntries(Object.entries(values).map(([name, value]) => [name, base64(value)])));
  return redactor;
}

test.for([
  'run --token=S3cr3tValue --verbose',
  'run --api-key S3cr3tValue',
  'PGPASSWORD="a S3cr3tValue"',
  'generated password: S3cr3tValue for admin',
  '{"access_token": "S3cr3tValue"}',
  JSON.stringify({ msg: JSON.stringify({ clientSecret: 'S3cr3tValue' }) }),
  'Authorization: Bearer S3cr3tValue and more',
  'postgres://app:p@S3cr3tValue@db:5432/app',
  'GET /hook?token=S3cr3tValue&page=2',
  'users:\n- user:\n    token: S3cr3tValue\n    client-key-data: S3cr3tValue\n',
  'got eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJ4In0.S3cr3tValue from the server',
  'coracle join coracle1.eyJzZXJ2ZXIiOiJoS3cr3tValue',
])('a credential is known by its form in %s', (text) => expect(new Redactor().text(text)).not.toContain('S3cr3tValue'));

test.for([
  'secret "db" not found',
  'cannot fetch a token: connection refused',
  'secretName: db-credentials',
  'Basic authentication is off',
  'GET https://10.96.0.1:443/apis/certificates.k8s.io/v1 by me@example.com',
])('%s stays as it is', (text) => expect(new Redactor().text(text)).toBe(text));

test('a private key goes, also in JSON, in base64, with times, and when the log has only one end of it', async () => {
  const redactor = knowing({ other: key.replaceAll(/^[^-].*/gm, 'x') });
  const beginsInside = Buffer.from(key + '.\n'.repeat((MAX_LOG_BYTES - key.length) / 2 + 20));
  const cut = (await tailOf(Readable.from([beginsInside]))).slice(0, 1000);
  for (const text of [
    key,
    JSON.stringify({ key }),
    key.replace(/^/gm, '12:00 '),
    key.split('-----END')[0] ?? '',
    cut,
    key.slice(30),
  ])
    expect(redactor.text(text)).not.toContain(keyLine);
  expect(redactor.text(`key ${base64(key)}`)).toBe('key [redacted]');
});

test("a Secret's value goes in each of its forms, and so do its lines and the password in it", () => {
  const redactor = knowing({
    word: 'o"ar & rüdder\n',
    short: 'test',
    url: 'amqp://app:paddle99@queue',
    file: `[db]\nlicence ${'abc123'.repeat(20)}\n`,
    namespace: 'default',
  });
  const forms = ['o"ar & rüdder', 'o\\"ar & rüdder', encodeURIComponent('o"ar & rüdder'), base64('o"ar & rüdder\n')];
  for (const form of [...forms, 'test', 'paddle99', `licence ${'abc123'.repeat(20)}`])
    expect(redactor.text(`<${form}> latest default`)).toBe('<[redacted]> latest default');
});

test('an object loses its copies of itself and its credentials, and keeps its name', () => {
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': 'hidden', 'other/copy': 'hidden' };
  const metadata = { name: 'postgres', annotations, managedFields: [{ manager: 'hidden' }] };
  const redactor = knowing({ user: 'postgres' });
  const redact = (object: object) => redactor.object(JSON.parse(JSON.stringify(object)));
  expect(redact({ apiVersion: 'v1', kind: 'Secret', metadata, type: 'Opaque', data: { a: 'hidden' } })).toEqual({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'postgres', annotations: { 'other/copy': '[redacted]' } },
    type: 'Opaque',
    data: { a: '[redacted]' },
  });
  const spec = {
    env: [{ name: 'DB_PASSWORD', value: 'hidden' }],
    args: ['--token', 'hidden', '--port', '80'],
    adminPassword: 'hidden',
    templates: [{ kind: 'Secret', stringData: { a: 'hidden' } }],
  };
  const text = JSON.stringify(redact({ kind: 'App', metadata: { name: 'app' }, spec, binaryData: { a: 'hidden' } }));
  expect(text).not.toContain('hidden');
  expect(text).toContain('"--port","80"');
});

test("a line that the runtime has split is joined, so that a Secret's value in it is whole", () => {
  expect(withoutFraming('t1 stdout P pad\nt2 stdout F dle\nt3 stderr F \n')).toBe('t1 paddle\nt3 \n');
});

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { loadKubeconfig } from './kubeconfig.ts';

const folder = mkdtempSync(join(tmpdir(), 'coracle-kubeconfig-'));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

function save(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const withUser = (user) => `# A comment
current-context: &name dev
contexts: [{name: *name, context: {cluster: dev, user: me, namespace: shop}}]
clusters:
- name: dev
  cluster: {server: "https://127.0.0.1:6443", certificate-authority: ca.crt}
users: [{name: me, user: ${user}}]
`;
const plain = withUser('{token: secret}');
save('ca.crt', 'the CA');

test.for([
  ['plain', plain],
  ['a BOM and CRLF', `\ufeff${plain.replaceAll('\n', '\r\n')}`],
  ['lone CRs', plain.replaceAll('\n', '\r')],
  ['UTF-16', Buffer.from(`\ufeff${plain}`, 'utf16le')],
  ['UTF-16, big end first', Buffer.from(`\ufeff${plain}`, 'utf16le').swap16()],
  ['empty documents around it', `---\n---\n${plain}---\n`],
])('a kubeconfig reads the same saved as %s', async ([, content]) => {
  const connection = await loadKubeconfig({ kubeconfig: save('config', content) });
  expect(connection).toMatchObject({
    servers: ['https://127.0.0.1:6443'],
    namespace: 'shop',
    ca: Buffer.from('the CA'),
  });
  expect(await connection.token()).toBe('secret');
});

test('of several files, the first to define a name wins', async () => {
  const first = save('first', 'users: [{name: me, user: {token: mine}}]');
  vi.stubEnv('KUBECONFIG', [first, join(folder, 'absent'), save('second', plain)].join(':'));
  expect(await (await loadKubeconfig()).token()).toBe('mine');
});

test('a credential program supplies the token', async () => {
  const exec = {
    apiVersion: 'client.authentication.k8s.io/v1',
    command: 'echo',
    args: ['{"status": {"token": "made"}}'],
  };
  const connection = await loadKubeconfig({ kubeconfig: save('config', withUser(JSON.stringify({ exec }))) });
  expect(await connection.token()).toBe('made');
});

test('yes is true', async () => {
  const content = plain.replace('certificate-authority: ca.crt', 'insecure-skip-tls-verify: yes');
  expect(await loadKubeconfig({ kubeconfig: save('config', content) })).toHaveProperty('insecure', true);
});

const idToken = (exp) => `e30.${Buffer.from(JSON.stringify({ exp })).toString('base64url')}.a`;
const oidc = (exp) => `{auth-provider: {name: oidc, config: {id-token: ${idToken(exp)}}}}`;
const running = (script, more = '') =>
  `{exec: {apiVersion: client.authentication.k8s.io/v1, command: sh, args: [-c, ${JSON.stringify(script)}], ${more}}}`;
save('token', 'filed\n');

test.for([
  ['{token: own, tokenFile: token}', 'filed'],
  ['{token: own, tokenFile: absent}', 'own'],
  [running('exit 1').replace('{', '{token: own, '), 'own'],
  ['{token: own, as: null, exec: null, unknown: 1}', 'own'],
  [oidc(9e9), idToken(9e9)],
])('the token of the user %s is %s', async ([user, token]) => {
  expect(await (await loadKubeconfig({ kubeconfig: save('config', withUser(user)) })).token()).toBe(token);
});

test.for([
  ['{auth-provider: {name: gcp}}', 'the auth-provider "gcp" is not supported'],
  [oidc(1), '"oidc" has no id-token that is still valid'],
  ['{token: a, username: b}', 'a token and a username cannot both be set'],
  ['{token: 1234}', 'user.token must be a string'],
  ['{tokenFile: absent}', 'cannot read the token file'],
  ['{as-uid: a}', 'need a user to impersonate'],
  ['{as: a, as-groups: b}', 'user.as-groups must be a list'],
  ['{client-certificate: ca.crt}', 'needs a client-key'],
  ['{client-certificate: ca.crt, client-certificate-data: YQ==}', 'cannot both be set'],
  ['{}}, {name: me, user: {}', 'it is defined twice'],
  [running('true').replace('/v1', '/v1alpha1'), 'exec.apiVersion must be'],
  [running('true', 'installHint: Get it.').replace('sh,', './absent,'), 'it is not installed\nGet it.'],
  [running('true', 'interactiveMode: Always'), 'standard input is not a terminal'],
  [running('true'), 'neither a token nor a certificate'],
  [running('exit 3'), 'exited with code 3'],
  [running('exec yes 2>&-'), 'printed more than'],
  [running('echo apiVersion: v2'), 'it answered in v2'],
])('the user %s is refused', async ([user, message]) => {
  const loading = loadKubeconfig({ kubeconfig: save('config', withUser(user)) });
  await expect(loading).rejects.toThrow(`the user "me" of the kubeconfig ${join(folder, 'config')}: `);
  await expect(loading).rejects.toThrow(message);
});

test.for([
  ['users: [{token: secret\nclusters: 1', /config: line 2: missed comma between flow collection entries$/],
  ['', /sets no current-context/],
  [plain.replace('name: me', 'name: you'), /has no user named "me"/],
  [plain.replace('https://', ''), /"127.0.0.1:6443", which is not an https/],
  [plain.replace('ca.crt', 'ca.crt, proxy-url: ftp://a'), /proxy-url must be an http/],
  [plain.replace('ca.crt', 'ca.crt, insecure-skip-tls-verify: true'), /cannot go with a certificate-authority/],
  [plain.replace('ca.crt', 'lost.crt'), /cannot read lost.crt/],
])('a wrong kubeconfig is refused with the cause: %#', async ([content, message]) => {
  await expect(loadKubeconfig({ kubeconfig: save('config', content) })).rejects.toThrow(message);
});

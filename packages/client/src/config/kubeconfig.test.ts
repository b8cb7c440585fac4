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

test.for([
  ['users: [{token: secret\nclusters: 1', /config: line 2: missed comma between flow collection entries$/],
  ['', /sets no current-context/],
  [plain.replace('name: me', 'name: you'), /has no user named "me"/],
  [plain.replace('https://', ''), /"127.0.0.1:6443", which is not an https/],
  [plain.replace('ca.crt', 'lost.crt'), /cannot read lost.crt/],
])('a wrong kubeconfig is refused with the cause: %#', async ([content, message]) => {
  await expect(loadKubeconfig({ kubeconfig: save('config', content) })).rejects.toThrow(message);
});

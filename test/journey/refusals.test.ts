import { once } from 'node:events';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import {
  attempt,
  coracleEntry,
  leftovers,
  processesOf,
  requireOrSkip,
  type Tool,
  commandTest as test,
  until,
} from '../support/index.ts';

async function refusal(coracle: Tool, args: string): Promise<string> {
  const { code, stderr } = await coracle.attempt(args);
  expect(code).toBe(1);
  expect(stderr).not.toMatch(/^ +at /m);
  return stderr;
}

test('without root, up names the two cures', async ({ folder }) => {
  // In a user namespace with no mapping, everyone is nobody.
  const { stderr } = await attempt('unshare', ['--user', process.execPath, coracleEntry, 'up', '--dir', folder.root]);
  expect(stderr).toMatch(/needs root.*sudo.*--nodes 0/);
  expect(readdirSync(folder.root)).toEqual([]);
});

test('a missing program is named with its package', async ({ coracle, folder, scratch }) => {
  const { stderr } = await coracle.attempt('up --nodes 0', { env: { PATH: scratch } });
  expect(stderr).toBe(
    'error: Cannot find etcd on this machine. Run: sudo apt-get install etcd-server  # or: coracle setup\n',
  );
  expect(readdirSync(folder.root)).toEqual([]);
});

test('a busy port is named', async ({ coracle, folder }) => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { port } = server.address();
  expect(await refusal(coracle, `up --nodes 0 --port ${port}`)).toMatch(
    new RegExp(`Port ${port} is already in use.*--port`),
  );
  expect(readdirSync(folder.root)).toEqual([]);
});

test.for([
  ['up --nodes two', 'must be a whole number'],
  ['up --nodes 0 --port 70000', '--port must be a whole number from 1 to 65535'],
  ['up --mount /no/such/folder', 'there is no such folder'],
  ['up --registry-mirror localhost:5000', 'must be a URL'],
  ['node add --taint dedicated', 'KEY[=VALUE]:EFFECT'],
  ['status', 'There is no cluster in'],
])('coracle %s is refused', async ([args, message], { coracle }) => {
  expect(await refusal(coracle, args)).toContain(message);
});

test("a folder of the user's own is neither overwritten nor purged", async ({ coracle, folder }) => {
  onTestFinished(() => rmSync(folder.root, { recursive: true, force: true }));
  mkdirSync(join(folder.root, 'images'));
  expect(await refusal(coracle, 'up --nodes 0')).toContain('Choose another --dir');
  await coracle('down --purge');
  expect(readdirSync(folder.root)).toEqual(['images']);
});

test('when a component cannot start, its words are shown and nothing is left', async ({ coracle, folder, skip }) => {
  requireOrSkip({ skip }, 'nodes');
  expect(await refusal(coracle, 'up --nodes 1 --flag scheduler:no-such-flag')).toMatch(
    /scheduler exited.*no-such-flag/s,
  );
  expect(await leftovers(folder)).toEqual([]);
});

test('Ctrl-C during up leaves nothing running', async ({ coracle, folder }) => {
  // With an etcd that is never there, `up` waits until it is interrupted.
  const starting = coracle.start('up --nodes 0 --flag apiserver:etcd-servers=https://127.0.0.1:1');
  await until(() => processesOf(folder).length > 0);
  starting.kill('SIGINT');
  await once(starting, 'exit');
  expect(processesOf(folder)).toEqual([]);
});

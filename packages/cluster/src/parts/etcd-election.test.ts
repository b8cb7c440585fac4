import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { pickPort } from '../system/ports.ts';
import { createAuthority } from './credentials/certificates.ts';
import { callElection, mayBeCalled } from './etcd-election.ts';
import { toFlags } from './supervisor/component.ts';

test('a lone member stands for election when it is called', async () => {
  const data = mkdtempSync(join(tmpdir(), 'coracle-election-'));
  const [client, peer] = [`http://127.0.0.1:${await pickPort()}`, `https://127.0.0.1:${await pickPort()}`];
  const flags = toFlags({
    'data-dir': data,
    'listen-client-urls': client,
    'advertise-client-urls': client,
    'listen-peer-urls': peer,
    'peer-auto-tls': true,
    // By itself it would wait for 50 s or more.
    'heartbeat-interval': 10_000,
    'election-timeout': 50_000,
    'initial-election-tick-advance': false,
  });
  const etcd = spawn('etcd', flags, { stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(etcd, 'exit');
  onTestFinished(async () => {
    etcd.kill('SIGKILL');
    await exited;
    rmSync(data, { recursive: true });
  });
  let log = '';
  etcd.stderr.on('data', (chunk) => {
    log += chunk;
  });
  await vi.waitUntil(() => callElection(peer, { rejectUnauthorized: false }).then(() => /became leader/.test(log)), {
    timeout: 60_000,
  });
  expect(log).toMatch(/received MsgTimeoutNow.*became leader/s);
});

test('a member that lists nobody, since it is still reading its log, is asked again', async () => {
  const lists = ['[]', '[]'];
  const paths: unknown[] = [];
  const peer = createServer(createAuthority('peer'), (request, response) => {
    paths.push(request.url);
    response.setHeader('x-etcd-cluster-id', '1').end(lists.shift() ?? '[{"id":7}]');
  });
  onTestFinished(() => void peer.close());
  const port = await pickPort();
  await once(peer.listen(port, '127.0.0.1'), 'listening');
  await callElection(`https://127.0.0.1:${port}`, { rejectUnauthorized: false });
  expect(paths.slice(0, 4)).toEqual(['/members', '/members', '/members', '/raft']);
});

test('the calls end, and their connection closes, once they are called off', async () => {
  const ready = new AbortController();
  let calls = 0;
  const peer = createServer(createAuthority('peer'), (request, response) => {
    if (request.url === '/raft' && ++calls === 2) ready.abort();
    response.setHeader('x-etcd-cluster-id', '1').end('[{"id":7}]');
  });
  onTestFinished(() => void peer.close());
  peer.keepAliveTimeout = 0;
  const closed = once(peer, 'connection').then(([socket]) => new Promise((resolve) => socket.on('close', resolve)));
  const port = await pickPort();
  await once(peer.listen(port, '127.0.0.1'), 'listening');
  await callElection(`https://127.0.0.1:${port}`, { rejectUnauthorized: false }, ready.signal);
  await closed;
  expect(calls).toBe(2);
});

test("a user's own timings stand", () => {
  expect(mayBeCalled('3.5', ['--election-timeout', '900'])).toBe(false);
  expect(mayBeCalled('3.5', ['--quota-backend-bytes=1', '--log-outputs=/var/log/cluster'])).toBe(true);
});

test('only the versions that are known to bear the call get it', () => {
  const versions = ['3.3', '3.4', '3.5', '3.6', '3.10', '4.0', undefined];
  expect(versions.filter((version) => mayBeCalled(version, []))).toEqual(['3.3', '3.4', '3.5']);
});

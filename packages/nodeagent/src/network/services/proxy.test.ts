import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { test as base, expect, vi } from 'vitest';
import { endpoint, network, service, slice } from '../network.fixture.ts';
import { ServicePlanner } from './plans.ts';
import { RETRY_MS, ServiceProxy } from './proxy.ts';
import { CHECK_MS, NftTable } from './table.ts';

/** A proxy over the real nft, in a network namespace of its own. */
const test = base.extend({
  async node({}, use) {
    const holder = spawn('unshare', ['--map-root-user', '--net', 'sh', '-c', 'echo; read _']);
    await once(holder.stdout, 'data');
    const enter = ['--target', `${holder.pid}`, '--user', '--net', '--preserve-credentials'];
    const env = { PATH: `${process.env.PATH}:/usr/sbin` };
    // nft opens /dev/stdin by name, which a socket does not allow.
    const nft = (args, input = '') =>
      execFileSync('nsenter', [...enter, 'sh', '-c', 'cat | nft "$@"', 'sh', ...args], {
        input,
        env,
        encoding: 'utf8',
        stdio: 'pipe',
      });
    const events = [];
    const record = ({ metadata }, reason, message) => events.push(`${metadata.name} ${reason}: ${message}`);
    const table = new NftTable(network, async (args, commands) => nft(args, `${commands.join('\n')}\n`));
    const proxy = new ServiceProxy(table, { follow() {}, forgetMissed() {} }, { normal: record, warning: record });
    const planner = new ServicePlanner('here', network.clusterRange);
    await use({
      nft,
      events,
      sync: (...services) => proxy.sync(planner.plan(services)),
      served: () =>
        [...nft(['list', 'map', 'ip', 'coracle', 'addresses']).matchAll(/goto any\/shop\/(\w+)/g)]
          .map(([, name]) => name)
          .sort(),
    });
    holder.stdin.end();
    vi.useRealTimers();
  },
});

const numbered = (n, spec = {}, status = undefined) => ({
  service: service(`s${n}`, { clusterIP: `10.96.0.${n}`, ...spec }, status),
  slices: [slice([endpoint('10.244.1.2')])],
});
/** The API server lets no such timeout through. It stands for whatever some kernel may lack. */
const refusable = { sessionAffinity: 'ClientIP', sessionAffinityConfig: { clientIP: { timeoutSeconds: -1 } } };

test('rules that nft refuses fail their own Services, which are told once', async ({ node }) => {
  const services = [1, 2, 3, 4, 5].map((n) => numbered(n, n % 2 ? {} : refusable));
  await node.sync(...services);
  await node.sync(...services, numbered(6));
  expect(node.served()).toEqual(['s1', 's3', 's5', 's6']);
  expect(node.events.toSorted()).toEqual([
    expect.stringMatching(/^s2 FailedToLoadRules: .* nftables refused its rules: \w/),
    expect.stringMatching(/^s4 FailedToLoadRules/),
  ]);
});

test('a Service that is changed for the worse loses its old rules, is tried again, and recovers', async ({ node }) => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const [other, worse] = [numbered(1), numbered(2, refusable)];
  await node.sync(other, numbered(2));
  node.nft(['add', 'chain', 'ip', 'coracle', 'witness']);
  await node.sync(other, worse);
  expect(node.served()).toEqual(['s1']);
  expect(node.nft(['list', 'ruleset']), 'the table was not replaced').toContain('witness');

  vi.setSystemTime(Date.now() + RETRY_MS);
  await node.sync(other, worse);
  await node.sync(other, numbered(2));
  expect(node.served()).toEqual(['s1', 's2']);
  expect(node.events.map((event) => event.split(':')[0])).toEqual([
    's2 FailedToLoadRules',
    's2 FailedToLoadRules',
    's2 LoadedRules',
  ]);
});

test('a table that someone flushed is put back, and no Service is blamed', async ({ node }) => {
  const first = numbered(1);
  await node.sync(first);
  node.nft(['flush', 'ruleset']);
  await node.sync(first, numbered(2));
  expect([node.served(), node.events]).toEqual([['s1', 's2'], []]);
});

test('it is also put back if no Service changes', async ({ node }) => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const only = numbered(1);
  await node.sync(only);
  node.nft(['flush', 'ruleset']);
  vi.advanceTimersByTime(CHECK_MS);
  await node.sync(only);
  expect([node.served(), node.events]).toEqual([['s1'], []]);
});

test('a Service may have hundreds of source ranges, and they may overlap', async ({ node }) => {
  const loadBalancerSourceRanges = ['10.0.0.0/8', ...Array.from({ length: 200 }, (_, n) => `10.250.${n}.0/28`)];
  const status = { loadBalancer: { ingress: [{ ip: '10.97.0.1' }] } };
  await node.sync(numbered(1, { type: 'LoadBalancer', loadBalancerSourceRanges }, status));
  expect(node.nft(['list', 'chain', 'ip', 'coracle', 'sources/shop/s1']).match(/return/g)).toHaveLength(201);
  expect(node.events).toEqual([]);
});

test('a Service whose ports and addresses multiply past the limit is told so', async ({ node }) => {
  const ports = Array.from({ length: 250 }, (_, n) => ({ name: `p${n}`, protocol: 'TCP', port: n + 1 }));
  await node.sync(numbered(1, { ports, externalIPs: ports.map(({ port }) => `10.99.0.${port}`) }), numbered(2));
  expect(node.served()).toEqual(['s2']);
  expect(node.events).toEqual([expect.stringMatching(/^s1 FailedToLoadRules: .* 50000 is the most/)]);
});

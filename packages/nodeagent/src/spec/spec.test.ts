import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { container, pod } from '../pods/pods.fixture.ts';
import { cgroupFiles, PodCgroups, sliceProperties } from '../real/host/cgroups.ts';
import { parseResolvConf } from '../system/resolv-conf.ts';
import { podDns, podHostname } from './names.ts';
import { podLimits } from './resources.ts';
import { containerSecurity, unenforceable } from './security.ts';

describe('names', () => {
  const cluster = { clusterDns: '10.96.0.10', clusterDomain: 'cluster.local' };
  const node = parseResolvConf('# note\r\nnameserver 192.0.2.53\r\nsearch lan. .\r\noptions edns0\r\n');

  test("the policy picks the cluster's resolver, the node's or none", () => {
    expect(podDns(pod({ dnsConfig: { options: [{ name: 'ndots', value: '1' }] } }), node, cluster)).toEqual({
      servers: ['10.96.0.10'],
      searches: ['shop.svc.cluster.local', 'svc.cluster.local', 'cluster.local', 'lan'],
      options: ['ndots:1'],
    });
    expect(podDns(pod({ hostNetwork: true }), node, cluster)).toEqual({
      servers: ['192.0.2.53'],
      searches: ['lan'],
      options: ['edns0'],
    });
    expect(podDns(pod({ dnsPolicy: 'None' }), node, cluster).servers).toEqual([]);
  });

  test("a resolver on the node's loopback is reached through the cluster's", () => {
    expect(podDns(pod({ dnsPolicy: 'Default' }), parseResolvConf('nameserver 127.0.0.53'), cluster).servers).toEqual([
      '10.96.0.10',
    ]);
  });

  test('a host name fits the kernel', () => {
    expect(podHostname(pod({}, { metadata: { name: `${'a'.repeat(62)}-b` } }), cluster)).toBe('a'.repeat(62));
    expect(() => podHostname(pod({ subdomain: 'x'.repeat(50), setHostnameAsFQDN: true }), cluster)).toThrow(
      'is too long',
    );
  });
});

describe("a pod's cgroup", () => {
  const limited = container('a', { resources: { requests: { cpu: '1' }, limits: { cpu: '1500m', memory: '1Mi' } } });

  test('has limits only if every container does', () => {
    expect(cgroupFiles(podLimits(pod({ containers: [limited, container('b')] })), 1)).toEqual({ 'cpu.shares': '1024' });
  });

  test("is written in version 2's units", () => {
    const files = cgroupFiles(podLimits(pod({ containers: [limited] })), 2);
    expect(files).toEqual({ 'cpu.weight': '39', 'cpu.max': '150000 100000', 'memory.max': '1048576' });
  });

  test('has its limit on processes under either version and either driver', () => {
    const limits = { ...podLimits(pod()), maxPids: 50 };
    for (const version of [1, 2] as const) expect(cgroupFiles(limits, version)).toMatchObject({ 'pids.max': '50' });
    expect(sliceProperties(limits)).toContain('TasksMax=50');
  });

  test.for([
    [true, '0'],
    [false, undefined],
  ] as const)(
    'under version 2 with swap accounting %s, has the swap limit %s',
    async ([isAccounted, limit], context) => {
      const mount = mkdtempSync(join(tmpdir(), 'coracle-cgroups-'));
      context.onTestFinished(() => rmSync(mount, { recursive: true }));
      mkdirSync(join(mount, 'kubepods/poda'), { recursive: true });
      writeFileSync(join(mount, 'cgroup.controllers'), 'memory');
      if (isAccounted) writeFileSync(join(mount, 'kubepods/memory.swap.max'), 'max');
      const cgroups = new PodCgroups('/', mount);
      await cgroups.limit('a', podLimits(pod({ containers: [limited] })), 'cgroupfs');
      const file = join(mount, 'kubepods/poda/memory.swap.max');
      expect(existsSync(file) ? readFileSync(file, 'utf8') : undefined).toBe(limit);
      expect(cgroups.limitsSwap).toBe(isAccounted);
    },
  );

  test('is a slice under systemd', () => {
    expect(new PodCgroups('/node-1').parent('a-b', 'systemd')).toBe('node_1-kubepods-poda_b.slice');
  });
});

describe('security', () => {
  const bare = { appArmor: false, strictSupplementalGroups: false, recursiveReadOnlyMounts: false };

  test.each([
    [{ hostUsers: false }, 'hostUsers'],
    [{ securityContext: { appArmorProfile: { type: 'RuntimeDefault' } } }, 'AppArmor'],
    [{ securityContext: { supplementalGroupsPolicy: 'Strict' } }, 'Strict'],
    [{ containers: [container('a', { volumeMounts: [{ recursiveReadOnly: 'Enabled' }] })] }, 'recursiveReadOnly'],
  ])('%j cannot be enforced by a bare node', (spec, word) => {
    expect(unenforceable(pod(spec), bare)).toContain(word);
  });

  test('SELinux labels, and settings that ask for nothing, are no obstacle', () => {
    const securityContext = { seLinuxOptions: { level: 's0' }, appArmorProfile: { type: 'Unconfined' } };
    expect(unenforceable(pod({ securityContext }), bare)).toBeUndefined();
  });

  test.each([0, 2 ** 32, 'nobody'])('runAsNonRoot does not trust an image whose user is %s', (user) => {
    const options = { image: { id: '', names: [], sizeBytes: 0, user }, seccompDirectory: '/' };
    expect(() => containerSecurity(pod({ securityContext: { runAsNonRoot: true } }), container('a'), options)).toThrow(
      'runAsNonRoot',
    );
  });
});

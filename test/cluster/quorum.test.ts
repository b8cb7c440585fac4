import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigMaps, Leases, Pods, Services } from '@coracle/api';
import { expect, onTestFinished } from 'vitest';
import { clusterTest, eventually, fetchPage, suspend, until, usualEtcdTimeout } from '../support/index.ts';

const graceSeconds = 10;
const test = clusterTest({
  replicas: 3,
  nodes: 1,
  images: ['busybox:1.36'],
  flags: {
    apiserver: [usualEtcdTimeout],
    'controller-manager': [`--node-monitor-grace-period=${graceSeconds}s`],
    nodeagent: ['--node-status-update-frequency=2s'],
  },
});

/** Serves a text that differs with every start. */
const container = {
  name: 'web',
  image: 'busybox:1.36',
  command: ['sh', '-c', 'cat /proc/sys/kernel/random/uuid >/tmp/index.html; exec httpd -f -h /tmp'],
  resources: { limits: { memory: '32Mi' } },
};

test('a container serves through a loss of quorum that outlasts the grace of its node', {
  timeout: 240_000,
}, async ({ cluster, client, namespace }) => {
  const metadata = { namespace, name: 'web', labels: { app: 'web' } };
  const spec = { containers: [container], terminationGracePeriodSeconds: 0 };
  await eventually(() => client.apply(Pods, { metadata, spec }));
  const service = await client.apply(Services, {
    metadata,
    spec: { selector: metadata.labels, ports: [{ port: 80 }] },
  });
  const page = () => fetchPage(`http://${service.spec.clusterIP}/`);
  const first = await eventually(page);

  const members = ['etcd/2', 'etcd/3'].map((name) => cluster.pid(name));
  const resume = () => {
    for (const pid of members) process.kill(pid, 'SIGCONT');
  };
  onTestFinished(resume);
  await suspend(...members);
  await expect(client.create(ConfigMaps, { metadata })).rejects.toThrow('etcd');
  for (let second = 0; second < 2 * graceSeconds; second++) {
    expect(await page()).toBe(first);
    await sleep(1000);
  }

  resume();
  const judgedAt = Date.now() + graceSeconds * 1000;
  const leader = { namespace: 'kube-system', name: 'kube-controller-manager' };
  await until(async () => Date.parse((await client.get(Leases, leader)).spec.renewTime) > judgedAt);
  expect((await client.get(Pods, metadata)).metadata.deletionTimestamp).toBeUndefined();
  expect(await eventually(page)).toBe(first);
});

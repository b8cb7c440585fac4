import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Deployments, Nodes, Services } from '@coracle/api';
import { status } from '@coracle/cluster';
import { afterAll, expect } from 'vitest';
import { removeBridge } from '../../packages/cluster/src/parts/network/bridge.ts';
import { sendSignal } from '../../packages/cluster/src/system/processes.ts';
import { clusterTest, eventually, fetchPage, imageArchive, processesOf, until } from '../support/index.ts';

const shared = mkdtempSync(join(tmpdir(), 'coracle shared '));
afterAll(() => rmSync(shared, { recursive: true }));

const test = clusterTest({ nodes: 1, images: [], mounts: [{ source: shared, target: '/shared' }] });

/** Adds a line to a claimed volume at each start, and serves that volume and the shared folder. */
const diary = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: diary}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: diary}
spec:
  selector: {matchLabels: {app: diary}}
  template:
    metadata: {labels: {app: diary}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: diary
        image: busybox:1.36
        command: [sh, -c, 'echo started >>/www/own/starts; exec httpd -f -h /www']
        resources: {limits: {memory: 32Mi}}
        volumeMounts: [{name: own, mountPath: /www/own}, {name: shared, mountPath: /www/shared}]
      volumes: [{name: own, persistentVolumeClaim: {claimName: diary}}, {name: shared, hostPath: {path: /shared}}]
---
apiVersion: v1
kind: Service
metadata: {name: diary}
spec: {selector: {app: diary}, ports: [{port: 80}]}
`;
const diaryName = { namespace: 'default', name: 'diary' };

test('image load takes a compressed archive, and refuses what is no image', async ({ cluster, scratch }) => {
  const file = join(scratch, 'image');
  writeFileSync(file, 'not an image');
  expect((await cluster.coracle.attempt(`image load ${file}`)).stderr).toContain(`${file} is not an image archive`);
  writeFileSync(file, gzipSync(readFileSync(await imageArchive('busybox:1.36'))));
  expect(await cluster.coracle(`image load ${file}`)).toBe('Loaded docker.io/library/busybox:1.36');
});

test('a pod sees the folder that --mount shares', async ({ cluster, client }) => {
  writeFileSync(join(shared, 'note'), 'from the machine');
  await cluster.coracle('apply -f -', { input: diary });
  const { spec } = await client.get(Services, diaryName);
  expect(await eventually(() => fetchPage(`http://${spec.clusterIP}/shared/note`))).toBe('from the machine');
});

test('after a reboot, up brings back the objects, the volume and the workload', async ({ cluster, client }) => {
  const before = await client.get(Deployments, diaryName);
  // The supervisors come last in the list and must die first.
  for (const { pid } of (await status(cluster.folder)).reverse()) sendSignal(Number(pid), 'SIGKILL');
  await until(() => processesOf(cluster.folder).length === 0);
  await removeBridge(cluster.folder.id);

  await cluster.coracle('up');
  expect((await eventually(() => client.get(Deployments, diaryName))).metadata.uid).toBe(before.metadata.uid);
  const { spec } = await client.get(Services, diaryName);
  expect(await eventually(() => fetchPage(`http://${spec.clusterIP}/own/starts`))).toBe('started\nstarted\n');
});

test('a node is added with labels, taints and the loaded images, and can be stopped, started and removed', async ({
  cluster,
  client,
}) => {
  await cluster.coracle(
    'node add extra --label disk=ssd --label node-role.kubernetes.io/worker= --taint slow=yes:NoSchedule',
  );
  const node = await client.get(Nodes, { name: 'extra' });
  expect(node.metadata.labels).toMatchObject({ disk: 'ssd', 'node-role.kubernetes.io/worker': '' });
  expect(node.spec.taints).toEqual([{ key: 'slow', value: 'yes', effect: 'NoSchedule' }]);
  expect(await cluster.node('extra').run('ctr --namespace k8s.io images list')).toContain('busybox:1.36');
  expect((await cluster.coracle.attempt('node add extra')).stderr).toContain('already a node extra');

  await cluster.coracle('node stop node-1');
  expect(processesOf(cluster.folder).join('\n')).not.toMatch(/httpd|nodes\/node-1/);
  await cluster.coracle('node start node-1');
  const { spec } = await client.get(Services, diaryName);
  expect(await eventually(() => fetchPage(`http://${spec.clusterIP}/shared/note`))).toBe('from the machine');

  await cluster.coracle('node remove extra');
  expect(await client.find(Nodes, { name: 'extra' })).toBeUndefined();
  expect(readFileSync(join(shared, 'note'), 'utf8')).toBe('from the machine');
});

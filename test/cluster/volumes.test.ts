import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  LOCAL_VOLUME_ROOT,
  Nodes,
  PersistentVolumeClaims,
  PersistentVolumes,
  Pods,
  pendingDeletionOrders,
} from '@coracle/api';
import { afterAll, expect } from 'vitest';
import { readSnapshot, writeSnapshot } from '../../packages/cluster/src/snapshot/file.ts';
import { mount, podTest, shell } from '../pods/pods.fixture.ts';
import { eventually, type TestCluster, until } from '../support/index.ts';

// The volumes lie in a folder of the user's, beside one that only looks like a volume.
const shared = mkdtempSync(join(tmpdir(), 'coracle-volumes-'));
const lookalike = `pvc-${randomUUID()}`;
mkdirSync(join(shared, lookalike));
writeFileSync(join(shared, lookalike, 'note'), 'mine\n');
afterAll(() => rmSync(shared, { recursive: true }));

const mounts = [{ source: shared, target: LOCAL_VOLUME_ROOT }];
const noteIn = (volume: string) => readFileSync(join(shared, volume, 'note'), 'utf8').trim();
const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } };

const test = podTest({ nodes: 1, images: ['busybox:1.36'], mounts }, ['etcdctl']).extend<{
  /** Makes a claim with its own name in a note, and returns the name of its volume. */
  fill(name: string): Promise<string>;
}>({
  fill: ({ client, pods, kubectl, namespace }, use) =>
    use(async (name) => {
      await client.create(PersistentVolumeClaims, { metadata: { namespace, name }, spec });
      await pods.output(name, {
        volumes: [{ name: 'd', persistentVolumeClaim: { claimName: name } }],
        containers: [shell('main', `echo ${name} >/d/note`, { volumeMounts: [mount('d', '/d')] })],
      });
      await kubectl(`delete pod ${name}`);
      return (await client.get(PersistentVolumeClaims, { namespace, name })).spec.volumeName ?? '';
    }),
});

/** Copies a snapshot with some members replaced, and checksums to match. */
async function repack(from: string, to: string, changes: Record<string, string>): Promise<void> {
  const folder = mkdtempSync(`${to}-`);
  await readSnapshot(from, folder);
  for (const [name, text] of Object.entries(changes)) writeFileSync(join(folder, name), text);
  const names = readdirSync(folder).filter((name) => name !== 'snapshot.json');
  await writeSnapshot(to, Object.fromEntries(names.map((name) => [name, join(folder, name)])));
}

const orphans = async ({ coracle }: TestCluster) => JSON.parse(await coracle('status --json')).orphanedVolumes ?? [];

test('what a restore orphans is kept and listed, and the newer snapshot finds it again', async ({
  cluster,
  fill,
  namespace,
  scratch,
}) => {
  await cluster.coracle(`snapshot save ${scratch}/old`);
  const name = await fill('newer');
  await cluster.coracle(`snapshot save ${scratch}/new`);
  expect((await cluster.coracle.attempt(`volume prune ${name}`)).stderr).toContain('is not an orphaned volume');

  await cluster.coracle(`snapshot restore ${scratch}/old`);
  expect(await orphans(cluster)).toEqual([{ name, node: 'node-1', claim: `${namespace}/newer` }]);
  expect(await cluster.coracle('status')).toMatch(new RegExp(`${name} +node-1[^]*coracle volume prune`));

  await cluster.coracle(`snapshot restore ${scratch}/new`);
  expect(await orphans(cluster)).toEqual([]);
  expect(noteIn(name)).toBe('newer');
});

test('a snapshot with volumes resets the data under a running pod, and a failed restore leaves it', async ({
  cluster,
  client,
  pods,
  namespace,
  scratch,
}) => {
  const [file, bad] = [join(scratch, 'seeded'), join(scratch, 'bad')];
  await client.create(PersistentVolumeClaims, {
    metadata: { namespace, name: 'db' },
    spec: { ...spec, storageClassName: 'standard' },
  });
  await client.create(PersistentVolumes, {
    metadata: { name: 'by-hand' },
    spec: { accessModes: spec.accessModes, capacity: spec.resources.requests, hostPath: { path: '/data/by-hand/' } },
  });
  await client.create(PersistentVolumeClaims, {
    metadata: { namespace, name: 'log' },
    spec: { ...spec, storageClassName: '', volumeName: 'by-hand' },
  });
  // At any one moment, the two volumes' counts differ by at most one.
  const count = `trap exit TERM; wc -l /db/count /log/count >/db/at-start
    while :; do echo >>/db/count; echo >>/log/count; sleep 0.01; done`;
  await pods.create('db', {
    volumes: ['db', 'log'].map((name) => ({ name, persistentVolumeClaim: { claimName: name } })),
    containers: [shell('main', count, { volumeMounts: [mount('db', '/db'), mount('log', '/log')] })],
  });
  await pods.ready('db');
  const inDb = (script: string) => eventually(() => pods.exec('db', `cd /db; ${script}`));
  const describe = `stat -c '%N %u:%g %a %h %s' rows twin link; stat -c '%u %a' .; du -k holes; cat rows /log/rows; ls`;
  const seeded = await inDb(`until [ -s /log/count ]; do sleep 0.1; done
    echo seeded | tee rows >/log/rows; chown 999:998 rows .; chmod 2750 rows; chmod 700 .
    ln -f rows twin; ln -sf /etc/passwd link; dd of=holes bs=1M seek=500 count=0 </dev/null 2>/dev/null; ${describe}`);

  await cluster.coracle(`snapshot save --volumes ${file}`);
  const changed = await inDb(`echo changed | tee rows >/log/rows; touch later; ${describe}`);

  await repack(file, bad, { 'service-account.key': 'no key' });
  expect((await cluster.coracle.attempt(`snapshot restore ${bad}`)).stderr).toContain('earlier state is back in place');
  expect(await inDb(describe)).toBe(changed);

  const volumes = [{ node: 'node-1', path: '/../../../../outside', claim: 'a/b', member: 'volume-0.tar' }];
  await repack(file, bad, { 'volumes.json': JSON.stringify(volumes) });
  expect((await cluster.coracle.attempt(`snapshot restore ${bad}`)).stderr).toContain('not a plain path');

  await cluster.coracle(`snapshot restore ${file}`);
  expect(await inDb(describe)).toBe(seeded);
  const [first = 0, second = 0] = (await inDb('grep total at-start >/dev/null && cat at-start')).match(/\d+/g) ?? [];
  expect([0, 1]).toContain(Number(first) - Number(second));
  expect(readdirSync(shared).filter((name) => name.startsWith('.'))).toEqual([]);
  await client.delete(Pods, { namespace, name: 'db' });
});

test('a node that was off deletes what the policy says, and prune deletes the rest of what it made', async ({
  cluster,
  client,
  kubectl,
  fill,
}) => {
  const [deleted = '', early = '', retained = ''] = await Promise.all(['deleted', 'early', 'retained'].map(fill));
  await cluster.coracle('node stop node-1');

  await client.patch(PersistentVolumes, { name: retained }, { spec: { persistentVolumeReclaimPolicy: 'Retain' } });
  await kubectl(`delete pv ${early} ${retained} --wait=false`);
  await kubectl('delete pvc deleted early retained');
  // A copy of a provisioned volume, aimed at the user's folder, and released from the start.
  await client.create(PersistentVolumes, {
    metadata: { name: lookalike, annotations: { 'pv.kubernetes.io/provisioned-by': 'coracle.dev/local' } },
    spec: {
      accessModes: spec.accessModes,
      capacity: spec.resources.requests,
      persistentVolumeReclaimPolicy: 'Delete',
      claimRef: { namespace: 'default', name: 'gone', uid: randomUUID() },
      local: { path: `${LOCAL_VOLUME_ROOT}/${lookalike}` },
      nodeAffinity: {
        required: {
          nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['node-1'] }] }],
        },
      },
    },
  });
  for (const name of [deleted, early, retained, lookalike])
    await until(async () => !(await client.find(PersistentVolumes, { name })));

  await cluster.coracle('node start node-1');
  await eventually(async () => expect(pendingDeletionOrders(await client.get(Nodes, { name: 'node-1' }))).toEqual([]));
  expect([deleted, early].filter((name) => existsSync(join(shared, name)))).toEqual([]);
  expect(noteIn(retained)).toBe('retained');

  expect(await cluster.coracle('volume prune')).toBe(`Deleted ${retained} on node-1.`);
  expect(existsSync(join(shared, retained))).toBe(false);
  expect(noteIn(lookalike)).toBe('mine');
});

import { chmodSync, existsSync, readFileSync, rmSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { DataFolder } from '@coracle/cluster';
import { expect } from 'vitest';
import { addBuilds } from '../../packages/cluster/src/parts/images/add.ts';
import { type ImageFile, packFiles } from '../../packages/cluster/src/parts/images/build.ts';
import { ImageStore, sha256 } from '../../packages/cluster/src/parts/images/store.ts';
import { clusterTest, imageArchive, type TestCluster } from '../support/index.ts';
import { entriesIn } from './folder.fixture.ts';
import { appImage, dockerFiles, layerWith, multiPlatformFiles } from './images.fixture.ts';

const layer = await layerWith('one');

const test = clusterTest({ nodes: 1, images: [] }).extend<{
  save(content: ImageFile[] | Buffer): Promise<string>;
  store: ImageStore;
  check(content: ImageFile[] | Buffer): Promise<string[]>;
}>({
  save: ({ scratch }, use) =>
    use(async (content) => {
      writeFileSync(join(scratch, 'app.tar'), Buffer.isBuffer(content) ? content : await packFiles(content));
      return join(scratch, 'app.tar');
    }),
  store({ scratch }: { scratch: string }, use: (store: ImageStore) => Promise<void>) {
    const store = new ImageStore(new DataFolder(join(scratch, 'data')));
    store.prepare();
    return use(store);
  },
  check: ({ save, store }, use) => use(async (content) => [...(await addBuilds(store, await save(content), 0)).keys()]),
});

const digestOnNode = async (cluster: TestCluster) =>
  (await cluster.node('node-1').run(`ctr -n k8s.io images list name==${appImage}`)).match(/sha256:\w+/)?.[0];

test.for([
  ['an OCI archive', multiPlatformFiles(layer)],
  ['a Docker archive', dockerFiles(layer)],
] as const)('%s is refused if any file in it is missing, cut short or changed', async ([, files], { check }) => {
  const whole = await packFiles(files);
  expect(await check(whole)).toEqual([appImage]);
  expect(await check(gzipSync(whole))).toEqual([appImage]);
  await expect(check(whole.subarray(0, whole.length / 2 - 1))).rejects.toThrow('is damaged');
  await expect(check(gzipSync(whole).subarray(0, -10))).rejects.toThrow('is damaged');

  for (const file of files) {
    const others = files.filter((each) => each !== file);
    await expect(check(others), file.path).rejects.toThrow('is damaged');
    if (!('content' in file)) continue;
    const bytes = Buffer.from(file.content);
    const changed = Buffer.from(bytes).fill('X', bytes.length - 6, bytes.length - 1);
    for (const content of [changed, bytes.subarray(0, -1)])
      await expect(check([...others, { ...file, content }]), file.path).rejects.toThrow(file.path);
  }
});

test('a layer is stored once, and one that differs only at its end is another', async ({ check, store }) => {
  const base = await layerWith('x'.repeat(3000));
  const twin = Buffer.from(base).fill('y', base.length - 2000, base.length - 1999);
  for (const each of [base, base, twin]) await check(dockerFiles(each));
  // Each image has a manifest, a configuration and a layer.
  expect(store.digests()).toHaveLength(6);
  for (const digest of store.digests()) expect(sha256(readFileSync(store.blobFile(digest)))).toBe(digest);
});

test('loading an image again repairs its stored layer', async ({ check, store }) => {
  await check(dockerFiles(layer));
  writeFileSync(store.blobFile(sha256(layer)), Buffer.alloc(layer.length));
  await check(dockerFiles(layer));
  expect(readFileSync(store.blobFile(sha256(layer)))).toEqual(layer);
});

test('no blob is deleted while a record cannot be read', async ({ check, store }) => {
  await check(dockerFiles(layer));
  const record = store.folder.path('images', 'names', `${'0'.repeat(32)}.json`);
  writeFileSync(record, '{"name": "app", "build": {"lay');
  store.release(store.digests());
  expect(store.digests()).toHaveLength(3);
  rmSync(record);
  store.release(store.digests());
  expect(store.digests()).toEqual([]);
});

test('an image for another processor is refused as that', async ({ check }) => {
  await expect(check(multiPlatformFiles(layer, 's390x'))).rejects.toThrow('it is for linux/s390x, and this machine');
});

test('an archive that containerd refuses leaves the earlier image in place', async ({ cluster, save }) => {
  expect(await cluster.coracle(`image load ${await save(dockerFiles(layer))}`)).toBe(`Loaded ${appImage}`);
  expect(await cluster.coracle(`image load ${await save(multiPlatformFiles(layer))}`)).toBe(`Loaded ${appImage}`);
  const stored = () => ['blobs', 'names'].flatMap((name) => entriesIn(cluster.folder.path('images', name)));
  const state = async () => [await digestOnNode(cluster), stored()];
  const before = await state();
  expect(before[0]).toMatch(/^sha256:/);

  // Every checksum in it is right.
  const unusable = await save(multiPlatformFiles(Buffer.from('no tar file'.repeat(100))));
  expect((await cluster.coracle.attempt(`image load ${unusable}`)).stderr).toMatch(/node-1 refused.*Nothing was/s);
  expect(await state()).toEqual(before);

  await cluster.coracle('down');
  await cluster.coracle(`image load ${unusable}`);
  await cluster.coracle('up');
  expect(await digestOnNode(cluster)).toBe(before[0]);
  expect(await cluster.coracle('status')).toContain('node-1 could not import docker.io/library/app:1');
  await cluster.coracle(`image load ${await save(multiPlatformFiles(await layerWith('two')))}`);
  expect(await digestOnNode(cluster)).not.toBe(before[0]);
  expect(await cluster.coracle('status')).not.toContain('could not import');
});

test('the whole archives of 0.1.0 move into the store, and a damaged one holds up nothing', async ({ cluster }) => {
  const [older, newer, damaged] = ['f', 'a', '0'].map((digit) =>
    cluster.folder.path('images', `${digit.repeat(16)}.tar`),
  ) as [string, string, string];
  await cluster.coracle('down --now');
  for (const name of ['blobs', 'names', 'nodes']) rmSync(cluster.folder.path('images', name), { recursive: true });
  const latest = await layerWith('new');
  writeFileSync(older, await packFiles(multiPlatformFiles(await layerWith('old'))));
  utimesSync(older, 1000, 1000);
  writeFileSync(newer, await packFiles(dockerFiles(latest)));
  writeFileSync(damaged, 'damaged');
  truncateSync(cluster.folder.path('images', 'built-in.tar'), 5000);
  await cluster.coracle('up');
  expect([older, newer, damaged].map(existsSync)).toEqual([false, false, true]);
  const build = new ImageStore(cluster.folder).find(appImage)?.build;
  expect(build?.layers[0]?.diffId).toBe(sha256(latest));
  expect(await digestOnNode(cluster)).toBe(build?.manifest.digest);

  expect(await cluster.coracle(`image load ${await imageArchive('busybox:1.36')}`)).toContain('Loaded');
  const { problems } = JSON.parse(await cluster.coracle('status --json'));
  expect(problems).toEqual([{ reason: 'ImageRefused', message: expect.stringContaining(damaged) }]);
  rmSync(damaged);
  expect(JSON.parse(await cluster.coracle('status --json')).problems).toBeUndefined();
});

test("a container node's load-image takes one platform of several", async ({ cluster }) => {
  const [before, input] = [await digestOnNode(cluster), await packFiles(multiPlatformFiles(await layerWith('six')))];
  await cluster.node('node-1').run([join(import.meta.dirname, '../../deploy/container/bin/load-image')], { input });
  expect(await digestOnNode(cluster)).not.toBe(before);
});

test("under sudo, an image's name is looked up in the user's own Docker", async ({ cluster, save, scratch }) => {
  const archive = await save(dockerFiles(layer));
  const docker = `#!/bin/sh\n[ "$(id -u) $*" = "65534 save -- app:1" ] && exec cat ${archive}\necho No such image >&2; exit 1`;
  writeFileSync(join(scratch, 'docker'), docker, { mode: 0o755 });
  chmodSync(scratch, 0o755);
  const env = { PATH: `${scratch}:${process.env.PATH}`, SUDO_UID: '65534', SUDO_GID: '65534' };
  expect(await cluster.coracle('image load app:1', { env })).toBe(`Loaded ${appImage}`);
  const { stderr } = await cluster.coracle.attempt('image load other:1', { env });
  expect(stderr).toContain('Docker gave no image of that name: No such image');
});

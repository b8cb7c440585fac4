import { chmodSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { type ImageFile, packFiles } from '../../packages/cluster/src/parts/images/build.ts';
import { fetchArchive } from '../../packages/cluster/src/parts/images/fetch.ts';
import { clusterTest, imageArchive, type TestCluster } from '../support/index.ts';
import { appImage, dockerFiles, layerWith, multiPlatformFiles } from './images.fixture.ts';

const layer = await layerWith('one');

const test = clusterTest({ nodes: 1, images: [] }).extend<{
  save(content: ImageFile[] | Buffer): Promise<string>;
  check(content: ImageFile[] | Buffer): Promise<string[]>;
}>({
  save: ({ scratch }, use) =>
    use(async (content) => {
      writeFileSync(join(scratch, 'app.tar'), Buffer.isBuffer(content) ? content : await packFiles(content));
      return join(scratch, 'app.tar');
    }),
  check: ({ save, scratch }, use) => use(async (content) => fetchArchive(await save(content), join(scratch, 'copy'))),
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

test('an image for another processor is refused as that', async ({ check }) => {
  await expect(check(multiPlatformFiles(layer, 's390x'))).rejects.toThrow('it is for linux/s390x, and this machine');
});

test('an archive that containerd refuses leaves the earlier image in place', async ({ cluster, save }) => {
  expect(await cluster.coracle(`image load ${await save(dockerFiles(layer))}`)).toBe(`Loaded ${appImage}`);
  expect(await cluster.coracle(`image load ${await save(multiPlatformFiles(layer))}`)).toBe(`Loaded ${appImage}`);
  const stored = () => readdirSync(cluster.folder.path('images')).map((name) => cluster.folder.path('images', name));
  const state = async () => [await digestOnNode(cluster), stored().map((path) => readFileSync(path, 'base64'))];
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
  expect(await cluster.coracle('status')).toContain('node-1 could not import a stored image archive');
  await cluster.coracle(`image load ${await save(multiPlatformFiles(await layerWith('two')))}`);
  expect(await digestOnNode(cluster)).not.toBe(before[0]);
  expect(await cluster.coracle('status')).not.toContain('could not import');
});

test('stored archives that are damaged hold up neither a start nor another load', async ({ cluster }) => {
  const damaged = cluster.folder.path('images', '0123456789abcdef.tar');
  await cluster.coracle('down');
  writeFileSync(damaged, 'damaged');
  truncateSync(cluster.folder.path('images', 'built-in.tar'), 5000);
  await cluster.coracle('up');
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

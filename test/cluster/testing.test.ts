import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMaps, Namespaces } from '@coracle/api';
import { DataFolder } from '@coracle/cluster';
import { startCluster } from '@coracle/cluster/testing';
import { expect } from 'vitest';
import { processesOf, start, scratchTest as test, tool, until } from '../support/index.ts';

const definition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: oars.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Oar, plural: oars}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`;

test('two clusters run at once, each with its own options, and are gone when disposed of', async ({ scratch }) => {
  writeFileSync(join(scratch, 'oars.yaml'), definition);
  const clusters = await Promise.all([
    startCluster({ crds: [scratch] }),
    startCluster({ controllers: false, scheduler: false }),
  ]);
  {
    await using full = clusters[0];
    await using bare = clusters[1];
    expect(await full.client.request('GET', '/apis/example.com/v1/oars')).toMatchObject({ items: [] });
    await expect(bare.client.request('GET', '/apis/example.com/v1/oars')).rejects.toMatchObject({ code: 404 });
    expect(processesOf(new DataFolder(bare.dir)).join()).not.toMatch(/coracle.js (scheduler|controller-manager)/);

    const { metadata } = await full.client.create(Namespaces, { metadata: { name: 'doomed' } });
    await full.client.create(ConfigMaps, { metadata: { namespace: 'doomed', name: 'content' } });
    await full.client.delete(Namespaces, metadata);
    await until(async () => !(await full.client.find(Namespaces, metadata)));
  }
  for (const { dir } of clusters) expect([existsSync(dir), processesOf(new DataFolder(dir))]).toEqual([false, []]);
});

const script = `import { startCluster } from 'coracle/testing';
console.log((await startCluster()).dir);
setTimeout(() => {}, 100_000);`;

test('a test run that is killed leaves no process and no folder', async () => {
  const run = start(process.execPath, ['--input-type=module', '-e', script]);
  const folder = new DataFolder(String((await once(run.stdout, 'data'))[0]).trim());
  expect(processesOf(folder)).not.toEqual([]);
  run.kill('SIGKILL');
  await until(() => processesOf(folder).length === 0 && !existsSync(folder.root));
});

test('it needs no root', async () => {
  const startAndStop =
    "import { startCluster } from 'coracle/testing'; await (await startCluster({ simulatedNodes: 1 })).stop(); console.log(process.getuid())";
  expect(
    await tool('unshare')([
      '--map-user=1000',
      '--map-group=1000',
      process.execPath,
      '--input-type=module',
      '-e',
      startAndStop,
    ]),
  ).toBe('1000');
});

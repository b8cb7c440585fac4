import { existsSync } from 'node:fs';
import { Services } from '@coracle/api';
import { rangesOf, requireConfig } from '@coracle/cluster';
import { expect } from 'vitest';
import {
  eventually,
  fetchPage,
  leftovers,
  processesOf,
  requireOrSkip,
  TestCluster,
  commandTest as test,
  tool,
} from '../support/index.ts';

test('npm start serves a page beside another cluster, and down leaves nothing', { timeout: 300_000 }, async ({
  folder,
  coracle,
  skip,
}) => {
  requireOrSkip({ skip }, 'nodes');
  await using other = await TestCluster.start({ nodes: 1, images: [] });

  const output = await tool('npm')(['start', '--', '--dir', folder.root]);
  expect(output).toMatch(/Hello from Coracle! This is pod hello-/);
  expect(output).toContain(`export KUBECONFIG=${folder.kubeconfig}`);
  expect(output).toContain(`coracle.js down --dir ${folder.root}`);

  const { components } = JSON.parse(await coracle('status --json'));
  const names = ['etcd', 'apiserver', 'controller-manager', 'scheduler', 'containerd/node-1', 'nodeagent/node-2'];
  expect(components).toEqual(
    expect.arrayContaining(names.map((name) => ({ name, pid: expect.any(Number), ready: true }))),
  );
  expect(processesOf(folder).join('\n')).toContain('httpd');

  await coracle('down');
  expect(await leftovers(folder)).toEqual([]);
  expect(await tool('ip')('route')).not.toContain(rangesOf(requireConfig(folder).addressBlock).block);
  expect(JSON.parse(await coracle('status --json'))).toEqual({ components: [] });

  await other.coracle('apply -f examples/hello.yaml');
  const { spec } = await other.client.get(Services, { namespace: 'default', name: 'hello' });
  expect(await eventually(() => fetchPage(`http://${spec.clusterIP}/`))).toContain('Hello from Coracle!');

  await coracle('down --purge');
  expect(existsSync(folder.root)).toBe(false);
});

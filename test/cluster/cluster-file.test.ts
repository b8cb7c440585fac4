// A team's repository, from the first `up` to the purge.
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMaps, Deployments, Nodes } from '@coracle/api';
import { Client } from '@coracle/client';
import { expect } from 'vitest';
import { coracleEntry, requireOrSkip, commandTest as test, tool } from '../support/index.ts';

/** The Deployment needs the ConfigMap of a later entry. */
const deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeSelector: {pool: batch}
      tolerations: [{key: pool, operator: Exists}]
      terminationGracePeriodSeconds: 0
      containers:
      - name: web
        image: localhost/coracle/hello:1
        envFrom: [{configMapRef: {name: settings}}]
        resources: {limits: {memory: 64Mi}}
`;

test('a file makes a named cluster, changes it, and is found by the other commands', async ({
  folder,
  scratch,
  skip,
}) => {
  requireOrSkip({ skip }, 'nodes');
  const [project, dir] = [join(scratch, 'project'), folder.root];
  const env = { HOME: scratch, XDG_STATE_HOME: join(scratch, 'state'), CORACLE_DIR: undefined, KUBECONFIG: undefined };
  const coracle = tool(process.execPath, [coracleEntry], env);
  const inProject = { cwd: project };
  const write = (name: string, text: string) => writeFileSync(join(project, name), text);
  mkdirSync(project);
  // The fixture purges its folder, however this test ends.
  mkdirSync(join(scratch, 'state/coracle'), { recursive: true });
  symlinkSync(dir, join(scratch, 'state/coracle/shop'));
  write('web.yaml', deployment);
  write('settings.yaml', 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}');

  write('coracle.yaml', 'name: shop\nmanifests: [web.yaml, missing.yaml]');
  expect((await coracle.attempt('up', inProject)).stderr).toContain('missing.yaml" does not exist');
  expect(readdirSync(dir)).toEqual([]);

  write(
    'coracle.yaml',
    `name: shop
mergeKubeconfig: true
nodes: [{name: big, labels: {pool: batch, node-role.kubernetes.io/batch: ''}, taints: ['pool=batch:NoSchedule']}]
manifests: [web.yaml, settings.yaml]`,
  );
  const { code, stderr } = await coracle.attempt(['up', '--config', join(project, 'coracle.yaml')]);
  expect({ code, stderr }).toMatchObject({ code: 0, stderr: expect.stringContaining(`apply ${project}/web.yaml`) });
  const kubeconfig = join(dir, 'kubeconfig');
  expect(JSON.parse(await coracle('list --json'))).toEqual([
    { name: 'shop', running: true, dir, kubeconfig, context: 'coracle-shop' },
  ]);
  const client = await Client.fromKubeconfig({ kubeconfig, context: 'coracle-shop' });
  expect((await client.get(Deployments, { namespace: 'default', name: 'web' })).status.readyReplicas).toBe(1);
  expect((await client.get(Nodes, { name: 'big' })).metadata.labels).toHaveProperty(['node-role.kubernetes.io/batch']);
  expect((await coracle.attempt('why deployment/web', inProject)).stderr).toContain(`in ${kubeconfig})`);

  write('bad.yaml', 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: bad}\ndta: {}');
  write('coracle.yaml', 'name: shop\nnodes: [{name: big, labels: {pool: other}}]\nmanifests: [bad.yaml]');
  expect(await coracle.attempt('up', inProject)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('bad.yaml:1'),
    stderr: expect.stringContaining('The cluster keeps running.'),
  });
  const { metadata, spec } = await client.get(Nodes, { name: 'big' });
  expect(Object.entries(metadata.labels).filter(([key]) => /pool|role/.test(key))).toEqual([['pool', 'other']]);
  expect(spec.taints?.find(({ key }) => key === 'pool')).toBeUndefined();
  expect(await client.find(ConfigMaps, { namespace: 'default', name: 'settings' })).toBeDefined();
  expect(readFileSync(join(scratch, '.kube/config'), 'utf8')).not.toContain('coracle');

  await client.close();

  // With its name misspelt, the file would stand for the default cluster.
  write('coracle.yaml', 'nmae: shop');
  expect((await coracle.attempt('down --purge', inProject)).stderr).toContain('Did you mean "name"?');
  write('coracle.yaml', 'name: shop');
  await coracle('down --now', inProject);
  expect(await coracle('list')).toMatch(/^shop +stopped/m);
  await coracle('down --purge --name shop');
  expect(await coracle('list --json')).toBe('[]');
});

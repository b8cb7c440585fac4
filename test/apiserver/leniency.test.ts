// What Kubernetes forgives in a write, and what it does not.
import { ConfigMaps, CustomResourceDefinitions } from '@coracle/api';
import { expect } from 'vitest';
import { clusterTest } from '../support/index.ts';

const test = clusterTest({ without: ['controller-manager', 'scheduler'] });

test.concurrent('repeated owners are dropped, and version 0 is no precondition', async ({ client, namespace }) => {
  const owner = { apiVersion: 'v1', kind: 'Pod', name: 'web', uid: '1' };
  const metadata = { name: 'owned', namespace, ownerReferences: [owner, owner] };
  const created = await client.create(ConfigMaps, { metadata });
  expect(created.metadata.ownerReferences).toEqual([owner]);
  const data = { a: 'b' };
  const updated = await client.update(ConfigMaps, {
    ...created,
    metadata: { ...created.metadata, resourceVersion: '0' },
    data,
  });
  expect(updated.data).toEqual(data);
});

test.concurrent('a custom object must state its kind', async ({ client, kubectl }) => {
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
  await client.create(CustomResourceDefinitions, {
    metadata: { name: 'things.example.com' },
    spec: { group: 'example.com', scope: 'Cluster', names: { kind: 'Thing', plural: 'things' }, versions },
  });
  const input = JSON.stringify({ apiVersion: 'example.com/v1', metadata: { name: 'one' } });
  const { stderr } = await kubectl.attempt('create --raw /apis/example.com/v1/things -f -', { input });
  expect(stderr).toContain("'Kind' is missing");
});

test.concurrent("a namespace's finalizers can only be replaced", async ({ kubectl }) => {
  const { stderr } = await kubectl.attempt('get --raw /api/v1/namespaces/default/finalize');
  expect(stderr).toContain('MethodNotAllowed');
});

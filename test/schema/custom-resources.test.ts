import { CustomResourceDefinitions, findCondition, isConditionTrue } from '@coracle/api';
import { clusterTest, eventually, startWebhook, until } from '../support/index.ts';
import { defineWidgets, fields, version } from './widgets.fixture.ts';

const test = clusterTest({ nodes: 0, without: ['scheduler', 'controller-manager'] });
const sized = fields({ size: { type: 'integer', minimum: 1, default: 1 }, colour: { type: 'string' } });

test.concurrent('a new kind is at once usable, with its names, columns, selectors and OpenAPI', async ({
  client,
  kubectl,
  namespace,
  expect,
}) => {
  const extras = {
    additionalPrinterColumns: [{ name: 'Size', type: 'integer', jsonPath: '.spec.size' }],
    selectableFields: [{ jsonPath: '.spec.colour' }],
  };
  const names = { kind: 'Widget', plural: 'widgets', shortNames: ['wdg'], categories: ['toys'] };
  const { Widgets, name } = await defineWidgets(client, namespace, [version('v1', sized, extras)], { names });
  const red = await client.create(Widgets, { metadata: { namespace, name: 'a' }, spec: { colour: 'red', junk: 1 } });
  await client.create(Widgets, { metadata: { namespace, name: 'b' }, spec: { size: 2 } });
  expect(red.spec).toEqual({ colour: 'red', size: 1 });
  await kubectl('api-resources');
  expect((await kubectl('get wdg --field-selector spec.colour=red')).split(/\s+/)).toEqual(['NAME', 'SIZE', 'a', '1']);
  expect((await kubectl('get toys -o name')).split('\n')).toHaveLength(2);
  expect(await kubectl(`explain ${name}.spec`)).toMatch(/size\s+<integer>/);
});

test.concurrent('status and scale are subresources, and only the spec raises the generation', async ({
  client,
  namespace,
  expect,
}) => {
  const subresources = {
    status: {},
    scale: { specReplicasPath: '.spec.size', statusReplicasPath: '.status.replicas' },
  };
  const { Widgets } = await defineWidgets(client, namespace, [version('v1', sized, { subresources })]);
  const metadata = { namespace, name: 'a' };
  const created = await client.create(Widgets, { metadata, spec: {}, status: { replicas: 9 } });
  expect(created.status).toBeUndefined();
  await client.updateStatus(Widgets, { ...created, spec: { size: 7 }, status: { replicas: 2 } });
  const scale = await client.subresource('GET', Widgets, metadata, 'scale');
  expect(scale).toMatchObject({ spec: { replicas: 1 }, status: { replicas: 2 } });
  await client.subresource('PUT', Widgets, metadata, 'scale', { body: { ...scale, spec: { replicas: 3 } } });
  expect(await client.get(Widgets, metadata)).toMatchObject({ metadata: { generation: 2 }, spec: { size: 3 } });
});

test.concurrent('the schema and its rules are enforced, and lists merge by their keys', async ({
  client,
  namespace,
  expect,
}) => {
  const parts = {
    type: 'array',
    items: fields({ id: { type: 'string' } }, { required: ['id'] }),
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['id'],
  };
  const rules = [{ rule: 'size(self.parts) <= 2', message: 'too many parts' }];
  const { Widgets } = await defineWidgets(client, namespace, [
    version('v1', fields({ parts }, { 'x-kubernetes-validations': rules })),
  ]);
  const apply = (id: unknown) =>
    client.apply(Widgets, { metadata: { namespace, name: 'a' }, spec: { parts: [{ id }] } }, { fieldManager: `${id}` });
  await apply('x');
  await expect(apply(5)).rejects.toMatchObject({ code: 400, message: expect.stringContaining('spec.parts[0].id') });
  await expect(client.patch(Widgets, { namespace, name: 'a' }, { spec: { parts: [{ id: 5 }] } })).rejects.toThrow(
    'spec.parts[0].id in body must be of type string',
  );
  expect((await apply('y')).spec.parts).toEqual([{ id: 'x' }, { id: 'y' }]);
  await expect(apply('z')).rejects.toThrow('too many parts');
});

test.concurrent('stored objects take the defaults and the pruning of a changed schema', async ({
  client,
  namespace,
  expect,
}) => {
  const { Widgets, name } = await defineWidgets(client, namespace, [version('v1', sized)]);
  const { metadata } = await client.create(Widgets, { metadata: { namespace, name: 'a' }, spec: { colour: 'red' } });
  const versions = [version('v1', fields({ size: { type: 'integer' }, shape: { type: 'string', default: 'round' } }))];
  await client.patch(CustomResourceDefinitions, { name }, { spec: { versions } });
  expect((await client.get(Widgets, metadata)).spec).toEqual({ size: 1, shape: 'round' });
});

test.concurrent('deleting a definition deletes its objects, and waits for their finalizers', async ({
  client,
  namespace,
  expect,
}) => {
  const versions = [version('v1', sized, { served: false }), version('v2', sized)];
  const { at, name } = await defineWidgets(client, namespace, versions);
  const held = { namespace, name: 'held' };
  await client.create(at('v2'), { metadata: { namespace, name: 'plain' } });
  await client.create(at('v2'), { metadata: { ...held, finalizers: ['example.com/hold'] } });
  await client.delete(CustomResourceDefinitions, { name });
  await eventually(async () =>
    expect((await client.list(at('v2'))).items).toMatchObject([
      { metadata: { ...held, deletionTimestamp: expect.any(String) } },
    ]),
  );
  await expect(client.create(at('v2'), { metadata: { namespace, name: 'late' } })).rejects.toThrow('terminating');
  await client.patch(at('v2'), held, { metadata: { finalizers: null } });
  await until(async () => !(await client.find(CustomResourceDefinitions, { name })));
  await expect(client.list(at('v2'))).rejects.toMatchObject({ code: 404 });
  await defineWidgets(client, namespace, versions);
  expect((await client.list(at('v2'))).items).toEqual([]);
});

test.concurrent('of two definitions that ask for one kind at once, the second waits until the first has gone', async ({
  client,
  namespace,
  expect,
}) => {
  const define = (plural: string) =>
    defineWidgets(client, namespace, [version('v1', sized)], { names: { kind: 'Widget', plural } });
  const both = await Promise.all([define('widgets'), define('gadgets')]);
  const [winner, loser] = isConditionTrue(both[0].definition.status.conditions, 'Established')
    ? both
    : both.toReversed();
  expect(findCondition(loser.definition.status.conditions, 'NamesAccepted')?.message).toContain('already in use');
  await client.delete(CustomResourceDefinitions, winner);
  await eventually(async () => expect((await client.list(loser.Widgets)).items).toEqual([]));
});

test.concurrent('a schema of a megabyte is accepted and enforced', async ({ client, namespace, expect }) => {
  const property = { type: 'string', maxLength: 3, description: 'x'.repeat(150) };
  const many = fields(Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`field${n}`, property])));
  const { Widgets } = await defineWidgets(client, namespace, [version('v1', many)]);
  await expect(
    client.create(Widgets, { metadata: { namespace, name: 'a' }, spec: { field4999: 'long' } }),
  ).rejects.toThrow('Too long');
});

test.concurrent('a webhook converts on every read, write and watch, and its failure spares the stored version', async ({
  cluster,
  client,
  namespace,
  expect,
}) => {
  await using webhook = await startWebhook(cluster, (request) => {
    const convertedObjects = request.objects.map(({ spec, ...object }) => ({
      ...object,
      apiVersion: request.desiredAPIVersion,
      spec: 'size' in spec ? { width: spec.size * 10 } : { size: spec.width / 10 },
    }));
    const result =
      convertedObjects[0].metadata.name === 'odd' ? { status: 'Failure', message: 'too odd' } : { status: 'Success' };
    return { result, convertedObjects };
  });
  const { clientConfig } = webhook;
  const conversion = { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } };
  const versions = [version('v1', sized), version('v2', fields({ width: { type: 'integer' } }))];
  const { at } = await defineWidgets(client, namespace, versions, { conversion });

  const { metadata, spec } = await client.create(at('v2'), { metadata: { namespace, name: 'a' }, spec: { width: 20 } });
  expect([spec, (await client.get(at('v1'), metadata)).spec]).toEqual([{ width: 20 }, { size: 2 }]);
  await client.patch(at('v1'), metadata, { spec: { size: 3 } });
  for await (const { object } of client.watch(at('v2'), { resourceVersion: metadata.resourceVersion })) {
    expect(object.spec).toEqual({ width: 30 });
    break;
  }
  await client.create(at('v1'), { metadata: { namespace, name: 'odd' }, spec: {} });
  await expect(client.get(at('v2'), { namespace, name: 'odd' })).rejects.toThrow('too odd');
  expect((await client.list(at('v1'))).items).toHaveLength(2);
});

test.concurrent('an apply conflicts with, and spares, what another version calls by another name', async ({
  cluster,
  client,
  namespace,
  expect,
}) => {
  await using webhook = await startWebhook(cluster, ({ objects, desiredAPIVersion }) => {
    const [from, to] = desiredAPIVersion.endsWith('v2') ? ['size', 'width'] : ['width', 'size'];
    const convertedObjects = objects.map(({ spec, ...object }) => ({
      ...object,
      apiVersion: desiredAPIVersion,
      spec: spec && { [to]: spec[from] },
    }));
    return { result: { status: 'Success' }, convertedObjects };
  });
  const conversion = {
    strategy: 'Webhook',
    webhook: { clientConfig: webhook.clientConfig, conversionReviewVersions: ['v1'] },
  };
  const versions = [
    version('v1', fields({ size: { type: 'integer' } })),
    version('v2', fields({ width: { type: 'integer' } })),
  ];
  const { at } = await defineWidgets(client, namespace, versions, { conversion });
  const apply = (fieldManager: string, served: string, spec?: object, force = false) =>
    client.apply(at(served), { metadata: { namespace, name: 'a' }, spec }, { fieldManager, force });

  await apply('old', 'v1', { size: 1 });
  await expect(apply('new', 'v2', { width: 2 })).rejects.toThrow('conflict with "old": .spec.size');
  await apply('new', 'v2', { width: 1 });
  expect((await apply('old', 'v1')).spec).toEqual({ size: 1 });
  const { metadata } = await apply('old', 'v1', { size: 3 }, true);
  expect(metadata.managedFields.map(({ manager }) => manager)).toEqual(['old']);
  expect((await apply('old', 'v2')).spec).toBeUndefined();
});

test.concurrent('a create drops a null that the schema does not allow, and an apply is refused over it', async ({
  client,
  namespace,
  expect,
}) => {
  const { Widgets } = await defineWidgets(client, namespace, [version('v1', sized)]);
  const spec = { size: null, colour: null };
  expect((await client.create(Widgets, { metadata: { namespace, name: 'a' }, spec })).spec).toEqual({ size: 1 });
  await expect(client.apply(Widgets, { metadata: { namespace, name: 'b' }, spec })).rejects.toThrow(
    /is invalid: spec.colour: [^,]*"null"$/,
  );
});

test.concurrent('a placeholder for the caBundle keeps a definition from being established', async ({
  client,
  namespace,
  expect,
}) => {
  const withBundle = (caBundle: string | null) => ({
    conversion: {
      strategy: 'Webhook',
      webhook: { clientConfig: { caBundle, service: { namespace, name: 'none' } }, conversionReviewVersions: ['v1'] },
    },
  });
  const { definition, name } = await defineWidgets(client, namespace, [version('v1', sized)], withBundle('Cg=='));
  const setBundle = (caBundle: string | null) =>
    client.patch(CustomResourceDefinitions, { name }, { spec: withBundle(caBundle) });
  expect(findCondition(definition.status.conditions, 'Established')).toMatchObject({
    status: 'False',
    reason: 'InvalidCABundle',
  });
  expect(isConditionTrue((await setBundle(null)).status.conditions, 'Established')).toBe(true);
  await expect(setBundle('Cg==')).rejects.toThrow('unable to load root certificates');
});

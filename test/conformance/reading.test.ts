// Discovery, paged lists, field selectors across versions, and the review of a token.
import { once } from 'node:events';
import { get } from 'node:https';
import { json } from 'node:stream/consumers';
import { type KubeList, type KubeObject, PodTemplates, type Resource, TokenReviews } from '@coracle/api';
import { schemaTable } from '@coracle/api/schema';
import type { Client } from '@coracle/client';
import { requestToken } from '../gates/gates.fixture.ts';
import { defineWidgets, fields, version } from '../schema/widgets.fixture.ts';
import { clusterTest, eventually, startWebhook } from '../support/index.ts';

const test = clusterTest({ without: ['controller-manager', 'scheduler'] });

const namesOf = ({ items }: KubeList<KubeObject>) => items.map(({ metadata }) => metadata.name);

test.concurrent('aggregated discovery has every built-in resource and a new custom one, for kubectl too', async ({
  client,
  kubectl,
  namespace,
  expect,
}) => {
  const { name } = await defineWidgets(client, namespace, [version('v1', fields({}))]);
  const accept = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
  const builtIn = schemaTable.resources.filter((each) => !each.name.includes('/'));
  const wanted = [
    ...builtIn.map((each) => `${each.group}/${each.version}/${each.name}`),
    `${namespace}.example.com/v1/widgets`,
  ];
  await eventually(async () => {
    const lists = await Promise.all(['/api', '/apis'].map((path) => client.request('GET', path, { accept })));
    const found = lists
      .flatMap(({ items }) => items)
      .flatMap(({ metadata, versions }) =>
        versions.flatMap((each) =>
          each.resources.map(({ resource }) => `${metadata.name ?? ''}/${each.version}/${resource}`),
        ),
      );
    expect(found).toEqual(expect.arrayContaining(wanted));
  });
  // A client that could not read the aggregated form would go on to ask each group.
  const { stdout, stderr } = await kubectl.attempt('api-resources -o name -v=6');
  expect(stdout.split('\n')).toEqual(expect.arrayContaining(['namespaces', 'deployments.apps', name]));
  expect(stderr).toContain('/apis?');
  expect(stderr).not.toContain('/apis/apps/v1');
});

test.concurrent("each version's own fields select objects in lists, watches and deletions, through a conversion", async ({
  cluster,
  client,
  namespace,
  expect,
}) => {
  const split = ([colour, size]: string[]) => ({ colour, size });
  await using webhook = await startWebhook(cluster, (request) => {
    const convertedObjects = request.objects.map(({ spec, ...object }) => ({
      ...object,
      apiVersion: request.desiredAPIVersion,
      spec: spec.model ? split(spec.model.split(':')) : { model: `${spec.colour}:${spec.size}` },
    }));
    return { result: { status: 'Success' }, convertedObjects };
  });
  const { clientConfig } = webhook;
  const conversion = { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } };
  const selectingBy = (name: string, ...keys: string[]) =>
    version(name, fields(Object.fromEntries(keys.map((key) => [key, { type: 'string' }]))), {
      selectableFields: keys.map((key) => ({ jsonPath: `.spec.${key}` })),
    });
  const { at } = await defineWidgets(
    client,
    namespace,
    [selectingBy('v1', 'model'), selectingBy('v2', 'colour', 'size')],
    { conversion },
  );
  const [v1, v2] = [at('v1'), at('v2')];
  const { resourceVersion } = (await client.list(v2, { namespace })).metadata;
  const selected = async (resource: Resource, fieldSelector: string) =>
    namesOf(await client.list(resource, { namespace, fieldSelector }));
  async function watched(resource: Resource, fieldSelector: string, count: number): Promise<string[]> {
    const seen: string[] = [];
    for await (const { type, object } of client.watch(resource, { namespace, fieldSelector, resourceVersion }))
      if (seen.push(`${type} ${object.metadata.name}`) === count) break;
    return seen;
  }
  const live = watched(v2, 'spec.colour=red', 4);

  for (const [name, ...model] of [
    ['a', 'red', 'small'],
    ['b', 'red', 'large'],
    ['c', 'blue', 'small'],
  ])
    await client.create(v2, { metadata: { namespace, name }, spec: split(model) });
  expect(await selected(v2, 'spec.colour=red')).toEqual(['a', 'b']);
  expect(await selected(v2, 'spec.colour=red,spec.size=small')).toEqual(['a']);
  expect(await selected(v1, 'spec.model=red:large')).toEqual(['b']);

  await client.deleteCollection(v2, { namespace, fieldSelector: 'spec.colour=red,spec.size=small' });
  await client.patch(v2, { namespace, name: 'b' }, { spec: { colour: 'blue' } });
  expect(await selected(v2, 'spec.colour=blue')).toEqual(['b', 'c']);
  expect(await live).toEqual(['ADDED a', 'ADDED b', 'DELETED a', 'DELETED b']);
  expect(await watched(v1, 'spec.model=red:large', 2)).toEqual(['ADDED b', 'DELETED b']);
});

test.concurrent('a token that names no audience passes a review that names none', async ({
  client,
  namespace,
  expect,
}) => {
  const { status } = await client.create(TokenReviews, { spec: { token: await requestToken(client, namespace) } });
  expect(status).toMatchObject({
    authenticated: true,
    user: { username: `system:serviceaccount:${namespace}:default` },
  });
  expect(status.error).toBeUndefined();
});

async function pagesFrom(client: Client, namespace: string, token: string | undefined) {
  const pages = [];
  for (let next = token; pages.length === 0 || next; next = pages.at(-1).metadata.continue)
    pages.push(await client.list(PodTemplates, { namespace, limit: 4, continue: next }));
  return pages;
}

/** The whole answer, where the client would keep only a refusal's code and words. */
async function rawGet({ connection: { servers, ca, cert, key } }: Client, path: string) {
  const [response] = await once(get(new URL(path, servers[0]), { ca, cert, key, agent: false }), 'response');
  return json(response);
}

// A token also expires with age, which takes minutes. The test of that is beside the cache's collection.
test('pages count what remains, and after a token expires the rest can be had as it is now', async ({
  cluster,
  client,
  namespace,
  expect,
}) => {
  const template = { spec: { containers: [{ name: 'main', image: 'busybox:1.36' }] } };
  const create = (name: string) => client.create(PodTemplates, { metadata: { namespace, name }, template });
  const summary = (pages) => pages.map((page) => [namesOf(page).join(''), page.metadata.remainingItemCount]);
  const versionsOf = (pages) => [...new Set(pages.map(({ metadata }) => Number(metadata.resourceVersion)))];
  await Promise.all([...'abcdefghij'].map(create));
  const before = await pagesFrom(client, namespace, undefined);
  expect(summary(before)).toEqual([
    ['abcd', 6],
    ['efgh', 2],
    ['ij', undefined],
  ]);
  expect(versionsOf(before)).toHaveLength(1);

  await create('k');
  await cluster.kill('apiserver');
  const expiry = await rawGet(
    client,
    `/api/v1/namespaces/${namespace}/podtemplates?limit=4&continue=${before[0].metadata.continue}`,
  );
  expect(expiry).toMatchObject({ code: 410, reason: 'Expired' });
  const rest = await pagesFrom(client, namespace, expiry.metadata.continue);
  expect(summary(rest)).toEqual([
    ['efgh', 3],
    ['ijk', undefined],
  ]);
  expect(versionsOf(rest)).toHaveLength(1);
  expect(versionsOf(rest)[0]).toBeGreaterThan(versionsOf(before)[0]);
});

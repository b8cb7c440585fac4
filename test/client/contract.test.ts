// The client library promises to work against any Kubernetes, so each test runs on Coracle and on upstream.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { Pki } from '@coracle/cluster';
import { afterAll, describe, expect, onTestFinished } from 'vitest';
import {
  addFinalizer,
  admissionWebhook,
  Client,
  ConfigMaps,
  CustomResourceDefinitions,
  controllerReference,
  createEnvironment,
  Deployments,
  EventRecorder,
  Events,
  Leases,
  MutatingWebhookConfigurations,
  Namespaces,
  NotServedError,
  onChange,
  onOwned,
  removeFinalizer,
  runAsLeader,
  runController,
  Secrets,
} from '../../packages/client/src/public.ts';
import { eventually, requireOrSkip, scratchTest, TestCluster, until } from '../support/index.ts';
import { startUpstream } from '../support/upstream.ts';

const servers = [
  {
    name: 'Coracle',
    needs: ['etcd'],
    start: () => TestCluster.start({ without: ['controller-manager', 'scheduler'] }),
  },
  {
    name: 'upstream',
    needs: ['etcd', 'kube-apiserver'],
    start: () => startUpstream({ controllerManager: false, scheduler: false }),
  },
];

/** A log that keeps each warning and error as one line. */
function keptLog() {
  const lines = [];
  const keep = (fields, message) => lines.push([message, fields.error, fields.err?.stack].filter(Boolean).join(': '));
  return { lines, debug() {}, info() {}, warn: keep, error: keep };
}

/** A kind with `spec.size` and `status.size`, in a group of its own. */
async function defineWidgets(client, namespace, subresources) {
  const group = `${namespace}.example.com`;
  const part = { type: 'object', properties: { size: { type: 'integer' } } };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec: part, status: part } } };
  await client.create(CustomResourceDefinitions, {
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema, subresources }],
    },
  });
  const Widgets = { apiVersion: `${group}/v1`, kind: 'Widget', plural: 'widgets', namespaced: true };
  await eventually(() => Promise.all([client.list(Widgets), client.request('GET', `/apis/${group}/v1`)]));
  return Widgets;
}

describe.for(servers)('on $name', ({ needs, start }) => {
  let starting;
  afterAll(async () => (await starting)?.stop());

  const test = scratchTest.extend({
    async client({ skip }, use) {
      requireOrSkip({ skip }, ...needs);
      starting ??= start();
      const client = await Client.fromKubeconfig({ kubeconfig: (await starting).kubeconfig });
      await use(client);
      await client.close();
    },
    async namespace({ client }, use) {
      await use((await client.create(Namespaces, { metadata: { generateName: 'test-' } })).metadata.name);
    },
    async environment({ client }, use) {
      const stop = new AbortController();
      await use(createEnvironment(client, { signal: stop.signal }));
      stop.abort();
    },
  });

  test('an object is created, changed in each way, and deleted', async ({ client, namespace }) => {
    const metadata = { name: 'a', namespace };
    const created = await client.create(ConfigMaps, { metadata, data: { a: '1', b: '1' } });
    await client.update(ConfigMaps, { ...created, data: { a: '2', b: '2' } });
    await expect(client.update(ConfigMaps, created)).rejects.toMatchObject({ code: 409, reason: 'Conflict' });
    await client.patch(ConfigMaps, metadata, { data: { b: null } });
    await client.patch(ConfigMaps, metadata, [{ op: 'add', path: '/data/c', value: '3' }]);
    await client.apply(ConfigMaps, { metadata, data: { d: '4' } });
    expect((await client.get(ConfigMaps, metadata)).data).toEqual({ a: '2', c: '3', d: '4' });

    await expect(client.delete(ConfigMaps, { ...metadata, uid: 'another' })).rejects.toMatchObject({ code: 409 });
    expect([await client.delete(ConfigMaps, created.metadata), await client.delete(ConfigMaps, metadata)]).toEqual([
      true,
      false,
    ]);
  });

  test('a 64-bit integer comes back exact', async ({ client, namespace }) => {
    const labels = { app: 'a' };
    const spec = { terminationGracePeriodSeconds: 2n ** 63n - 1n, containers: [{ name: 'a', image: 'a' }] };
    const metadata = { name: 'a', namespace };
    await client.create(Deployments, {
      metadata,
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    });
    expect((await client.get(Deployments, metadata)).spec.template.spec.terminationGracePeriodSeconds).toBe(
      2n ** 63n - 1n,
    );
  });

  test('an informer follows objects into and out of its selection, with its indexes', async ({
    client,
    namespace,
    environment,
  }) => {
    const make = (name, labels) => client.create(Secrets, { metadata: { name, namespace, labels } });
    await make('early', { tracked: 'yes', team: 'red' });
    const secrets = environment.informers.of(Secrets, { namespace, labelSelector: 'tracked' });
    const byTeam = secrets.index((secret) => [secret.metadata.labels.team]);
    await secrets.synced;
    await make('ignored', { team: 'red' });
    await make('late', { tracked: 'yes', team: 'red' });
    await client.patch(Secrets, { name: 'early', namespace }, { metadata: { labels: { tracked: null } } });
    await eventually(() => expect(byTeam('red').map((secret) => secret.metadata.name)).toEqual(['late']));
  });

  test('a controller makes one child, remakes it, and cleans up behind a finalizer', async ({
    client,
    namespace,
    environment,
  }) => {
    const [maps, secrets] = [ConfigMaps, Secrets].map((resource) => environment.informers.of(resource, { namespace }));
    let made = 0;
    runController(environment, {
      name: 'test',
      triggers: [onChange(maps), onOwned(secrets, ConfigMaps)],
      async reconcile(key, { client }) {
        const map = maps.get(key);
        if (!map) return;
        const [child] = secrets.controlledBy(map);
        if (map.metadata.deletionTimestamp) {
          await (child
            ? client.delete(Secrets, child.metadata)
            : removeFinalizer(client, ConfigMaps, map, 'example.com/tidy'));
          return;
        }
        await addFinalizer(client, ConfigMaps, map, 'example.com/tidy');
        const metadata = { name: `child-${made}`, namespace, ownerReferences: [controllerReference(map)] };
        if (!child) await client.create(Secrets, { metadata }).then(() => made++);
      },
    });

    const { metadata } = await client.create(ConfigMaps, { metadata: { name: 'owner', namespace } });
    await until(() => client.delete(Secrets, { name: 'child-0', namespace }));
    await until(() => client.find(Secrets, { name: 'child-1', namespace }));
    await client.delete(ConfigMaps, metadata);
    await until(async () => !(await client.find(ConfigMaps, metadata)));
    expect([made, (await client.list(Secrets, { namespace })).items]).toEqual([2, []]);
  });

  test('one candidate leads at a time, hands over when stopped, and stops when the lease is taken', async ({
    client,
    namespace,
    environment,
  }) => {
    const story = [];
    const campaign = (identity, signal) =>
      runAsLeader(
        { ...environment, signal },
        { name: 'lock', namespace, identity, onStandby: () => story.push(`${identity} waits`) },
        async (term) => {
          story.push(`${identity} leads`);
          await once(term.signal, 'abort');
          story.push(`${identity} stops`);
        },
      );
    const stopFirst = new AbortController();
    const first = campaign('a', stopFirst.signal);
    await until(() => story.length === 1);
    const second = campaign('b', environment.signal).catch((error) => error.message);
    await until(() => story.length === 2);
    stopFirst.abort();
    await first;
    await until(() => story.length === 4);
    await client.patch(Leases, { name: 'lock', namespace }, { spec: { holderIdentity: 'c' } });
    expect(await second).toBe(`lost the lease ${namespace}/lock`);
    expect(story).toEqual(['a leads', 'b waits', 'a stops', 'b leads', 'b waits', 'b stops']);
  });

  test('a repeated Event raises the count of the first', async ({ client, namespace, environment }) => {
    const subject = await client.create(ConfigMaps, { metadata: { name: 'a', namespace } });
    const recorder = new EventRecorder(environment, { component: 'test' });
    for (const count of [1, 2]) {
      recorder.warning(subject, 'Odd', 'something is odd');
      await eventually(async () =>
        expect((await client.list(Events, { namespace })).items).toMatchObject([{ reason: 'Odd', count }]),
      );
    }
  });

  test('what the server drops from a write is logged, once', async ({ client: plain, namespace, environment }) => {
    const Widgets = await defineWidgets(plain, namespace, { status: {} });
    const log = keptLog();
    const { client } = createEnvironment(plain, { signal: environment.signal, log });
    const metadata = { name: 'a', namespace };
    await client.create(Widgets, { metadata, spec: { size: 1 } });
    const widget = await client.patch(Widgets, metadata, { status: { size: 1 } }, { subresource: 'status' });
    await client.updateStatus(Widgets, await client.update(Widgets, { ...widget, spec: { size: 2 } }));
    await plain.with({ log, quiet: true }).patch(Widgets, metadata, { spec: { hush: 1 }, status: { size: 5 } });
    expect(log.lines).toEqual([]);

    for (const name of ['a', 'b']) await client.create(ConfigMaps, { metadata: { name, namespace }, dta: {} });
    await client.patch(Widgets, metadata, { spec: { sise: 1, 'size, 299': 1 } });
    await client.patch(Widgets, metadata, { status: { size: 2 } });
    await client.patch(Widgets, metadata, { spec: { size: 3 } }, { subresource: 'status' });
    await client.list({ ...Widgets, kind: 'Gadget' });
    expect(log.lines.toSorted()).toEqual([
      expect.stringContaining('spec was not stored'),
      expect.stringContaining('status was not stored'),
      'Warning: the Resource says that the kind is Gadget, but it is Widget',
      'Warning: unknown field "dta"',
      'Warning: unknown field "spec.sise"',
      'Warning: unknown field "spec.size, 299"',
    ]);
    const strict = client.with({ fieldValidation: 'Strict' });
    await expect(strict.patch(Widgets, metadata, { spec: { sise: 1 } })).rejects.toThrow('unknown field "spec.sise"');
  });

  test('an object that is looked for in the wrong place is not taken for gone', async ({ client, namespace }) => {
    const Widgets = await defineWidgets(client, namespace);
    const name = { name: 'a', namespace };
    expect([await client.find(Widgets, name), await client.delete(Widgets, name)]).toEqual([undefined, false]);
    expect(await client.find(ConfigMaps, { name: 'a', namespace: 'none' })).toBeUndefined();

    for (const [resource, advice] of [
      [{ ...Widgets, plural: 'widget' }, 'the plural of Widget is "widgets"'],
      [{ ...ConfigMaps, plural: 'configmap' }, 'the plural of ConfigMap is "configmaps"'],
      [{ ...Widgets, apiVersion: 'none.example.com/v1' }, 'install its CustomResourceDefinition'],
      [{ ...Deployments, apiVersion: 'apps/v2' }, 'that group has only v1'],
      [{ ...Deployments, apiVersion: 'apps' }, '"GROUP/VERSION"'],
      [{ ...Widgets, namespaced: false }, 'must say namespaced: true'],
      [{ ...ConfigMaps, namespaced: false }, 'must say namespaced: true'],
      [{ ...CustomResourceDefinitions, namespaced: true }, 'must say namespaced: false'],
    ]) {
      await expect(client.find(resource, name)).rejects.toThrow(advice);
      await expect(client.delete(resource, name)).rejects.toBeInstanceOf(NotServedError);
    }
    const widget = await client.create(Widgets, { metadata: name });
    await expect(client.updateStatus(Widgets, widget)).rejects.toThrow('have no subresource "status"');
  });

  test('a missing kind, right or namespace is named as such', async ({ client, namespace, environment }) => {
    const { signal } = environment;
    const log = keptLog();
    const nobody = Client.fromConnection({ ...client.connection, impersonate: { user: 'nobody' } });
    onTestFinished(() => nobody.close());
    const [allowed, refused] = [client, nobody].map((each) => createEnvironment(each, { signal, log }));
    allowed.informers.of({ apiVersion: 'none.example.com/v1', kind: 'Widget', plural: 'widgets', namespaced: true });
    refused.informers.of(Secrets);
    void runAsLeader(allowed, { name: 'lock', namespace: 'none' }, async () => {});
    new EventRecorder(refused, { component: 'test' }).normal(
      { ...Secrets, metadata: { name: 'a', namespace } },
      'A',
      'a',
    );
    for (const line of [
      /"widgets" in none.example.com\/v1 are not served: the CustomResourceDefinition is missing/,
      /the rights to list and watch "secrets" in v1 are missing.*User "nobody"/,
      /cannot write the lease: namespaces "none" not found/,
      /dropped an Event.*forbidden/,
    ])
      await eventually(() => expect(log.lines).toContainEqual(expect.stringMatching(line)));
  });

  test('a webhook changes, warns and refuses', async ({ client, namespace, scratch }) => {
    const pki = new Pki(join(scratch, 'pki'));
    const tls = await pki.issue({ authority: 'ca', user: 'hook', usages: ['server'], hosts: ['127.0.0.1'] });
    const hook = admissionWebhook(({ object }) => {
      if (object.data.forbidden) return { deny: 'not that key' };
      object.data = { 'a.b': 'added', kept: object.data.kept };
      object.metadata.labels['example.com/seen'] = 'yes';
      return { warnings: ['changed'] };
    });
    const server = createServer(tls, hook).listen(0, '127.0.0.1');
    onTestFinished(() => server.close().closeAllConnections());
    await once(server, 'listening');
    const webhook = {
      name: 'hook.example.com',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: {
        url: `https://127.0.0.1:${server.address().port}`,
        caBundle: btoa((await pki.authority('ca')).cert),
      },
      objectSelector: { matchLabels: { hooked: namespace } },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }],
    };
    await client.create(MutatingWebhookConfigurations, { metadata: { name: namespace }, webhooks: [webhook] });

    const warnings = [];
    const listening = client.with({ onWarning: (text) => warnings.push(text) });
    const attempt = (data) =>
      listening.create(
        ConfigMaps,
        { metadata: { name: 'a', namespace, labels: { hooked: namespace } }, data },
        { dryRun: true },
      );
    await eventually(() => expect(attempt({ forbidden: '1' })).rejects.toThrow('not that key'));
    const { data, metadata } = await attempt({ kept: '1', dropped: '1' });
    expect([data, metadata.labels['example.com/seen'], warnings]).toEqual([
      { 'a.b': 'added', kept: '1' },
      'yes',
      ['changed'],
    ]);
  });
});

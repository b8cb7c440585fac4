import {
  ConfigMaps,
  Deployments,
  LimitRanges,
  Namespaces,
  PersistentVolumeClaims,
  type Pod,
  Pods,
  PriorityClasses,
  ResourceQuotas,
  ServiceAccounts,
  Services,
  StorageClasses,
  ValidatingAdmissionPolicies,
  ValidatingAdmissionPolicyBindings,
  type ValidatingAdmissionPolicySpec,
} from '@coracle/api';
import type { Client } from '@coracle/client';
import { describe, expect } from 'vitest';
import { clusterTest } from '../support/index.ts';
import { label, pod, refusal } from './gates.fixture.ts';

const test = clusterTest({ without: ['scheduler', 'controller-manager'] });

const asking = (resources: object) => ({ containers: [{ name: 'main', image: 'busybox:1.36', resources }] });

function collectingWarnings(client: Client) {
  const warnings: string[] = [];
  return { warnings, warned: client.with({ onWarning: (text) => warnings.push(text) }) };
}

test('nothing enters a namespace that is missing or being deleted, and default stays', async ({
  client,
  namespace,
}) => {
  expect((await refusal(client.create(Pods, pod('absent', 'web')))).message).toBe('namespaces "absent" not found');
  await client.delete(Namespaces, { name: namespace });
  const error = await refusal(client.create(ConfigMaps, { metadata: { namespace, name: 'late' } }));
  expect(error).toMatchObject({ code: 403, details: { causes: [{ reason: 'NamespaceTerminating' }] } });
  expect((await refusal(client.delete(Namespaces, { name: 'default' }))).code).toBe(403);
});

test("a pod gets its account's token and pull secrets, a priority and tolerations", async ({ client, namespace }) => {
  const imagePullSecrets = [{ name: 'registry' }];
  await client.create(ServiceAccounts, {
    metadata: { namespace, name: 'quiet' },
    automountServiceAccountToken: false,
    imagePullSecrets,
  });
  await client.create(PriorityClasses, { metadata: { name: 'urgent' }, value: 1000 });

  const { spec } = await client.create(Pods, pod(namespace, 'plain'));
  expect(spec).toMatchObject({
    serviceAccountName: 'default',
    priority: 0,
    tolerations: [{ tolerationSeconds: 300 }, { tolerationSeconds: 300 }],
  });
  expect(spec.containers[0].volumeMounts).toMatchObject([{ name: spec.volumes?.[0].name, readOnly: true }]);
  const quiet = await client.create(
    Pods,
    pod(namespace, 'quiet', { serviceAccountName: 'quiet', priorityClassName: 'urgent' }),
  );
  expect(quiet.spec).toMatchObject({ imagePullSecrets, priority: 1000 });
  expect(quiet.spec.volumes).toBeUndefined();
  for (const wrong of [
    { serviceAccountName: 'absent' },
    { priorityClassName: 'absent' },
    { priority: 5 },
    { runtimeClassName: 'absent' },
  ]) {
    expect((await refusal(client.create(Pods, pod(namespace, 'wrong', wrong)))).code).toBe(403);
  }
});

test('a claim gets the default class unless it asks for none', async ({ client, namespace }) => {
  const annotations = { 'storageclass.kubernetes.io/is-default-class': 'true' };
  await client.create(StorageClasses, { metadata: { name: 'usual', annotations }, provisioner: 'example.com/disk' });
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const claim = (name: string, storageClassName?: string) =>
    client.create(PersistentVolumeClaims, { metadata: { namespace, name }, spec: { ...spec, storageClassName } });
  expect(await claim('first')).toMatchObject({
    metadata: { finalizers: ['kubernetes.io/pvc-protection'] },
    spec: { storageClassName: 'usual' },
  });
  expect((await claim('second', '')).spec.storageClassName).toBe('');
});

test('a LimitRange fills in defaults and bounds the rest', async ({ client, namespace }) => {
  const limits = [
    {
      type: 'Container',
      max: { cpu: '2' },
      default: { cpu: '300m' },
      defaultRequest: { cpu: '100m' },
      maxLimitRequestRatio: { cpu: '4' },
    },
  ];
  await client.create(LimitRanges, { metadata: { namespace, name: 'range' }, spec: { limits } });
  const create = (resources: object) => client.create(Pods, pod(namespace, 'web', asking(resources)), { dryRun: true });
  expect((await create({})).spec.containers[0].resources).toEqual({
    limits: { cpu: '300m' },
    requests: { cpu: '100m' },
  });
  expect((await refusal(create({ limits: { cpu: '3' } }))).message).toBe(
    'pods "web" is forbidden: maximum cpu usage per Container is 2, but limit is 3',
  );
  expect((await refusal(create({ limits: { cpu: '1' }, requests: { cpu: '200m' } }))).message).toContain(
    'provided ratio is 5.000000',
  );
});

describe('a ResourceQuota', () => {
  const quota = (client: Client, namespace: string, spec: object) =>
    client.create(ResourceQuotas, { metadata: { namespace, name: 'quota' }, spec });
  const used = async (client: Client, namespace: string) =>
    (await client.get(ResourceQuotas, { namespace, name: 'quota' })).status.used;

  test('admits exactly what fits of many creates at once', async ({ client, namespace }) => {
    await quota(client, namespace, { hard: { 'requests.cpu': '4' } });
    const spec = asking({ requests: { cpu: '100m' } });
    const outcomes = await Promise.allSettled(
      Array.from({ length: 64 }, (_, index) => client.create(Pods, pod(namespace, `web-${index}`, spec))),
    );
    const refusals = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? outcome.reason.message : []));
    expect(refusals).toEqual(
      Array(24).fill(
        expect.stringContaining(
          'exceeded quota: quota, requested: requests.cpu=100m, used: requests.cpu=4, limited: requests.cpu=4',
        ),
      ),
    );
    expect((await client.list(Pods, { namespace })).items).toHaveLength(40);
  });

  test('is not charged for a write that is not stored', async ({ client, namespace }) => {
    const configMap = (name: string) => ({ metadata: { namespace, name } });
    await client.create(ConfigMaps, configMap('earlier'));
    await quota(client, namespace, { hard: { 'count/configmaps': '3' } });
    await client.create(ConfigMaps, configMap('one'));
    await client.create(ConfigMaps, configMap('two'), { dryRun: true });
    expect((await refusal(client.create(ConfigMaps, configMap('one')))).code).toBe(409);
    expect(await used(client, namespace)).toEqual({ 'count/configmaps': '2' });
  });

  test('judges updates too, and only pods in its scope', async ({ client, namespace }) => {
    await quota(client, namespace, { hard: { 'limits.memory': '1Gi' }, scopes: ['Terminating'] });
    await client.create(Pods, pod(namespace, 'server'));
    const job = client.create(Pods, pod(namespace, 'job', { activeDeadlineSeconds: 60 }));
    expect((await refusal(job)).message).toContain('must specify limits.memory for: main');

    await client.create(ResourceQuotas, {
      metadata: { namespace, name: 'ports' },
      spec: { hard: { 'services.nodeports': '0' } },
    });
    await client.create(Services, { metadata: { namespace, name: 'web' }, spec: { ports: [{ port: 80 }] } });
    const exposed = client.patch(Services, { namespace, name: 'web' }, { spec: { type: 'NodePort' } });
    expect((await refusal(exposed)).message).toContain('exceeded quota: ports');
  });
});

test('pod security refuses pods, and warns about templates and the pods already there', async ({
  client,
  namespace,
}) => {
  const { warnings, warned } = collectingWarnings(client);
  await client.create(Pods, pod(namespace, 'old', { hostPID: true }));
  await label(warned, namespace, { 'pod-security.kubernetes.io/enforce': 'baseline' });
  expect(warnings).toContain('old: host namespaces');
  await client.patch(Pods, { namespace, name: 'old' }, { metadata: { labels: { still: 'editable' } } });
  expect((await refusal(client.create(Pods, pod(namespace, 'new', { hostPID: true })))).message).toBe(
    'pods "new" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostPID=true)',
  );
  const labels = { app: 'web' };
  const template = { metadata: { labels }, spec: pod('', '', { hostIPC: true }).spec };
  await warned.create(Deployments, {
    metadata: { namespace, name: 'web' },
    spec: { selector: { matchLabels: labels }, template },
  });
  expect(warnings).toContain('would violate PodSecurity "baseline:latest": host namespaces (hostIPC=true)');
  expect((await refusal(label(client, namespace, { 'pod-security.kubernetes.io/warn': 'strict' }))).code).toBe(422);
});

describe('a ValidatingAdmissionPolicy', () => {
  async function enforce(client: Client, name: string, spec: ValidatingAdmissionPolicySpec, binding: object = {}) {
    const resourceRules = [
      { operations: ['CREATE', 'DELETE'], apiGroups: [''], apiVersions: ['v1'], resources: ['serviceaccounts'] },
    ];
    const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': name } };
    await client.create(ValidatingAdmissionPolicies, {
      metadata: { name },
      spec: { matchConstraints: { resourceRules, namespaceSelector }, ...spec },
    });
    await client.create(ValidatingAdmissionPolicyBindings, {
      metadata: { name },
      spec: { policyName: name, validationActions: ['Deny'], ...binding },
    });
  }
  const create = (client: Client, namespace: string, name: string) =>
    client.create(ServiceAccounts, { metadata: { namespace, name } });

  test("takes its parameters from the request's namespace", async ({ client, namespace }) => {
    const validations = [
      {
        expression: 'request.name.startsWith(params.data.prefix)',
        messageExpression: "'start with ' + params.data.prefix",
      },
    ];
    const paramRef = { name: 'naming', parameterNotFoundAction: 'Deny' };
    await enforce(client, namespace, { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' }, validations }, { paramRef });
    expect((await refusal(create(client, namespace, 'bot-a'))).message).toContain('no params found');
    await client.create(ConfigMaps, { metadata: { namespace, name: 'naming' }, data: { prefix: 'bot-' } });
    await create(client, namespace, 'bot-a');
    expect(await refusal(create(client, namespace, 'other'))).toMatchObject({
      code: 422,
      message: expect.stringContaining('denied request: start with bot-'),
    });
  });

  test('can ask the authorizer, match on conditions and merely warn', async ({ client, namespace }) => {
    const { warnings, warned } = collectingWarnings(client);
    const matchConditions = [
      { name: 'deletes', expression: "object == null && authorizer.requestResource.check('delete').allowed()" },
    ];
    const validations = [
      {
        expression:
          "authorizer.serviceAccount(request.namespace, oldObject.metadata.name).group('').resource('pods').check('get').allowed()",
        message: 'it had no rights',
      },
    ];
    await enforce(client, namespace, { matchConditions, validations }, { validationActions: ['Warn'] });
    await create(warned, namespace, 'bot');
    await warned.delete(ServiceAccounts, { namespace, name: 'bot' });
    expect(warnings).toEqual([
      `Validation failed for ValidatingAdmissionPolicy '${namespace}' with binding '${namespace}': it had no rights`,
    ]);
  });

  test('that costs too much refuses, unless its failures are ignored', async ({ client, namespace }) => {
    await enforce(client, namespace, {
      validations: [{ expression: `[[${Array(1000).fill(1)}]].all(list, list.all(a, list.all(b, a == b)))` }],
    });
    expect((await refusal(create(client, namespace, 'bot'))).message).toContain('cost limit exceeded');
    await client.patch(ValidatingAdmissionPolicies, { name: namespace }, { spec: { failurePolicy: 'Ignore' } });
    await create(client, namespace, 'bot');
  });

  test('that does not compile is refused', async ({ client, namespace }) => {
    const error = await refusal(
      enforce(client, namespace, { validations: [{ expression: 'variables.absent' }, { expression: '1 + 1' }] }),
    );
    expect(error.details?.causes?.map(({ field }) => field)).toEqual([
      'spec.validations[0].expression',
      'spec.validations[1].expression',
    ]);
  });
});

describe('pods that differ only in their names', () => {
  const withoutIdentity = ({ metadata, ...rest }: Pod) => {
    const { name, uid, resourceVersion, creationTimestamp, managedFields, ...shared } = metadata;
    return { ...rest, metadata: shared, managedFields: managedFields?.map(({ time, ...entry }) => entry) };
  };

  test('are stored as the first was, each under its own name and manager', async ({ client, namespace }) => {
    const spec = asking({ limits: { cpu: '0.5' } });
    const first = await client.create(Pods, pod(namespace, 'first', spec));
    const second = await client.create(Pods, pod(namespace, 'second', spec));
    expect(second.metadata.name).toBe('second');
    expect(JSON.stringify(withoutIdentity(second))).toBe(JSON.stringify(withoutIdentity(first)));
    const third = await client.create(Pods, pod(namespace, 'third', spec), { fieldManager: 'another' });
    expect(third.metadata.managedFields).toMatchObject([{ manager: 'another' }]);
    expect((await refusal(client.create(Pods, pod(namespace, '-fourth', spec)))).code).toBe(422);
  });

  test('are each admitted by the rules of their moment', async ({ client, namespace }) => {
    const create = (name: string) => client.create(Pods, pod(namespace, name, asking({})));
    await create('first');
    const limits = [{ type: 'Container', default: { cpu: '1' } }];
    const range = await client.create(LimitRanges, { metadata: { namespace, name: 'limits' }, spec: { limits } });
    expect((await create('second')).spec.containers[0].resources).toMatchObject({ limits: { cpu: '1' } });
    await client.delete(LimitRanges, range.metadata);
    expect((await create('third')).spec.containers[0].resources).toEqual({});
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await client.patch(Namespaces, { name: namespace }, { metadata: { labels } });
    expect((await refusal(create('fourth'))).code).toBe(403);
  });

  test('each draw their warnings and their refusals', async ({ client, namespace }) => {
    for (const name of ['first', 'second']) {
      const { warnings, warned } = collectingWarnings(client);
      await warned.create(Pods, pod(namespace, `${name}-typo`, { nodeNane: 'a' } as object));
      await warned.create(Pods, pod(namespace, `${name}-twice`, { imagePullSecrets: [{ name: 'a' }, { name: 'a' }] }));
      await warned.create(Pods, pod(namespace, `${name}.dotted`));
      expect(warnings.map((text) => /nodeNane|duplicate name|hostname/.exec(text)?.[0])).toEqual([
        'nodeNane',
        'duplicate name',
        'hostname',
      ]);
      expect((await refusal(client.create(Pods, pod(namespace, name, { hostname: '_' })))).code).toBe(422);
    }
  });

  test('are bound one by one, and stay in canonical form', async ({ client, namespace }) => {
    for (const name of ['first', 'second']) {
      const created = await client.create(Pods, pod(namespace, name));
      const annotations = name === 'first' ? undefined : { z: '1', a: '2' };
      const body = { metadata: { name, annotations }, target: { kind: 'Node', name: `node-of-${name}` } };
      await client.subresource('POST', Pods, created.metadata, 'binding', { body });
      const bound = await client.get(Pods, created.metadata);
      expect(bound.spec).toEqual({ ...created.spec, nodeName: `node-of-${name}` });
      expect(bound.metadata).toEqual({ ...created.metadata, annotations, resourceVersion: expect.any(String) });
      // Only equal bytes make an update a no-op.
      expect((await client.update(Pods, bound)).metadata.resourceVersion).toBe(bound.metadata.resourceVersion);
    }
  });
});

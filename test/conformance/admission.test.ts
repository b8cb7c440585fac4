// Validating admission policies, and the match conditions of webhooks.
import {
  ConfigMaps,
  Deployments,
  MutatingWebhookConfigurations,
  ReplicaSets,
  ValidatingAdmissionPolicies,
  ValidatingAdmissionPolicyBindings,
  ValidatingWebhookConfigurations,
} from '@coracle/api';
import type { Client } from '@coracle/client';
import { workload } from '../controllers/workloads.fixture.ts';
import { refusal } from '../gates/gates.fixture.ts';
import { clusterTest, startWebhook } from '../support/index.ts';

const test = clusterTest({ without: ['controller-manager', 'scheduler'] }).concurrent;

const only = (namespace: string) => ({
  namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
});
const creating = (group: string, resource: string) => [
  { operations: ['CREATE'], apiGroups: [group], apiVersions: ['v1'], resources: [resource] },
];

async function enforceOnDeployments(client: Client, namespace: string, rules: object): Promise<void> {
  const metadata = { name: namespace };
  const matchConstraints = { resourceRules: creating('apps', 'deployments') };
  await client.create(ValidatingAdmissionPolicies, { metadata, spec: { matchConstraints, ...rules } });
  const spec = { policyName: namespace, matchResources: only(namespace), validationActions: ['Deny'] };
  await client.create(ValidatingAdmissionPolicyBindings, { metadata, spec });
}

test('a policy judges only its own kind, sees the namespace, and refuses even if its message fails', async ({
  client,
  namespace,
  expect,
}) => {
  await enforceOnDeployments(client, namespace, {
    validations: [
      // Text and a number cannot be added.
      { expression: 'object.spec.replicas >= 2', messageExpression: "'too few: ' + object.spec.replicas" },
      { expression: `namespaceObject.metadata.name == '${namespace}'` },
    ],
  });
  expect(await refusal(client.create(Deployments, workload(namespace, 'lone', { replicas: 1 })))).toMatchObject({
    reason: 'Invalid',
    message: expect.stringContaining('failed expression: object.spec.replicas >= 2'),
  });
  await client.create(Deployments, workload(namespace, 'pair', { replicas: 2 }));
  await client.create(ReplicaSets, workload(namespace, 'lone', { replicas: 1 }));
});

test("a policy's variables build on each other", async ({ client, namespace, expect }) => {
  await enforceOnDeployments(client, namespace, {
    variables: [
      { name: 'members', expression: 'object.spec.replicas' },
      { name: 'canTie', expression: 'variables.members % 2 == 0' },
    ],
    validations: [{ expression: 'variables.members > 1' }, { expression: '!variables.canTie' }],
  });
  const create = (replicas: number) => client.create(Deployments, workload(namespace, `of-${replicas}`, { replicas }));
  for (const replicas of [1, 4]) expect(await refusal(create(replicas))).toMatchObject({ reason: 'Invalid' });
  await create(3);
});

function configuration(namespace: string, expression: string, clientConfig: object = { url: 'https://127.0.0.1:1/' }) {
  const webhook = {
    name: 'hook.example.com',
    clientConfig,
    rules: creating('', 'configmaps'),
    matchConditions: [{ name: 'wanted', expression }],
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    ...only(namespace),
  };
  return { metadata: { name: namespace }, webhooks: [webhook] };
}

for (const resource of [ValidatingWebhookConfigurations, MutatingWebhookConfigurations]) {
  test(`the match conditions of ${resource.plural} are stored and changed, if they compile`, async ({
    client,
    namespace,
    expect,
  }) => {
    const broken = configuration(namespace, '... [] no expression');
    const uncompiled = { code: 422, message: expect.stringContaining('compilation failed') };
    expect(await refusal(client.create(resource, broken))).toMatchObject(uncompiled);
    const [first, second] = ["object.metadata.name == 'a'", "request.namespace == 'b'"].map((each) =>
      configuration(namespace, each),
    );
    expect(await client.create(resource, first)).toMatchObject(first);
    await client.apply(resource, second, { force: true });
    expect(await refusal(client.apply(resource, broken, { force: true }))).toMatchObject(uncompiled);
    expect(await client.get(resource, first.metadata)).toMatchObject(second);
  });
}

test('a mutating webhook leaves alone what its match condition excludes', async ({
  cluster,
  client,
  namespace,
  expect,
}) => {
  const patch = btoa(JSON.stringify([{ op: 'add', path: '/data', value: { seen: 'yes' } }]));
  await using webhook = await startWebhook(cluster, () => ({ allowed: true, patchType: 'JSONPatch', patch }));
  const { clientConfig } = webhook;
  await client.create(
    MutatingWebhookConfigurations,
    configuration(namespace, "object.metadata.name != 'spared'", clientConfig),
  );
  const dataOf = async (name: string) => (await client.create(ConfigMaps, { metadata: { namespace, name } })).data;
  expect([await dataOf('other'), await dataOf('spared')]).toEqual([{ seen: 'yes' }, undefined]);
});

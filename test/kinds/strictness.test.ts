// What Kubernetes drops or refuses, in places that the sequences of upstream.test.ts do not reach.

import { once } from 'node:events';
import { createServer } from 'node:net';
import {
  CertificateSigningRequests,
  ConfigMaps,
  Deployments,
  FlowSchemas,
  findCondition,
  Jobs,
  PriorityLevelConfigurations,
  ValidatingAdmissionPolicies,
  ValidatingAdmissionPolicyBindings,
  ValidatingWebhookConfigurations,
} from '@coracle/api';
import { expect, onTestFinished } from 'vitest';
import { clusterTest, eventually } from '../support/index.ts';
import { signingRequest } from './signing-request.fixture.ts';

const test = clusterTest({ without: ['controller-manager', 'scheduler'] });

const labels = { app: 'web' };
const containers = [{ name: 'main', image: 'nginx:1.27' }];
const configMapCreates = { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] };
const only = (namespace: string) => ({ matchLabels: { 'kubernetes.io/metadata.name': namespace } });

test("a Job gains its template's generated labels only if it has none of its own", async ({ client, namespace }) => {
  const spec = { template: { metadata: { labels }, spec: { restartPolicy: 'Never', containers } } };
  const own = await client.create(Jobs, { metadata: { namespace, name: 'own', labels }, spec });
  const bare = await client.create(Jobs, { metadata: { namespace, name: 'bare' }, spec });
  expect(own.metadata.labels).toEqual(labels);
  expect(bare.metadata.labels).toMatchObject({ ...labels, 'job-name': 'bare' });
});

test('fields whose feature gates are off are dropped', async ({ client, namespace }) => {
  const container = {
    ...containers[0],
    restartPolicy: 'Never',
    lifecycle: { stopSignal: 'SIGINT' },
    volumeMounts: [{ name: 'model', mountPath: '/model' }],
  };
  const template = {
    metadata: { labels },
    spec: { hostnameOverride: 'a', volumes: [{ name: 'model', image: { reference: 'a' } }], containers: [container] },
  };
  const created = await client.create(Deployments, {
    metadata: { namespace, name: 'a' },
    spec: { selector: { matchLabels: labels }, template },
  });
  expect(JSON.stringify(created.spec)).not.toMatch(/hostnameOverride|stopSignal|Never|model/);
  const { status } = await client.updateStatus(Deployments, {
    ...created,
    status: { replicas: 1, terminatingReplicas: 1 },
  });
  expect(status).toEqual({ replicas: 1 });
});

test('a policy judges a create before its name is found to be taken', async ({ client, namespace }) => {
  const metadata = { namespace, name: 'taken' };
  await client.create(ConfigMaps, { metadata });
  const matchConstraints = { namespaceSelector: only(namespace), resourceRules: [configMapCreates] };
  const validations = [{ expression: '!has(object.data)', message: 'no data here' }];
  await client.create(ValidatingAdmissionPolicies, {
    metadata: { name: namespace },
    spec: { matchConstraints, validations },
  });
  await client.create(ValidatingAdmissionPolicyBindings, {
    metadata: { name: namespace },
    spec: { policyName: namespace, validationActions: ['Deny'] },
  });
  await expect(client.create(ConfigMaps, { metadata, data: { a: 'b' } })).rejects.toThrow('no data here');
  await expect(client.create(ConfigMaps, { metadata })).rejects.toThrow('already exists');
});

test('a request that outlasts its timeout gets a 504, and stores nothing', async ({ client, namespace }) => {
  const silent = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
  await once(silent, 'listening');
  onTestFinished(() => void silent.close());
  const hook = {
    name: 'slow.example.com',
    clientConfig: { url: `https://127.0.0.1:${silent.address().port}` },
    rules: [configMapCreates],
    namespaceSelector: only(namespace),
    failurePolicy: 'Ignore',
    timeoutSeconds: 2,
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  await client.create(ValidatingWebhookConfigurations, { metadata: { name: namespace }, webhooks: [hook] });
  const create = (name: string, timeout: string) =>
    client.request('POST', `/api/v1/namespaces/${namespace}/configmaps?timeout=${timeout}`, {
      body: { metadata: { name } },
    });
  await expect(create('late', '200ms')).rejects.toMatchObject({ code: 504, reason: 'Timeout' });

  await create('timely', '1m');
  expect((await client.list(ConfigMaps, { namespace })).items.map(({ metadata }) => metadata.name)).toEqual(['timely']);
});

test('a FlowSchema is Dangling while its priority level is missing', async ({ client, namespace: name }) => {
  const dangling = async () => findCondition((await client.get(FlowSchemas, { name })).status.conditions, 'Dangling');
  await client.create(FlowSchemas, { metadata: { name }, spec: { priorityLevelConfiguration: { name } } });
  await eventually(async () => expect(await dangling()).toMatchObject({ status: 'True', reason: 'NotFound' }));
  const spec = { type: 'Limited', limited: { limitResponse: { type: 'Reject' } } };
  const level = await client.create(PriorityLevelConfigurations, { metadata: { name }, spec });
  await eventually(async () => expect(await dangling()).toMatchObject({ status: 'False', reason: 'Found' }));
  await expect(
    client.updateStatus(PriorityLevelConfigurations, { ...level, status: { conditions: [{ status: 'True' }] } }),
  ).rejects.toThrow('status.conditions[0].type: Required value');
});

test('a signing request must be signed with its own key', async ({ client }) => {
  const create = (request: string) =>
    client.create(CertificateSigningRequests, {
      metadata: { generateName: 'test-' },
      spec: { request, signerName: 'example.com/signer', usages: ['client auth'] },
    });
  const pemOf = (bytes: Buffer) =>
    btoa(`-----BEGIN CERTIFICATE REQUEST-----\n${bytes.toString('base64')}\n-----END CERTIFICATE REQUEST-----\n`);
  const signed = Buffer.from(atob(signingRequest).split('-----')[2], 'base64');
  const forged = Buffer.from(signed.toString('latin1').replace('test', 'root'), 'latin1');
  await create(pemOf(signed));
  await expect(create(pemOf(forged))).rejects.toThrow('signature');
  await expect(create(pemOf(signed.subarray(0, 50)))).rejects.toThrow('malformed');
});

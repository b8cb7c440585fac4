import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  BATCH_PATH,
  ClusterRoleBindings,
  ClusterRoles,
  ConfigMaps,
  FlowSchemas,
  MAX_BATCH_BYTES,
  MAX_BATCH_WRITES,
  PriorityLevelConfigurations,
  Secrets,
} from '@coracle/api';
import { type Client, causeOf } from '@coracle/client';
import { afterAll, expect, onTestFinished } from 'vitest';
import { Transport } from '../../packages/client/src/http/transport.ts';
import { clusterTest, type TestCluster, until } from '../support/index.ts';
import { connect, grant, refusal } from './gates.fixture.ts';

const folder = mkdtempSync(join(tmpdir(), 'coracle-batches-'));
afterAll(() => rmSync(folder, { recursive: true }));
writeFileSync(join(folder, 'tokens.csv'), ['ada', 'bea', 'cy'].map((name) => `${name}-token,${name},1\n`).join(''));
writeFileSync(
  join(folder, 'policy.yaml'),
  '{ apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{ level: Request }] }',
);

const test = clusterTest({
  without: ['scheduler', 'controller-manager'],
  flags: {
    apiserver: [
      `--token-auth-file=${folder}/tokens.csv`,
      `--audit-policy-file=${folder}/policy.yaml`,
      `--audit-log-path=${folder}/audit.log`,
    ],
  },
});

const writeConfigMaps = [{ verbs: ['create', 'patch', 'delete'], apiGroups: [''], resources: ['configmaps'] }];

const batching = (cluster: TestCluster, user: string) =>
  connect(cluster, { token: () => `${user}-token`, batchWrites: true, http2: true, requestsAtOnce: 200 });

async function allowBatches(admin: Client, name: string): Promise<void> {
  await admin.create(ClusterRoles, { metadata: { name }, rules: [{ verbs: ['post'], nonResourceURLs: [BATCH_PATH] }] });
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name };
  await admin.create(ClusterRoleBindings, { metadata: { name }, roleRef, subjects: [{ kind: 'User', name }] });
}

/** Waits until the audit log has so many finished requests of the user. */
function audited(user: string, count: number) {
  return until(() => {
    const lines = readFileSync(join(folder, 'audit.log'), 'utf8').split('\n').slice(0, -1);
    const events = lines.map((line) => JSON.parse(line));
    const finished = events.filter((event) => event.user.username === user && event.stage === 'ResponseComplete');
    return finished.length >= count && finished;
  });
}

const outcomeOf = (write: Promise<unknown>) => write.then(() => 'done').catch((error) => error.code);

test('each write of a batch is authorized, validated, audited and traced by itself', async ({
  cluster,
  client,
  namespace,
}) => {
  await allowBatches(client, 'ada');
  await grant(client, namespace, 'ada', writeConfigMaps);
  const named = (name: string) => ({ metadata: { namespace, name } });
  const [old, cause] = await Promise.all(['old', 'cause'].map((name) => client.create(ConfigMaps, named(name))));
  const warnings: string[] = [];
  const ada = batching(cluster, 'ada');
  const outcomes = await Promise.all(
    [
      ada.with({ cause: causeOf(cause) }).create(ConfigMaps, { ...named('new'), data: { text: 'a\tb\nc ü' } }),
      ada.with({ onWarning: (text) => warnings.push(text) }).create(ConfigMaps, { ...named('odd'), colour: 'red' }),
      ada.create(ConfigMaps, named('cause')),
      ada.create(ConfigMaps, named('Not A Name')),
      ada.create(Secrets, { ...named('key'), stringData: { key: 'hidden-value' } }),
      ada.delete(ConfigMaps, old.metadata),
    ].map(outcomeOf),
  );
  expect(outcomes).toEqual(['done', 'done', 409, 422, 403, 'done']);
  expect(warnings).toEqual(['unknown field "colour"']);
  expect((await client.get(ConfigMaps, named('new').metadata)).data).toEqual({ text: 'a\tb\nc ü' });

  const events = await audited('ada', 7);
  const summary = events.map(({ verb, objectRef, requestURI, responseStatus: { code } }) =>
    [verb, objectRef?.resource ?? requestURI, code].join(' '),
  );
  expect(summary.toSorted()).toEqual([
    'create configmaps 201',
    'create configmaps 201',
    'create configmaps 409',
    'create configmaps 422',
    'create secrets 403',
    'delete configmaps 200',
    `post ${BATCH_PATH} 200`,
  ]);
  expect(new Set(events.map(({ auditID }) => auditID)).size).toBe(7);
  expect(JSON.stringify(events)).not.toContain('hidden-value');
  const trace = `/apis/coracle.dev/v1/namespaces/${namespace}/traces/cause?resource=configmaps`;
  const effects = JSON.stringify(await client.request('GET', trace));
  expect(effects).toContain('"new"');
  expect(effects).not.toContain('"odd"');
});

test('a client that may not send batches asks once, and then sends each write alone', async ({
  cluster,
  client,
  namespace,
}) => {
  await grant(client, namespace, 'bea', writeConfigMaps);
  const bea = batching(cluster, 'bea');
  const create = (name: string) => bea.create(ConfigMaps, { metadata: { namespace, name } });
  await Promise.all(['a', 'b'].map(create));
  await Promise.all(['c', 'd'].map(create));
  const codes = (await audited('bea', 5)).map(({ responseStatus }) => responseStatus.code);
  expect(codes).toEqual([403, 201, 201, 201, 201]);
});

test('the writes of a batch take turns for the seats of their level, even if it has only one', async ({
  cluster,
  client,
  namespace,
}) => {
  await allowBatches(client, 'cy');
  await grant(client, namespace, 'cy', writeConfigMaps);
  const queuing = { queues: 1, handSize: 1, queueLengthLimit: 50 };
  await client.create(PriorityLevelConfigurations, {
    metadata: { name: 'narrow' },
    spec: { type: 'Limited', limited: { nominalConcurrencyShares: 0, limitResponse: { type: 'Queue', queuing } } },
  });
  const resourceRules = [{ verbs: ['*'], apiGroups: ['*'], resources: ['*'], namespaces: ['*'] }];
  const nonResourceRules = [{ verbs: ['*'], nonResourceURLs: ['*'] }];
  const rules = [{ subjects: [{ kind: 'User', user: { name: 'cy' } }], resourceRules, nonResourceRules }];
  await client.create(FlowSchemas, {
    metadata: { name: 'narrow' },
    spec: { priorityLevelConfiguration: { name: 'narrow' }, matchingPrecedence: 50, rules },
  });
  const cy = batching(cluster, 'cy');
  const create = () => cy.create(ConfigMaps, { metadata: { namespace, generateName: 'turn-' } });
  await Promise.all(Array.from({ length: 55 }, create));

  // One has the seat and fifty wait. The rest are refused, and the client sends them again.
  const metrics = Buffer.concat(await (await client.stream('/metrics')).toArray()).toString();
  expect(metrics).toMatch(/rejected_requests_total\{flow_schema="narrow".*reason="queue-full"\} [1-9]/);
  expect((await client.list(ConfigMaps, { namespace })).items.length).toBe(55);
});

test('a malformed batch is refused whole, and what is no plain write is sent back', async ({ client, namespace }) => {
  const transport = new Transport(client.connection);
  onTestFinished(() => transport.close());
  const send = (body: string, headers = {}) =>
    transport.send({ method: 'POST', path: BATCH_PATH, headers, body, timeoutMs: 60_000 });
  const line = (head: object, body = '') => `${JSON.stringify(head)}\t${body}\n`;
  const path = `/api/v1/namespaces/${namespace}/configmaps`;
  const good = line({ method: 'POST', path }, '{"metadata":{"generateName":"a-"}}');

  for (const bad of ['x\n', '[]\t\n', good.trim(), line({ path }), line({ method: 'POST', path, cause: 1 })])
    expect(await refusal(send(good + bad))).toMatchObject({ code: 400, message: expect.stringContaining('line 2') });
  expect((await refusal(send(''))).code).toBe(400);
  expect((await refusal(send(good.repeat(MAX_BATCH_WRITES + 1)))).code).toBe(413);
  expect((await refusal(send(good + line({ method: 'POST', path }, ' '.repeat(MAX_BATCH_BYTES))))).code).toBe(413);
  expect((await refusal(send(good, { 'impersonate-user': 'system:kube-scheduler' }))).code).toBe(400);

  const others = [
    { method: 'GET', path },
    { method: 'DELETE', path },
    { method: 'POST', path: BATCH_PATH },
    { method: 'POST', path: `/api/v1/namespaces/${namespace}/pods/web/exec` },
    { method: 'POST', path: '/apis/unknown.example.com/v1/things' },
    { method: 'POST', path, accept: 'application/yaml' },
  ];
  const { text } = await send(others.map((head) => line(head)).join(''));
  expect(text).toBe(others.map((_, index) => line({ index, status: 421 })).join(''));
  expect((await client.list(ConfigMaps, { namespace })).items).toEqual([]);
});

test('a batch may not have a timeout, which its writes would outlive', async ({ client, namespace }) => {
  const transport = new Transport(client.connection);
  onTestFinished(() => transport.close());
  const head = { method: 'POST', path: `/api/v1/namespaces/${namespace}/configmaps?timeout=1m` };
  const body = `${JSON.stringify(head)}\t{"metadata":{"name":"a"}}\n`;
  const send = (path: string) => transport.send({ method: 'POST', path, headers: {}, body, timeoutMs: 60_000 });
  expect((await refusal(send(`${BATCH_PATH}?timeout=1m`))).code).toBe(400);
  expect((await send(BATCH_PATH)).text).toContain('"status":201');
});

test('a warning is read as UTF-8, alone or in a batch, and over either protocol', async ({
  cluster,
  client,
  namespace,
}) => {
  const draft = { metadata: { namespace, generateName: 'a-' }, 'färg→': 'red' };
  for (const http2 of [false, true])
    for (const batchWrites of [false, true]) {
      const warnings: string[] = [];
      const writer = connect(cluster, { ...client.connection, http2, batchWrites }, (text) => warnings.push(text));
      await Promise.all([writer.create(ConfigMaps, draft), writer.create(ConfigMaps, draft)]);
      expect(warnings).toEqual(['unknown field "färg→"', 'unknown field "färg→"']);
    }
});

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  ClusterRoleBindings,
  ClusterRoles,
  ConfigMaps,
  Leases,
  Nodes,
  PersistentVolumes,
  Pods,
  RoleBindings,
  Roles,
  Secrets,
  SelfSubjectReviews,
  TokenReviews,
} from '@coracle/api';
import type { Client } from '@coracle/client';
import { Pki } from '@coracle/cluster';
import { afterAll, describe, expect } from 'vitest';
import { clusterTest, until } from '../support/index.ts';
import { connect, grant, pod, refusal, requestToken } from './gates.fixture.ts';

const folder = mkdtempSync(join(tmpdir(), 'coracle-access-'));
afterAll(() => rmSync(folder, { recursive: true }));
writeFileSync(join(folder, 'tokens.csv'), 'ada-token,ada,1001,"dev,ops"\n');
writeFileSync(
  join(folder, 'policy.yaml'),
  `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - { level: None, users: [ada] }
  - level: RequestResponse
`,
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

const rbac = 'rbac.authorization.k8s.io';
const [accessModes, size] = [['ReadWriteOnce'], { storage: '1Gi' }];
const whoami = async (client: Client) => (await client.create(SelfSubjectReviews, {})).status.userInfo;
const codeOf = async (request: Promise<unknown>) => (await refusal(request)).code;

describe('authentication', () => {
  test('a certificate and a listed token name a user and groups', async ({ cluster }) => {
    const { client } = await cluster.user('grace', ['navy', 'cobol']);
    expect((await whoami(client))?.groups?.toSorted()).toEqual(['cobol', 'navy', 'system:authenticated']);
    expect(await whoami(connect(cluster, { token: () => 'ada-token' }))).toEqual({
      username: 'ada',
      uid: '1001',
      groups: ['dev', 'ops', 'system:authenticated'],
    });
  });

  test('only health and version are anonymous', async ({ cluster }) => {
    const anonymous = connect(cluster, {});
    expect(await anonymous.request('GET', '/version')).toMatchObject({ major: '1' });
    for (const path of ['/api', '/metrics', '/api/v1/pods', '/openapi/v3']) {
      expect(await codeOf(anonymous.request('GET', path))).toBe(401);
    }
    expect(await codeOf(connect(cluster, { token: () => 'wrong' }).request('GET', '/version'))).toBe(401);
  });

  test("a certificate from another cluster's authority proves nothing", async ({ cluster, scratch }) => {
    const pair = await new Pki(scratch).issue({
      authority: 'ca',
      user: 'admin',
      groups: ['system:masters'],
      usages: ['client'],
    });
    expect(await codeOf(connect(cluster, pair).list(Pods))).toBe(401);
  });

  test('a bound token dies with its pod, and a namesake does not revive it', async ({ cluster, client, namespace }) => {
    await client.create(Pods, pod(namespace, 'web'));
    const token = await requestToken(client, namespace, {
      boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name: 'web' },
    });
    const holder = connect(cluster, { token: () => token });
    expect(await whoami(holder)).toMatchObject({
      username: `system:serviceaccount:${namespace}:default`,
      extra: { 'authentication.kubernetes.io/pod-name': ['web'] },
    });
    await client.delete(Pods, { namespace, name: 'web' }, { gracePeriodSeconds: 0 });
    await client.create(Pods, pod(namespace, 'web'));
    expect(await codeOf(whoami(holder))).toBe(401);
  });

  test('a token is good only unaltered and for its audience', async ({ cluster, client, namespace }) => {
    const token = await requestToken(client, namespace, { audiences: ['vault'] });
    const review = async (offered: string) =>
      (await client.create(TokenReviews, { spec: { token: offered, audiences: ['vault'] } })).status;
    expect(await review(token)).toMatchObject({ authenticated: true, audiences: ['vault'] });
    expect(await codeOf(whoami(connect(cluster, { token: () => token })))).toBe(401);
    const [header, , signature] = token.split('.');
    const [, otherPayload] = (await requestToken(client, namespace, { audiences: ['vault'] })).split('.');
    expect((await review([header, otherPayload, signature].join('.'))).authenticated).toBeFalsy();
  });

  test('a bootstrap token works until it expires', async ({ cluster, client }) => {
    const name = { namespace: 'kube-system', name: 'bootstrap-token-abc123' };
    const stringData = {
      'token-id': 'abc123',
      'token-secret': '0123456789abcdef',
      'usage-bootstrap-authentication': 'true',
    };
    await client.create(Secrets, { metadata: name, type: 'bootstrap.kubernetes.io/token', stringData });
    const joiner = connect(cluster, { token: () => 'abc123.0123456789abcdef' });
    expect((await whoami(joiner))?.groups).toContain('system:bootstrappers');
    expect(await codeOf(whoami(connect(cluster, { token: () => 'abc123.0123456789abcdee' })))).toBe(401);
    await client.patch(Secrets, name, { stringData: { expiration: '2020-01-01T00:00:00Z' } });
    expect(await codeOf(whoami(joiner))).toBe(401);
  });

  test('impersonating takes the verb for each part of the identity', async ({ cluster, client, namespace }) => {
    const user = `system:serviceaccount:${namespace}:default`;
    const as = (groups?: string[]) =>
      whoami(connect(cluster, { token: () => 'ada-token', impersonate: { user, groups } }));
    expect(await codeOf(as())).toBe(403);
    await grant(client, namespace, 'ada', [
      { verbs: ['impersonate'], apiGroups: [''], resources: ['serviceaccounts'] },
    ]);
    expect((await as())?.groups).toContain(`system:serviceaccounts:${namespace}`);
    expect((await refusal(as(['system:masters']))).message).toContain('cannot impersonate resource "groups"');
  });
});

describe('authorization', () => {
  test('a reader of pods cannot create one, and loses the right with the binding', async ({
    cluster,
    client,
    namespace,
  }) => {
    const reader = await cluster.user('reader');
    await grant(client, namespace, 'reader', [{ verbs: ['list'], apiGroups: [''], resources: ['pods'] }]);
    expect((await reader.client.list(Pods, { namespace })).items).toEqual([]);
    expect((await refusal(reader.client.create(Pods, pod(namespace, 'web')))).message).toBe(
      `pods is forbidden: User "reader" cannot create resource "pods" in API group "" in the namespace "${namespace}"`,
    );
    expect(await codeOf(reader.client.list(Pods))).toBe(403);
    await client.deleteCollection(RoleBindings, { namespace });
    expect(await codeOf(reader.client.list(Pods, { namespace }))).toBe(403);
  });

  test('kubectl auth can-i knows the default roles', async ({ kubectl }) => {
    await kubectl('create rolebinding viewer --clusterrole=view --user=viewer');
    const can = async (question: string) => (await kubectl.attempt(`auth can-i ${question} --as=viewer`)).stdout.trim();
    expect(await Promise.all(['list deployments', 'get secrets', 'create pods'].map(can))).toEqual(['yes', 'no', 'no']);
    expect(await can('--list')).toMatch(/deployments\.apps .*\[get list watch\]/);
  });

  test('nobody grants what they do not hold', async ({ cluster, client, namespace }) => {
    const lead = (await cluster.user('lead')).client;
    const named = { verbs: ['get'], apiGroups: [''], resources: ['secrets'], resourceNames: ['own'] };
    await grant(client, namespace, 'lead', [
      named,
      { verbs: ['create'], apiGroups: [rbac], resources: ['roles', 'rolebindings'] },
    ]);
    await grant(lead, namespace, 'mate', [named]);
    const wider = lead.create(Roles, {
      metadata: { namespace, name: 'wider' },
      rules: [{ ...named, resourceNames: undefined }],
    });
    expect((await refusal(wider)).message).toContain('{APIGroups:[""], Resources:["secrets"], Verbs:["get"]}');
    const roleRef = { apiGroup: rbac, kind: 'ClusterRole', name: 'admin' };
    expect(await codeOf(lead.create(RoleBindings, { metadata: { namespace, name: 'up' }, roleRef }))).toBe(403);
  });

  test('the controller manager fills in aggregated roles, but cannot make itself an administrator', async ({
    cluster,
    client,
  }) => {
    const name = 'system:kube-controller-manager';
    const manager = (await cluster.user(name)).client;
    const rules = [{ verbs: ['create'], apiGroups: [''], resources: ['pods/exec'] }];
    const labels = { part: 'shell' };
    await client.create(ClusterRoles, { metadata: { name: 'part', labels }, rules });
    await client.create(ClusterRoles, {
      metadata: { name: 'whole' },
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: labels }] },
    });
    await manager.patch(ClusterRoles, { name: 'whole' }, { rules });

    const everything = [{ verbs: ['*'], apiGroups: ['*'], resources: ['*'] }];
    const attempts = [
      manager.patch(ClusterRoles, { name: 'whole' }, { rules: everything }),
      manager.patch(ClusterRoles, { name }, { rules: everything }),
      manager.patch(ClusterRoles, { name: 'cluster-admin' }, { metadata: { labels } }),
      manager.patch(ClusterRoleBindings, { name: 'cluster-admin' }, { subjects: [{ kind: 'User', name }] }),
    ];
    expect(await Promise.all(attempts.map(codeOf))).toEqual([403, 403, 403, 403]);
  });

  test('a node reads only what its pods use', async ({ cluster, client, namespace }) => {
    const node = (await cluster.user('system:node:left', ['system:nodes'])).client;
    const using = (nodeName: string) => ({ nodeName, volumes: [{ name: 'secret', secret: { secretName: nodeName } }] });
    for (const name of ['left', 'right']) {
      await client.create(Secrets, { metadata: { namespace, name } });
      await client.create(Pods, pod(namespace, name, using(name)));
    }
    await node.get(Secrets, { namespace, name: 'left' });
    await node.list(Secrets, { namespace, fieldSelector: 'metadata.name=left' });
    const own = await node.list(Pods, { namespace, fieldSelector: 'spec.nodeName=left' });
    expect(own.items).toHaveLength(1);
    const { name, uid } = (await node.get(Pods, { namespace, name: 'left' })).metadata;
    await requestToken(node, namespace, { boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name, uid } });

    const other = (await client.get(Pods, { namespace, name: 'right' })).metadata;
    const attempts = [
      node.get(Secrets, { namespace, name: 'right' }),
      node.list(Secrets, { namespace }),
      node.list(Pods, { fieldSelector: 'spec.nodeName!=left' }),
      node.get(Pods, other),
      requestToken(node, namespace),
      requestToken(node, namespace, {
        boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name: other.name, uid: other.uid },
      }),
    ];
    expect(new Set(await Promise.all(attempts.map(codeOf)))).toEqual(new Set([403]));
    await node.delete(Pods, { namespace, name }, { gracePeriodSeconds: 0 });
    expect(await codeOf(node.get(Secrets, { namespace, name: 'left' }))).toBe(403);
  });

  test("a node reads only the volumes that are bound to its pods' claims", async ({ cluster, client, namespace }) => {
    const node = (await cluster.user('system:node:holder', ['system:nodes'])).client;
    const volumes = [
      { name: 'data', persistentVolumeClaim: { claimName: 'data' } },
      { name: 'tmp', ephemeral: { volumeClaimTemplate: { spec: { accessModes, resources: { requests: size } } } } },
    ];
    await client.create(Pods, pod(namespace, 'user', { nodeName: 'holder', volumes }));
    const claimRefs = {
      used: { namespace, name: 'data' },
      ephemeral: { namespace, name: 'user-tmp' },
      namesake: { namespace: 'default', name: 'data' },
      unused: { namespace, name: 'other' },
      free: undefined,
    };
    for (const [name, claimRef] of Object.entries(claimRefs)) {
      const spec = { claimRef, accessModes, capacity: size, hostPath: { path: '/data' } };
      await client.create(PersistentVolumes, { metadata: { name }, spec });
    }
    for (const name of ['used', 'ephemeral']) await node.get(PersistentVolumes, { name });
    for (const name of ['namesake', 'unused', 'free', 'absent'])
      expect(await codeOf(node.get(PersistentVolumes, { name })), name).toBe(403);
    expect(await codeOf(node.list(PersistentVolumes))).toBe(403);
    await node.delete(Pods, { namespace, name: 'user' }, { gracePeriodSeconds: 0 });
    expect(await codeOf(node.get(PersistentVolumes, { name: 'used' }))).toBe(403);
  });

  test('a node changes only its own Node, Lease and pods', async ({ cluster, client, namespace }) => {
    const node = (await cluster.user('system:node:mine', ['system:nodes'])).client;
    const lease = (name: string) => ({ metadata: { namespace: 'kube-node-lease', name } });
    const running = { status: { phase: 'Running' } };
    await client.create(Nodes, { metadata: { name: 'theirs' } });
    for (const name of ['mine', 'theirs']) await client.create(Pods, pod(namespace, name, { nodeName: name }));
    await node.create(Nodes, { metadata: { name: 'mine', labels: { 'kubernetes.io/hostname': 'mine' } } });
    await node.create(Leases, lease('mine'));
    await node.patch(Pods, { namespace, name: 'mine' }, running, { subresource: 'status' });

    const attempts = [
      node.patch(Nodes, { name: 'theirs' }, { spec: { unschedulable: true } }),
      node.patch(Nodes, { name: 'mine' }, { spec: { taints: null } }),
      node.patch(
        Nodes,
        { name: 'mine' },
        { metadata: { labels: { 'node-restriction.kubernetes.io/secure': 'true' } } },
      ),
      node.create(Leases, lease('theirs')),
      node.create(Pods, pod(namespace, 'new', { nodeName: 'mine' })),
      node.patch(Pods, { namespace, name: 'theirs' }, running, { subresource: 'status' }),
      node.patch(
        Pods,
        { namespace, name: 'mine' },
        { metadata: { labels: { app: 'bank' } } },
        { subresource: 'status' },
      ),
      node.delete(Pods, { namespace, name: 'theirs' }),
    ];
    expect(await Promise.all(attempts.map(codeOf))).toEqual(attempts.map(() => 403));
  });
});

test('the audit log has refusals and bodies, but no secret or token', async ({ cluster, client, namespace }) => {
  const password = 'correct-horse';
  await client.create(Secrets, { metadata: { namespace, name: 'db' }, stringData: { password } });
  await client.list(Secrets, { namespace });
  const token = await requestToken(client, namespace);
  await client.create(TokenReviews, { spec: { token } });
  await refusal(connect(cluster, { token: () => token }).list(ConfigMaps, { namespace }));
  await refusal(connect(cluster, { token: () => 'stolen-token' }).list(Pods, { namespace }));
  await client.create(ConfigMaps, { metadata: { namespace, name: 'last' }, data: { colour: 'heliotrope' } });

  const text = await until(() =>
    [readFileSync(join(folder, 'audit.log'), 'utf8')].find((log) => log.includes('heliotrope') && log.endsWith('\n')),
  );
  for (const secret of [password, btoa(password), token, 'stolen-token']) expect(text).not.toContain(secret);
  const events = text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(events.filter((event) => event.objectRef?.namespace === namespace).slice(-3)).toMatchObject([
    { verb: 'list', responseStatus: { code: 403 }, annotations: { 'authorization.k8s.io/decision': 'forbid' } },
    { responseStatus: { code: 401 }, annotations: { 'authentication.coracle.dev/failure': 'invalid bearer token' } },
    {
      apiVersion: 'audit.k8s.io/v1',
      stage: 'ResponseComplete',
      objectRef: { resource: 'configmaps', name: 'last' },
      responseStatus: { code: 201 },
      requestObject: { data: { colour: 'heliotrope' } },
      responseObject: { metadata: { uid: expect.any(String) } },
    },
  ]);
});

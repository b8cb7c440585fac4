import { createPrivateKey } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import {
  ClusterRoleBindings,
  ClusterRoles,
  ConfigMaps,
  Deployments,
  Endpoints,
  Namespaces,
  Nodes,
  Pods,
  ServiceAccounts,
  Services,
  ValidatingWebhookConfigurations,
} from '@coracle/api';
import { decodeJwt, SignJWT } from 'jose';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createAuthority } from '../../packages/cluster/src/parts/credentials/certificates.ts';
import { answersOk } from '../../packages/cluster/src/parts/supervisor/probe.ts';
import { pickPort } from '../../packages/cluster/src/system/ports.ts';
import { attempt, coracleTool, start, until } from '../support/index.ts';
import { assetsFor, servingPair, startEnvironment, stop } from './environment.fixture.ts';

type Environment = Awaited<ReturnType<typeof startEnvironment>>;

const scratch = mkdtempSync(join(tmpdir(), 'coracle-scratch-'));
let assets: string;
beforeAll(async () => {
  assets = await assetsFor(scratch);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const named = (name: string) => ({ namespace: 'default', name });
const podSpec = (privileged = false) => ({
  containers: [{ name: 'web', image: 'web', securityContext: { privileged } }],
});
const deployment = (name: string, privileged = false) => ({
  metadata: named(name),
  spec: {
    replicas: 3,
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: podSpec(privileged) },
  },
});

/** Refuses every ConfigMap named `hooked`, and says at which path it was asked. */
async function installWebhook({ client }: Environment) {
  const { cert, key } = servingPair();
  const server = createServer({ cert, key }, async (incoming, outgoing) => {
    const { request, ...review } = (await json(incoming)) as { request: { uid: string; name: string } };
    const response = {
      uid: request.uid,
      allowed: request.name !== 'hooked',
      status: { message: `at ${incoming.url}` },
    };
    outgoing.end(JSON.stringify({ ...review, response }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}//validate-v1/`;
  const { metadata } = await client.create(ValidatingWebhookConfigurations, {
    metadata: { name: 'hook' },
    webhooks: [
      {
        name: 'hook.example.com',
        clientConfig: { url, caBundle: btoa(cert) },
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        timeoutSeconds: 30,
        rules: [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'] }],
      },
    ],
  });
  return {
    async [Symbol.asyncDispose]() {
      await client.delete(ValidatingWebhookConfigurations, metadata);
      server.close().closeAllConnections();
    },
  };
}

test('the help succeeds, and does not make envtest ask for an insecure port', async () => {
  const { code, stdout } = await attempt(join(assets, 'kube-apiserver'), ['--help']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^\s*--cert-dir\b/m);
  expect(stdout).not.toMatch(/^\s*--insecure-port\b/m);
});

test.for([
  ['--oidc-issuer-url=https://localhost', '--oidc-issuer-url: Coracle cannot honour'],
  ['--authorization-mode=RBAC,Webhook', '--authorization-mode: "Webhook" is not one of'],
  ['--enable-admission-plugins=PodNodeSelector', 'does not have the plugin PodNodeSelector'],
] as const)('%s is refused by name', async ([flag, complaint]) => {
  const flags = [`--cert-dir=${scratch}/refused`, '--etcd-servers=http://127.0.0.1:1', flag];
  const { code, stderr } = await attempt(join(assets, 'kube-apiserver'), flags);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(complaint) });
});

test('nodes without controllers are refused', async () => {
  await expect(coracleTool()('envtest --simulated-nodes 2')).rejects.toThrow('--simulated-nodes needs --controllers');
});

describe("with envtest's own flags", () => {
  let environment: Environment;
  beforeAll(async () => {
    environment = await startEnvironment(assets, scratch);
  });
  afterAll(() => environment[Symbol.asyncDispose]());

  test('a pod needs no service account, and may be privileged', async () => {
    const pod = await environment.client.create(Pods, { metadata: named('plain'), spec: podSpec(true) });
    expect([pod.spec.serviceAccountName, pod.spec.volumes]).toEqual([undefined, undefined]);
  });

  test("the only Service is upstream's, and the tenth address is free", async () => {
    const { client } = environment;
    const { items } = await client.list(Services);
    expect(items.map(({ metadata, spec }) => [metadata.name, spec.clusterIP])).toEqual([['kubernetes', '10.0.0.1']]);
    await client.create(Services, { metadata: named('ten'), spec: { clusterIP: '10.0.0.10', ports: [{ port: 80 }] } });
  });

  test('RBAC alone decides, for a node and for nobody too', async () => {
    const { addUser, connect } = environment;
    for (const client of [addUser('alice'), addUser('system:node:one', 'system:nodes'), connect({})])
      await expect(client.list(Services)).rejects.toMatchObject({ code: 403 });
  });

  test.for(['application/json, application/vnd.kubernetes.protobuf', 'application/json, */*'])(
    'a Go client that accepts %s gets list items without their type',
    async (accept) => {
      const { client } = environment;
      const { apiVersion, kind, ...service } = await client.get(Services, named('kubernetes'));
      const list = await client.request('GET', '/api/v1/services?fieldSelector=metadata.name%3Dkubernetes', { accept });
      expect(list).toEqual({ apiVersion, kind: `${kind}List`, metadata: expect.anything(), items: [service] });
    },
  );

  test('a copy of a stored object is refused only when it comes to be stored', async () => {
    const { client } = environment;
    const copy = (name: string) => ({ metadata: { ...named(name), resourceVersion: '128' } });
    await client.create(ConfigMaps, copy('copy'), { dryRun: true });
    await expect(client.create(ConfigMaps, copy('No Name'))).rejects.toMatchObject({ code: 422 });
    await expect(client.create(ConfigMaps, copy('copy'))).rejects.toThrow('resourceVersion should not be set');
  });

  test('a webhook is trusted by its own certificate, and is called at the cleaned path', async () => {
    await using _webhook = await installWebhook(environment);
    const creating = environment.client.create(ConfigMaps, { metadata: named('hooked') });
    await expect(creating).rejects.toThrow('denied the request: at /validate-v1?');
  });

  test('an empty --cert-dir gets a certificate, and AlwaysAllow lets in any user but not a stranger', async () => {
    const [certDir, tokens, port] = [join(scratch, 'empty'), join(scratch, 'tokens.csv'), await pickPort()];
    writeFileSync(tokens, 'abc123,alice,1\n');
    const server = start(join(assets, 'kube-apiserver'), [
      ...[`--cert-dir=${certDir}`, `--etcd-servers=${environment.etcdUrl}`, `--secure-port=${port}`],
      ...['--authorization-mode', 'AlwaysAllow', '--token_auth_file', tokens, '--insecure-port=0', ''],
    ]);
    const url = `https://127.0.0.1:${port}`;
    await until(() => answersOk(`${url}/healthz`, { ca: readFileSync(join(certDir, 'apiserver.crt')) }));
    const connection = { servers: [url], ca: readFileSync(join(certDir, 'apiserver.crt')) };
    await environment.connect({ ...connection, token: () => 'abc123' }).list(Services);
    await expect(environment.connect(connection).list(Services)).rejects.toMatchObject({ code: 401 });
    await stop(server, 'SIGKILL');
  });
});

describe('with flags that a suite has appended', () => {
  const earlier = createAuthority('earlier');
  let environment: Environment;
  beforeAll(async () => {
    writeFileSync(join(scratch, 'earlier.crt'), earlier.cert);
    environment = await startEnvironment(assets, scratch, [
      '--allow-privileged=false',
      '--api-audiences=one,two',
      '--disable-admission-plugins=ValidatingAdmissionWebhook,TaintNodesByCondition',
      '--enable-admission-plugins=OwnerReferencesPermissionEnforcement',
      '--endpoint-reconciler-type=none',
      '--service-account-issuer=https://earlier.example',
      `--service-account-key-file=${scratch}/earlier.crt`,
    ]);
  });
  afterAll(() => environment[Symbol.asyncDispose]());

  test('a privileged container is invalid, in a template too', async () => {
    const { client } = environment;
    await expect(client.create(Pods, { metadata: named('root'), spec: podSpec(true) })).rejects.toThrow(
      'Pod "root" is invalid: spec.containers[0].securityContext.privileged: Forbidden: disallowed by cluster policy',
    );
    await expect(client.create(Deployments, deployment('root', true))).rejects.toThrow('spec.template.spec.containers');
    await client.create(Deployments, deployment('plain'));
  });

  test('what is switched off does nothing', async () => {
    const { client } = environment;
    await using _webhook = await installWebhook(environment);
    await client.create(ConfigMaps, { metadata: named('hooked') });
    expect((await client.create(Nodes, { metadata: { name: 'one' } })).spec?.taints).toBeUndefined();
    expect((await client.list(Endpoints)).items).toEqual([]);
  });

  test('a token counts if any listed key signed it, for any listed issuer', async () => {
    const { client, connect, url } = environment;
    await client.create(ServiceAccounts, { metadata: named('robot') });
    const path = '/api/v1/namespaces/default/serviceaccounts/robot/token';
    const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: {} };
    const { token } = (await client.request<{ status: { token: string } }>('POST', path, { body })).status;
    const claims = decodeJwt(token);
    expect(claims).toMatchObject({ iss: `${url}/`, aud: ['one', 'two'] });

    const signed = (key: string, iss: string) =>
      new SignJWT({ ...claims, iss }).setProtectedHeader({ alg: 'ES256' }).sign(createPrivateKey(key));
    const discover = (bearer: string | Promise<string>) => connect({ token: () => bearer }).request('GET', '/api');
    await discover(token);
    await discover(signed(earlier.key, 'https://earlier.example'));
    await expect(discover(signed(earlier.key, 'https://other.example'))).rejects.toMatchObject({ code: 401 });
    await expect(discover(signed(createAuthority('other').key, `${url}/`))).rejects.toMatchObject({ code: 401 });
  });

  test('an owner reference takes the rights to delete the object and to hold up its owner', async () => {
    const { client, addUser } = environment;
    const metadata = { name: 'operator' };
    const rules = [
      { apiGroups: [''], resources: ['configmaps'], verbs: ['create', 'patch'] },
      { apiGroups: [''], resources: ['configmaps/finalizers'], resourceNames: ['mine'], verbs: ['update'] },
    ];
    const apiGroup = 'rbac.authorization.k8s.io';
    await client.create(ClusterRoles, { metadata, rules });
    await client.create(ClusterRoleBindings, {
      metadata,
      roleRef: { apiGroup, kind: 'ClusterRole', name: 'operator' },
      subjects: [{ apiGroup, kind: 'User', name: 'operator' }],
    });
    const operator = addUser('operator');
    const ownedBy = (name: string, blockOwnerDeletion: boolean) => ({
      metadata: {
        ...named(`${name}-${blockOwnerDeletion}`),
        ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name, uid: name, blockOwnerDeletion }],
      },
    });
    await operator.create(ConfigMaps, ownedBy('mine', true));
    await operator.create(ConfigMaps, ownedBy('theirs', false));
    await expect(operator.create(ConfigMaps, ownedBy('theirs', true))).rejects.toThrow("you can't set finalizers on");
    await operator.patch(ConfigMaps, named('mine-true'), { data: { a: 'b' } });
    await expect(operator.patch(ConfigMaps, named('mine-true'), { metadata: { ownerReferences: [] } })).rejects.toThrow(
      "a resource you can't delete",
    );
  });
});

describe('with --controllers', () => {
  let environment: Environment;
  beforeAll(async () => {
    environment = await startEnvironment(await assetsFor(scratch, '--controllers', '--simulated-nodes', '2'), scratch);
  });
  afterAll(() => environment[Symbol.asyncDispose]());

  test('the nodes take pods as soon as the server is healthy', async () => {
    const { items } = await environment.client.list(Nodes);
    expect(items.map(({ metadata, spec }) => [metadata.name, spec.taints ?? []])).toEqual([
      ['simulated-1', []],
      ['simulated-2', []],
    ]);
  });

  test('a Deployment becomes ready, and its pods go with it', async () => {
    const { client } = environment;
    await client.create(Deployments, deployment('web'));
    await until(async () => (await client.get(Deployments, named('web'))).status?.readyReplicas === 3);
    await client.delete(Deployments, named('web'));
    await until(async () => (await client.list(Pods)).items.length === 0);
  });

  test('a deleted namespace goes', async () => {
    const { client } = environment;
    const { metadata } = await client.create(Namespaces, { metadata: { name: 'brief' } });
    await client.create(ConfigMaps, { metadata: { namespace: 'brief', name: 'content' } });
    await client.delete(Namespaces, metadata);
    await until(async () => !(await client.find(Namespaces, metadata)));
  });

  test('there is no further process or file that could be left behind, and SIGTERM stops it', async () => {
    const { apiServer, certDir, certFiles } = environment;
    const statusOf = (pid: string) => {
      try {
        return readFileSync(`/proc/${pid}/status`, 'utf8');
      } catch {
        return '';
      }
    };
    expect(readFileSync(`/proc/${apiServer.pid}/cmdline`, 'utf8')).not.toContain('/bin/sh');
    expect(readdirSync('/proc').filter((pid) => statusOf(pid).includes(`\nPPid:\t${apiServer.pid}\n`))).toEqual([]);
    expect(readdirSync(certDir).sort()).toEqual(certFiles);
    await stop(apiServer, 'SIGTERM');
    expect(apiServer.signalCode).toBeNull();
  });
});

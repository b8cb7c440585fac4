import { X509Certificate } from 'node:crypto';
import { join } from 'node:path';
import { CertificateSigningRequests, findCondition, Nodes, ServiceCIDRs } from '@coracle/api';
import type { Client } from '@coracle/client';
import { clusterTest, tool, until } from '../support/index.ts';

const test = clusterTest({ without: ['scheduler'] }, ['openssl']);

async function request(client: Client, scratch: string, signer: string, subject: string, alternativeNames?: string) {
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', join(scratch, 'key')];
  const extension = alternativeNames ? ['-addext', `subjectAltName=${alternativeNames}`] : [];
  const pem = await tool('openssl')(['req', '-new', ...key, '-subj', subject, ...extension]);
  const usages = ['digital signature', alternativeNames ? 'server auth' : 'client auth'];
  const spec = { request: btoa(`${pem}\n`), signerName: `kubernetes.io/${signer}`, usages, expirationSeconds: 3600 };
  return (await client.create(CertificateSigningRequests, { metadata: { generateName: 'request-' }, spec })).metadata;
}

async function issued(client: Client, name: { name: string }): Promise<X509Certificate> {
  return new X509Certificate(
    atob(await until(async () => (await client.get(CertificateSigningRequests, name)).status.certificate)),
  );
}

test.concurrent("a joining machine gets a new node's identity, but not that of a node that exists", async ({
  cluster,
  client,
  scratch,
  expect,
}) => {
  await client.create(Nodes, { metadata: { name: 'taken' } });
  const { client: joiner } = await cluster.user('system:bootstrap:abcdef', ['system:bootstrappers']);
  const ask = (node: string) =>
    request(joiner, scratch, 'kube-apiserver-client-kubelet', `/O=system:nodes/CN=system:node:${node}`);
  const refused = await ask('taken');
  const certificate = await issued(joiner, await ask('new'));
  expect(certificate.subject).toBe('O=system:nodes\nCN=system:node:new');
  expect(certificate.verify(new X509Certificate(client.connection.ca ?? '').publicKey)).toBe(true);
  expect(Date.parse(certificate.validTo)).toBeLessThanOrEqual(Date.now() + 3_600_000);
  expect((await client.get(CertificateSigningRequests, refused)).status).toEqual({});
});

test.concurrent("a node renews its certificates, but gets none for the API server's name or a Service's address", async ({
  cluster,
  client,
  scratch,
  expect,
}) => {
  await client.create(Nodes, { metadata: { name: 'worker' } });
  const { client: node } = await cluster.user('system:node:worker', ['system:nodes']);
  const ask = (signer: string, hosts?: string) =>
    request(node, scratch, signer, '/O=system:nodes/CN=system:node:worker', hosts);
  const further = await client.create(ServiceCIDRs, {
    metadata: { name: 'further' },
    spec: { cidrs: ['198.18.30.0/24'] },
  });
  await until(async () => (await client.get(ServiceCIDRs, further.metadata)).status.conditions);
  const refused = [
    await ask('kubelet-serving', 'DNS:kubernetes.default.svc'),
    await ask('kubelet-serving', 'DNS:worker,IP:198.18.30.9'),
  ];
  expect((await issued(node, await ask('kubelet-serving', 'DNS:worker,IP:192.0.2.9'))).subjectAltName).toBe(
    'DNS:worker, IP Address:192.0.2.9',
  );
  expect((await issued(node, await ask('kube-apiserver-client-kubelet'))).ca).toBe(false);
  for (const name of refused) expect((await client.get(CertificateSigningRequests, name)).status).toEqual({});
});

test.concurrent("a user's request is signed once approved, unless it is for the wrong signer", async ({
  client,
  kubectl,
  scratch,
  expect,
}) => {
  const [right, wrong] = [
    await request(client, scratch, 'kube-apiserver-client', '/CN=jane'),
    await request(client, scratch, 'kube-apiserver-client-kubelet', '/CN=jane'),
  ];
  await kubectl(`certificate approve ${right.name} ${wrong.name}`);
  expect((await issued(client, right)).subject).toBe('CN=jane');
  const failed = await until(async () =>
    findCondition((await client.get(CertificateSigningRequests, wrong)).status.conditions, 'Failed'),
  );
  expect(failed.message).toMatch('the subject must be');
});

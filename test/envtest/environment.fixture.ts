// Starts the programs of `coracle envtest` as controller-runtime does, with the same flags and files, and no Go.
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, type Connection } from '@coracle/client';
import { createAuthority, createSigner } from '../../packages/cluster/src/parts/credentials/certificates.ts';
import { answersOk } from '../../packages/cluster/src/parts/supervisor/probe.ts';
import { pickPort } from '../../packages/cluster/src/system/ports.ts';
import { coracleTool, start, until } from '../support/index.ts';

export const assetsFor = (scratch: string, ...options: string[]) =>
  coracleTool()(['envtest', ...options], { env: { XDG_CACHE_HOME: join(scratch, "it's a cache") } });

/** From an authority of its own, as each of envtest's certificates is. */
export function servingPair() {
  const authority = createAuthority('envtest-environment');
  const hosts = ['localhost', '127.0.0.1'];
  return {
    ca: authority.cert,
    ...createSigner(authority)({ authority: 'ca', user: 'localhost', usages: ['server'], hosts }),
  };
}

async function startHealthy(program: string, args: string[], healthUrl: string): Promise<ChildProcess> {
  const child = start(program, args);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  await until(() => child.exitCode !== null || answersOk(healthUrl, { rejectUnauthorized: false }), 110_000);
  if (child.exitCode !== null) throw new Error(`${program} ended with ${child.exitCode}:\n${output}`);
  return child;
}

/** Signals the one process, and gives its exit code. */
export async function stop(child: ChildProcess, signal: NodeJS.Signals): Promise<number | null> {
  if (child.kill(signal)) await once(child, 'exit');
  return child.exitCode;
}

export async function startEnvironment(assets: string, scratch: string, appended: string[] = []) {
  const root = mkdtempSync(join(scratch, 'k8s_test_framework_'));
  const certDir = join(root, 'certs');
  const [etcdUrl, port] = [`http://127.0.0.1:${await pickPort()}`, await pickPort()];
  const etcdFlags = [
    `--advertise-client-urls=${etcdUrl}`,
    `--data-dir=${root}/etcd`,
    `--listen-client-urls=${etcdUrl}`,
    `--listen-peer-urls=http://127.0.0.1:${await pickPort()}`,
  ];
  const etcd = await startHealthy(join(assets, 'etcd'), etcdFlags, `${etcdUrl}/health`);

  const [serving, users, tokens] = [servingPair(), createAuthority('users'), createAuthority('tokens')];
  const files = {
    'apiserver.crt': serving.cert,
    'apiserver.key': serving.key,
    'client-cert-auth-ca.crt': users.cert,
    'sa-signer.crt': tokens.cert,
    'sa-signer.key': tokens.key,
  };
  mkdirSync(certDir);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(certDir, name), content);
  const url = `https://127.0.0.1:${port}`;
  const flags = [
    '--allow-privileged=true',
    '--authorization-mode=RBAC',
    '--bind-address=127.0.0.1',
    `--cert-dir=${certDir}`,
    `--client-ca-file=${certDir}/client-cert-auth-ca.crt`,
    '--disable-admission-plugins=ServiceAccount',
    `--etcd-servers=${etcdUrl}`,
    `--secure-port=${port}`,
    `--service-account-issuer=${url}/`,
    `--service-account-key-file=${certDir}/sa-signer.crt`,
    `--service-account-signing-key-file=${certDir}/sa-signer.key`,
    '--service-cluster-ip-range=10.0.0.0/24',
  ];
  const apiServer = await startHealthy(join(assets, 'kube-apiserver'), [...flags, ...appended], `${url}/healthz`);

  const clients: Client[] = [];
  function connect(credentials: Partial<Connection>): Client {
    const client = Client.fromConnection({ servers: [url], ca: serving.ca, ...credentials });
    clients.push(client);
    return client;
  }
  const addUser = (user: string, ...groups: string[]) =>
    connect(createSigner(users)({ authority: 'ca', user, groups, usages: ['client'] }));
  return {
    url,
    certDir,
    certFiles: Object.keys(files),
    etcd,
    etcdUrl,
    apiServer,
    connect,
    addUser,
    client: addUser('admin', 'system:masters'),
    async [Symbol.asyncDispose]() {
      await Promise.all(clients.map((client) => client.close()));
      await Promise.all([stop(apiServer, 'SIGKILL'), stop(etcd, 'SIGKILL')]);
    },
  };
}

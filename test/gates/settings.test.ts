// A security setting that is not understood stops the start.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { attempt, coracleEntry } from '../support/commands.ts';
import { clusterTest } from '../support/index.ts';

const test = clusterTest({ without: ['scheduler', 'controller-manager'] });

test('the API server names the flag and the cause, and does not start', { timeout: 300_000 }, async ({
  cluster,
  scratch,
}) => {
  const { pki } = cluster.local;
  const [own, other, etcd] = ['front-proxy', 'ca', 'apiserver-to-etcd'].map((name) => pki.files(name));
  const sound = [
    `--etcd-servers=${cluster.local.urls('etcd')}`,
    `--etcd-cafile=${pki.files('etcd-ca').certFile}`,
    `--etcd-certfile=${etcd.certFile}`,
    `--etcd-keyfile=${etcd.keyFile}`,
    `--tls-cert-file=${own.certFile}`,
    `--tls-private-key-file=${own.keyFile}`,
    // A server that got past its settings would find the port taken.
    `--secure-port=${cluster.local.port('apiserver')}`,
  ];
  let count = 0;
  const file = (content: string) => {
    const path = join(scratch, String(count++));
    writeFileSync(path, content);
    return path;
  };
  const certificate = readFileSync(other.certFile, 'utf8');
  const encryption = 'kind: EncryptionConfiguration\nresources: [{resources: [Secrets], providers: [identity: {}]}]';
  const policy = 'apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, verbs: [Delete]}]';

  const slips: [string[], RegExp][] = [
    [[`--encryption-provider-config=${file(encryption)}`], /--encryption-provider-config.*no resource .*Secrets/],
    [[`--audit-policy-file=${file(policy)}`, '--audit-log-path=-'], /--audit-policy-file.*verbs\[0\]/],
    [[`--token-auth-file=${file('a;b;c')}`], /--token-auth-file.*line 1/],
    [[`--client-ca-file=${other.keyFile}`], /--client-ca-file.*expected a certificate/],
    [[`--client-ca-file=${file(certificate + certificate.slice(0, 200))}`], /certificate 2 is damaged/],
    [[`--requestheader-client-ca-file=${file('')}`], /--requestheader-client-ca-file.*expected a certificate/],
    [[`--tls-private-key-file=${other.keyFile}`], /--tls-private-key-file is not the key of --tls-cert-file/],
    [[`--proxy-client-cert-file=${own.certFile}`], /--proxy-client-key-file need each other/],
    [['--etcd-servers=http://127.0.0.1:1'], /without TLS/],
    [['--service-account-issuer='], /--service-account-issuer/],
    [['--oidc-client-id=coracle'], /unknown option/],
  ];
  for (const [flags, message] of slips) {
    const { code, stdout, stderr } = await attempt(process.execPath, [coracleEntry, 'apiserver', ...sound, ...flags]);
    expect.soft(stdout + stderr).toMatch(message);
    expect.soft(code, flags.join(' ')).toBeGreaterThan(0);
  }
});

import { createPrivateKey, X509Certificate } from 'node:crypto';
import { existsSync, readFileSync, renameSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Namespaces } from '@coracle/api';
import { Client } from '@coracle/client';
import { type DataFolder, requireConfig } from '@coracle/cluster';
import { expect } from 'vitest';
import * as x509 from '../../packages/cluster/src/parts/credentials/x509.ts';
import {
  attempt,
  commandTest,
  coracleEntry,
  eventually,
  processesOf,
  requireOrSkip,
  sideBySide,
  type Tool,
} from '../support/index.ts';
import { entriesIn, store, stored, upBare } from './folder.fixture.ts';

const test = sideBySide(2, commandTest);

const halve = (path: string) => truncateSync(path, Math.floor(statSync(path).size / 2));

async function stoppedCluster(coracle: Tool, folder: DataFolder, up = upBare): Promise<void> {
  await coracle(up);
  await store(folder, 'precious');
  await coracle('down');
}

/** Returns what `up` said of its repairs. */
async function startsWhole(coracle: Tool, folder: DataFolder, up = 'up'): Promise<string> {
  const { code, stderr } = await coracle.attempt(up);
  expect(code, stderr).toBe(0);
  expect(await stored(folder)).toEqual(['precious']);
  return stderr;
}

async function isAccepted(kubeconfig: string): Promise<boolean> {
  const client = await Client.fromKubeconfig({ kubeconfig });
  return !!(await client.find(Namespaces, { name: 'default' }).finally(() => client.close()));
}

test('every file that can be made again is, even while the cluster runs', async ({ coracle, folder, scratch }) => {
  await coracle('up --nodes 0 --simulated-nodes 1 --flag apiserver:log-level=warn');
  await store(folder, 'precious');
  const user = join(scratch, 'user');
  writeFileSync(user, await coracle('user add ada --group system:masters'));
  const config = requireConfig(folder);
  const irreplaceable = /^(etcd\/|\.cluster\.json\.spare|pki\/(ca|service-account)\.key)/;
  for (const file of entriesIn(folder.root)) if (!irreplaceable.test(file)) halve(join(folder.root, file));

  expect(await startsWhole(coracle, folder)).toMatch(
    /cluster.json could not be read.*ca.crt .* renewed.*front-proxy-ca/s,
  );
  expect(requireConfig(folder).flags).toEqual(config.flags);
  expect(await isAccepted(folder.kubeconfig)).toBe(true);
  const port = (each: typeof config) => `:${each.ports.apiserver}`;
  writeFileSync(user, readFileSync(user, 'utf8').replace(port(config), port(requireConfig(folder))));
  expect(await isAccepted(user)).toBe(true);
  await coracle('down --purge');
  expect([existsSync(folder.root), processesOf(folder)]).toEqual([false, []]);
});

test.for([25, -0.5])(
  'an authority with %d days left is renewed, and the API server restarted',
  async (validDays, { coracle, folder }) => {
    await coracle(upBare);
    await store(folder, 'precious');
    const file = folder.path('pki', 'ca.crt');
    const { subject, publicKey } = x509.readCertificate(new X509Certificate(readFileSync(file)).raw);
    const content = { issuer: subject, subject, publicKey, extensions: x509.authorityExtensions(publicKey), validDays };
    writeFileSync(file, x509.certificate(content, createPrivateKey(readFileSync(folder.path('pki', 'ca.key')))));
    const apiServer = async () => /^apiserver +(\d+)/m.exec(await coracle('status'))?.[1];
    const before = JSON.parse(readFileSync(folder.path('run', 'processes', 'apiserver.pid'), 'utf8'));

    expect(await startsWhole(coracle, folder)).toContain('is renewed');
    expect(Date.parse(new X509Certificate(readFileSync(file)).validTo)).toBeGreaterThan(Date.now() + 3000 * 86_400_000);
    expect(Number(await apiServer())).not.toBe(before);
  },
);

test('what cannot be repaired is named and left as it is, and the advice loses no object', async ({
  coracle,
  folder,
}) => {
  await stoppedCluster(coracle, folder);
  rmSync(join(folder.root, '.cluster.json.spare'));
  const config = readFileSync(folder.path('cluster.json'), 'utf8');
  const faults: [file: string, content: string | undefined, message: RegExp][] = [
    ['cluster.json', config.slice(0, 50), /cluster.json cannot be read.*move it away/s],
    ['cluster.json', config.replace('"format": 1', '"format": 2'), /format 2, which is newer/],
    ['pki/ca.key', 'garbage', /ca.key is missing, cannot be read.*move ca.crt and ca.key away/s],
    ['pki/service-account.key', '', /service-account.key holds no key.*move it away/s],
    ['etcd/etcd/member/snap/db', undefined, /etcd's data .* is missing.*snapshot restore/s],
    ['etcd/etcd/member/snap/db', 'garbage'.repeat(9999), /etcd exited.*snapshot restore/s],
  ];
  for (const [file, content, message] of faults) {
    const path = join(folder.root, file);
    const original = readFileSync(path);
    if (content === undefined) rmSync(path);
    else writeFileSync(path, content);
    const { stderr } = await coracle.attempt('up');
    expect(stderr).toMatch(message);
    expect([stderr.includes('purge'), processesOf(folder)]).toEqual([false, []]);
    if (content !== undefined) expect(readFileSync(path, 'utf8')).toBe(content);
    writeFileSync(path, original);
  }

  for (const file of ['cluster.json', '.cluster.json.spare', 'pki/ca.crt', 'pki/ca.key', 'pki/service-account.key'])
    renameSync(join(folder.root, file), join(folder.root, `${file}.away`));
  expect(await startsWhole(coracle, folder, upBare)).toMatch(/made again.*new authority.*tokens/s);
  expect(requireConfig(folder).addressBlock).toBe(JSON.parse(config).addressBlock);
});

test('an etcd that is too old is named', async ({ coracle, folder, scratch }) => {
  await stoppedCluster(coracle, folder);
  // All that etcd 3.4 does with the data of 3.5.
  const refusal =
    '{"level":"fatal","msg":"invalid downgrade; server version is lower than determined cluster version"}';
  writeFileSync(join(scratch, 'etcd'), `#!/bin/sh\necho '${refusal}'; exit 1`, { mode: 0o755 });
  const { stderr } = await coracle.attempt('up', { env: { PATH: `${scratch}:${process.env.PATH}` } });
  expect(stderr).toMatch(/^error: A newer etcd has used this data.*The data is safe/);
  await startsWhole(coracle, folder);
});

test('a disk that is nearly or wholly full is named, and a cluster on one can be stopped', async ({
  scratch,
  skip,
}) => {
  requireOrSkip({ skip }, 'root');
  const script = `mount -t tmpfs -o size=150m tmpfs "$1" && cd "$1" || exit
    node=$2 entry=$3; coracle() { "$node" "$entry" "$@" --dir data; }
    trap 'coracle down --purge' EXIT
    coracle ${upBare}; cat /dev/zero >filler; coracle down; rm -f data/etcd/etcd/member/wal/*.tmp
    cat /dev/zero >>filler; coracle up; rm filler; head -c 65000000 /dev/zero >filler
    coracle up; rm filler
    coracle up`;
  const { stdout, stderr } = await attempt('unshare', [
    '--mount',
    'sh',
    '-c',
    script,
    'sh',
    scratch,
    process.execPath,
    coracleEntry,
  ]);
  expect(stdout).toMatch(/is ready.*is stopped.*is ready.*is deleted/s);
  expect(
    stderr.match(/is too full: \d+ MB are free, and etcd needs 66 MB to start.\nThe data is safe/g) ?? [],
    stderr,
  ).toHaveLength(2);
  expect(stderr).not.toMatch(/damaged|purge/);
});

test('a change that fails leaves the cluster running, even if a process is failing for reasons of its own', async ({
  coracle,
  scratch,
}) => {
  const tokens = join(scratch, 'tokens.csv');
  writeFileSync(tokens, 'secret,alice,1\n');
  await coracle(['up', '--nodes=0', '--flag', `apiserver:token-auth-file=${tokens}`]);
  rmSync(tokens);

  const { code, stderr } = await coracle.attempt('up --flag apiserver:no-such-flag');
  expect(code).toBe(1);
  expect(stderr).toContain('Part of the earlier state is not back');

  writeFileSync(tokens, 'secret,alice,1\n');
  await eventually(() => coracle('status'));
});

import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMaps, Deployments, Nodes } from '@coracle/api';
import { expect } from 'vitest';
import { attempt, clusterTest, coracleEntry, coracleTool, requireOrSkip, tool, until } from '../support/index.ts';

const test = clusterTest({ simulatedNodes: 2 });
const coracle = coracleTool();

test('simulated nodes take pods, and up changes their number', async ({ cluster, client, namespace, kubectl }) => {
  await kubectl('apply -f examples/web.yaml');
  await until(async () => (await client.get(Deployments, { namespace, name: 'web' })).status?.readyReplicas === 3);
  const names = async () =>
    (await client.list(Nodes, { labelSelector: 'coracle.dev/simulated=true' })).items.map((node) => node.metadata.name);
  await cluster.coracle('up --simulated-nodes 3');
  expect(await names()).toEqual(['simulated-1', 'simulated-2', 'simulated-3']);
  await cluster.coracle('up --simulated-nodes 1');
  expect(await names()).toEqual(['simulated-1']);
});

test('a change that fails leaves the cluster running as it was', async ({ cluster }) => {
  const apiServer = cluster.pid('apiserver');
  expect((await cluster.coracle.attempt('up --flag scheduler:no-such-flag')).code).toBe(1);
  expect(await cluster.coracle('status')).toMatch(/^scheduler +\d+ +ready$/m);
  expect(cluster.pid('apiserver')).toBe(apiServer);
});

test('an added user may do what a role binding allows, and no more', async ({
  cluster,
  kubectl,
  namespace,
  scratch,
}) => {
  const kubeconfig = join(scratch, 'alice');
  writeFileSync(
    kubeconfig,
    await cluster.coracle(['user', 'add', '#Alice, Ä', '--group', 'readers', '--group', 'staff']),
  );
  const alice = cluster.kubectl(namespace, kubeconfig);
  const { userInfo } = JSON.parse(await alice('auth whoami -o json')).status;
  expect(userInfo).toMatchObject({ username: '#Alice, Ä', groups: ['readers', 'staff', 'system:authenticated'] });
  expect((await alice.attempt('get pods')).stderr).toContain('Forbidden');
  await kubectl('create rolebinding readers --clusterrole view --group readers');
  await until(async () => (await alice.attempt('get pods')).code === 0);
  expect((await alice.attempt('create configmap mine')).stderr).toContain('forbidden');
});

test("the opt-in merge keeps the rest of the user's kubeconfig, and a purge undoes it", async ({ scratch, skip }) => {
  requireOrSkip({ skip }, 'kubectl');
  const path = join(scratch, 'config');
  const own =
    '# my clusters\napiVersion: v1\nkind: Config\nclusters:\n- name: work\n  cluster: {server: "https://work.example"}\nusers: null\n';
  const merging = tool(process.execPath, [coracleEntry], { KUBECONFIG: path, CORACLE_DIR: join(scratch, 'cluster') });
  const up = 'up --nodes 0 --without scheduler,controller-manager --merge-kubeconfig';

  writeFileSync(path, 'clusters: [');
  expect((await merging.attempt(up)).stderr).toContain(`Cannot change the kubeconfig ${path}`);

  writeFileSync(path, Buffer.from(`\ufeff${own.replaceAll('\n', '\r\n')}`, 'utf16le'));
  const kubectl = tool('kubectl', [`--cache-dir=${scratch}`], { KUBECONFIG: path });
  try {
    await merging(up);
    await merging('up');
    expect(await kubectl('get namespace default -o name')).toBe('namespace/default');
    expect((await kubectl('config view -o jsonpath={.clusters[*].name}')).split(' ')).toEqual([
      expect.stringMatching(/^coracle-/),
      'work',
    ]);
  } finally {
    await merging('down --purge');
  }
  expect(readFileSync(path, 'utf8')).toMatch(/^# my clusters.*work\.example/s);
  expect(readFileSync(path, 'utf8')).not.toContain('coracle');
});

test('under sudo, the kubeconfig and the way to it belong to the user', async ({ scratch, skip }) => {
  requireOrSkip({ skip }, 'root');
  const asSudo = tool(process.execPath, [coracleEntry], {
    SUDO_UID: '65534',
    SUDO_GID: '65534',
    XDG_STATE_HOME: scratch,
  });
  try {
    expect(await asSudo('up --nodes 0 --without scheduler,controller-manager')).toMatch(/sudo coracle down$/);
    const owners = ['', 'default', 'default/kubeconfig', 'default/pki'].map(
      (path) => statSync(join(scratch, 'coracle', path)).uid,
    );
    expect(owners).toEqual([65534, 65534, 65534, 0]);
  } finally {
    await asSudo('down --purge');
  }
});

test('under sudo, the folders that join makes belong to the user', async ({ scratch, skip }) => {
  requireOrSkip({ skip }, 'nodes');
  const env = { SUDO_UID: '65534', SUDO_GID: '65534', XDG_STATE_HOME: join(scratch, 'state') };
  const { stderr } = await tool(process.execPath, [coracleEntry], env).attempt('join');
  expect(stderr).toContain('has not joined a cluster yet');
  expect(['state', 'state/coracle'].map((path) => statSync(join(scratch, path)).uid)).toEqual([65534, 65534]);
});

test('apply reads standard input, and applies nothing if any document is faulty', async ({
  cluster,
  client,
  namespace,
}) => {
  const good = `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: first, namespace: ${namespace}}\n`;
  const { stderr } = await cluster.coracle.attempt('apply -f -', { input: `${good}---\nkind: Secret\n` });
  expect(stderr).toContain('standard input:5: apiVersion is not set');
  expect(await client.find(ConfigMaps, { namespace, name: 'first' })).toBeUndefined();
  await cluster.coracle('apply -f -', { input: Buffer.from(`\ufeff${good}`, 'utf16le') });
  expect(await client.find(ConfigMaps, { namespace, name: 'first' })).toBeDefined();
});

test('logs are readable, and a wrong name gets the right ones', async ({ cluster }) => {
  expect(await cluster.coracle('logs apiserver')).toMatch(/^\d\d:\d\d:\d\d INFO +\w/m);
  expect(JSON.parse(await cluster.coracle('logs apiserver --json --tail 1'))).toHaveProperty('msg');
  expect((await cluster.coracle.attempt('logs kubelet')).stderr).toContain('apiserver, controller-manager, etcd');
});

test('a terminal gets colour, unless NO_COLOR is set', async ({ cluster, skip }) => {
  requireOrSkip({ skip }, 'script');
  const onTerminal = tool('script', ['--quiet', '--command', `"${process.execPath}" "${coracleEntry}" status`], {
    CORACLE_DIR: cluster.folder.root,
    TERM: 'xterm',
  });
  expect(await onTerminal('/dev/null', { env: { NO_COLOR: '' } })).toContain('\x1b[32mready');
  expect(await onTerminal('/dev/null', { env: { NO_COLOR: '1' } })).not.toContain('\x1b[');
});

test.for(['up', 'down', 'status', 'image load', 'node', 'user add', 'snapshot', 'logs', 'doctor', 'completion'])(
  'coracle %s --help has examples',
  async (command) => expect(await coracle(`${command} --help`)).toMatch(/Examples:\n {2}\S/),
);

test('bash completes commands, subcommands and flags', async () => {
  const script = await coracle('completion bash');
  const complete = (...words: string[]) =>
    tool('bash')([
      '-c',
      `${script}\nCOMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _coracle; echo "\${COMPREPLY[*]}"`,
      'bash',
      'coracle',
      ...words,
    ]);
  expect(await complete('do')).toBe('down doctor');
  expect(await complete('node', 'st')).toBe('stop start');
  expect(await complete('up', '--nodes', '0', '--sim')).toBe('--simulated-nodes');
});

test('doctor names a missing program, with its cure', async ({ scratch, skip }) => {
  requireOrSkip({ skip }, 'nodes');
  const doctorAfter = (setup: string) =>
    attempt('unshare', [
      '--net',
      'sh',
      '-c',
      `ip link set lo up; ${setup}; exec "$@"`,
      'sh',
      process.execPath,
      coracleEntry,
      'doctor',
      '--dir',
      scratch,
    ]);
  expect(await doctorAfter('true')).toMatchObject({ code: 0, stdout: expect.stringMatching(/ok +firewall/) });
  expect((await doctorAfter('PATH=/nowhere')).stdout).toMatch(
    /problem +programs.*etcd.*cure: sudo apt-get install etcd-server/s,
  );
});

import { readFileSync } from 'node:fs';
import { CertificateSigningRequests, Deployments, Pods, Secrets, Services } from '@coracle/api';
import { expect } from 'vitest';
import { mount, shell } from '../pods/pods.fixture.ts';
import {
  commandTest,
  coracleEntry,
  eventually,
  imageArchive,
  processesOf,
  requireOrSkip,
  sideBySide,
  TestCluster,
  until,
} from '../support/index.ts';
import { startNeighbour } from '../support/neighbour.ts';

const test = sideBySide(2, commandTest);

test('another machine joins with a token, serves pods, renews its certificates and leaves no trace', async ({
  folder,
  skip,
}) => {
  requireOrSkip({ skip }, 'nodes', 'kubectl', 'curl');
  await using neighbour = await startNeighbour(1);
  await using cluster = await TestCluster.start({
    listen: neighbour.machine,
    // A renewal is due halfway, and one that is later than the other half locks the node out.
    flags: { 'controller-manager': ['--cluster-signing-duration=40s'] },
  });
  const { client } = cluster;
  const there = (...args: string[]) =>
    neighbour.run.attempt([process.execPath, coracleEntry, ...args, '--dir', folder.root]);
  const joinCommand = async () => (await cluster.coracle('token create')).split(' ').slice(1);
  const revokeTokens = () => client.deleteCollection(Secrets, { namespace: 'kube-system' });
  const forwarding = '/proc/sys/net/ipv4/ip_forward';
  await neighbour.run(['sh', '-c', `echo 0 >${forwarding}`]);
  const network = () =>
    neighbour.run(['sh', '-c', `ip -4 route; ip -4 -brief address; cat ${forwarding}; nft list tables`]);
  const networkBefore = await network();

  const revoked = await joinCommand();
  await revokeTokens();
  expect((await there(...revoked, '--name', 'attic')).stderr).toContain('wrong or has expired');
  expect((await there('join', 'coracle1.cut-short')).stderr).toContain('not a whole token');
  expect(await there(...(await joinCommand()), '--name', 'attic')).toMatchObject({
    stderr: '',
    stdout: expect.stringContaining('attic is ready'),
  });
  await revokeTokens();

  const serving = () => readFileSync(folder.path('nodes', 'attic', 'server.pem'), 'utf8');
  const first = serving();
  const hello = { namespace: 'default', name: 'hello' };
  // With a policy, the agent has a table for those to leave behind too.
  const policy = {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name: 'open' },
    spec: { ingress: [{}] },
  };
  await cluster.kubectl()('create -f -', { input: JSON.stringify(policy) });
  await cluster.kubectl()('apply -f examples/hello.yaml');
  await until(async () => (await client.get(Deployments, hello)).status?.readyReplicas === 2);
  const url = `http://${(await client.get(Services, hello)).spec.clusterIP}/`;
  expect(await eventually(() => neighbour.run(`curl --silent --max-time 2 ${url}`))).toContain('Hello from Coracle!');

  await until(() => serving() !== first);
  const { items } = await client.list(CertificateSigningRequests);
  const clientRequests = items
    .filter(({ spec }) => spec.usages?.includes('client auth'))
    .map(({ spec }) => spec.username);
  expect(clientRequests).toEqual(
    expect.arrayContaining([expect.stringMatching(/^system:bootstrap:/), 'system:node:attic']),
  );
  expect(await eventually(() => cluster.kubectl()('exec deployment/hello -- echo relayed'))).toBe('relayed');
  expect(await cluster.kubectl()('exec deployment/hello -- grep coracle.internal /etc/hosts')).toBe(
    `${neighbour.machine}\thost.coracle.internal`,
  );

  expect(await there('down', '--purge')).toMatchObject({ code: 0, stderr: '' });
  expect(processesOf(folder)).toEqual([]);
  expect(await network()).toBe(networkBefore);
});

test('with the API server away, a join that fails leaves the pods running, and down stops them gracefully', async ({
  folder,
  skip,
}) => {
  requireOrSkip({ skip }, 'nodes');
  await using neighbour = await startNeighbour(2);
  await using cluster = await TestCluster.start({ listen: neighbour.machine });
  const coracle = (...args: string[]) => [process.execPath, coracleEntry, ...args, '--dir', folder.root];
  await neighbour.run(coracle(...(await cluster.coracle('token create')).split(' ').slice(1), '--name', 'shed'));
  await neighbour.run(coracle('image', 'load', await imageArchive('busybox:1.36')));
  const script = `trap 'echo signal >>/notes/log; exit' TERM; echo start >>/notes/log; while :; do sleep 600 & wait; done`;
  await cluster.client.create(Pods, {
    metadata: { namespace: 'default', name: 'steady' },
    spec: {
      volumes: [{ name: 'notes', hostPath: { path: '/notes', type: 'DirectoryOrCreate' } }],
      containers: [shell('main', script, { volumeMounts: [mount('notes', '/notes')] })],
    },
  });
  const notes = () => readFileSync(folder.path('nodes', 'shed', 'host/notes/log'), 'utf8');
  await eventually(() => expect(notes()).toBe('start\n'));
  const removal = await neighbour.run.attempt(coracle('image', 'remove', 'busybox:1.36'));
  expect(removal.stderr).toContain('is used by containers on shed');

  await cluster.coracle('down');
  expect((await neighbour.run.attempt(coracle('join'), { env: { CORACLE_START_TIMEOUT: '2s' } })).code).toBe(1);
  await neighbour.run(coracle('down'));
  expect(notes()).toBe('start\nsignal\n');
  expect(processesOf(folder)).toEqual([]);
});

import { DNS_POD, EndpointSlices, judgeConnection, NetworkPolicies, PEERS_LABEL } from '@coracle/api';
import { Random } from '../faults/random.ts';
import { clusterTest, eventually, until } from '../support/index.ts';
import { inNamespace, nginx } from './network.fixture.ts';
import { busybox, PORTS, shuffle, startMembers } from './policies.fixture.ts';

const test = clusterTest({ nodes: 2 });

const SEED = process.env.FUZZ_SEED ?? 1;
const ROUNDS = Number(process.env.FUZZ_RUNS ?? 12);

test('real connections get through exactly where `judgeConnection` says, under random policies', async ({
  client,
  namespace,
  expect,
}) => {
  const { namespaces, members, dnsAddress } = await startMembers(client, namespace);
  const seen = new Set<boolean>();

  for (let round = 0; round < ROUNDS; round++) {
    const random = new Random(SEED).fork(round);
    const { parties, policies } = await shuffle(client, random, namespaces, members);
    const targets = ['TCP', 'UDP'].flatMap((protocol) => [
      { protocol, address: dnsAddress, port: 53, to: { address: dnsAddress, pod: DNS_POD }, reached: 53 },
      ...parties.flatMap((to, index) => [
        ...PORTS.map((port) => ({ protocol, address: to.address, port, to, reached: port })),
        { protocol, address: members[index].clusterIP, port: 8000, to, reached: 81 },
      ]),
    ]);
    const describe = (from: number, verdicts: boolean[]) =>
      targets.map(
        ({ protocol, address, port }, index) => `p${from} to ${address}:${port}/${protocol}: ${verdicts[index]}`,
      );
    const verdicts = parties.map((from) =>
      targets.map(
        ({ to, protocol, reached: port }) => judgeConnection(policies, { from, to, protocol, port }).isAllowed,
      ),
    );
    for (const verdict of verdicts.flat()) seen.add(verdict);

    // A slow answer looks like none, so each attempt is more patient than the last.
    let patienceMs = 200;
    await eventually(async () => {
      patienceMs = Math.min(Math.ceil(patienceMs * 1.5), 5000);
      const plain = targets.map(({ protocol, address, port }) => ({ protocol, address, port }));
      const found = await Promise.all(members.map(({ probe }) => probe(plain, patienceMs)));
      const why = `round ${round}: ${JSON.stringify(policies.map(({ metadata, spec }) => [metadata.namespace, spec]))}`;
      expect(
        found.flatMap((each, from) => describe(from, each)),
        why,
      ).toEqual(verdicts.flatMap((each, from) => describe(from, each)));
    });
    await Promise.all(policies.map(({ metadata }) => client.delete(NetworkPolicies, metadata)));
  }
  expect(seen.size).toBe(2);
  const lists = () => client.list(EndpointSlices, { namespace: 'kube-system', labelSelector: PEERS_LABEL });
  await until(async () => (await lists()).items.length === 0);
});

test('a pod is confined from its first packet, passes its probes, and stays confined if its table is lost or its agent or the API server restarts', async ({
  cluster,
  client,
  kubectl,
  namespace,
  expect,
}) => {
  const here = inNamespace(client, kubectl, namespace);
  const { podIP } = (await here.pod('web', 'node-2')).status;
  const attempt = `(timeout 2 wget -qO- ${podIP}/who || echo blocked) 2>/dev/null`;
  const spec = { podSelector: { matchLabels: { app: 'shut' } }, policyTypes: ['Ingress', 'Egress'] };
  const policy = await client.create(NetworkPolicies, { metadata: { namespace, name: 'shut' }, spec });
  await Promise.all([
    here.pod('shut-a', 'node-1', busybox(`${attempt}; sleep 3600`)),
    here.pod('shut-b', 'node-1', nginx),
  ]);
  expect(await until(async () => (await kubectl('logs shut-a')) || undefined)).toBe('blocked');

  const node = cluster.node('node-1');
  await node.run('nft delete table ip coracle-policies');
  await until(async () => (await node.run('nft list tables')).includes('coracle-policies'));

  await here.inside(
    'shut-a',
    `(while :; do timeout 1 wget -qO- ${podIP}/who; done >/tmp/leaked 2>/dev/null </dev/null &)`,
  );
  await cluster.kill('nodeagent/node-1');
  await here.pod('after', 'node-1');
  await cluster.kill('apiserver');
  await until(() => client.list(NetworkPolicies));
  await here.pod('later', 'node-1');
  expect(await here.inside('shut-a', 'cat /tmp/leaked')).toBe('');

  await client.delete(NetworkPolicies, policy.metadata);
  await until(async () => (await here.inside('shut-a', 'cat /tmp/leaked')).includes('web from'));
});

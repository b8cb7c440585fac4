import { spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import {
  DNS_POD,
  EndpointSlices,
  judgeConnection,
  Namespaces,
  NetworkPolicies,
  PEERS_LABEL,
  Pods,
  Services,
} from '@coracle/api';
import { onTestFinished } from 'vitest';
import { Random } from '../faults/random.ts';
import { clusterTest, eventually, until } from '../support/index.ts';
import { inNamespace, nginx } from './network.fixture.ts';

const test = clusterTest({ nodes: 2 });

const SEED = process.env.FUZZ_SEED ?? 1;
const ROUNDS = Number(process.env.FUZZ_RUNS ?? 12);
const PORTS = [80, 81, 90];

const busybox = (script: string) => ({
  name: 'main',
  image: 'busybox:1.36',
  command: ['sh', '-c', script],
  resources: nginx.resources,
});

function commandLineOf(pid: string): string {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}

/** Starts prober.mjs in the network of the pod whose command holds this mark. */
async function proberBeside(mark: string) {
  const pid = await until(() => readdirSync('/proc').find((each) => commandLineOf(each).includes(mark)));
  const script = fileURLToPath(new URL('prober.mjs', import.meta.url));
  const prober = spawn('nsenter', ['--target', pid, '--net', process.execPath, script, ...PORTS.map(String)], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(() => void prober.kill());
  const answers = createInterface(prober.stdout)[Symbol.asyncIterator]();
  return async (targets: object[], patienceMs: number): Promise<boolean[]> => {
    prober.stdin.write(`${JSON.stringify({ targets, patienceMs })}\n`);
    return JSON.parse((await answers.next()).value);
  };
}

function randomPolicy(random: Random, addresses: string[]) {
  const some = <T>(least: number, most: number, make: () => T) =>
    Array.from({ length: random.between(least, most) }, make);
  const podSelector = () =>
    random.pick([
      {},
      { matchLabels: { role: random.pick(['a', 'b']) } },
      { matchLabels: { 'k8s-app': 'kube-dns' } },
      { matchExpressions: [{ key: 'role', operator: 'NotIn', values: ['a'] }] },
    ]);
  const namespaceSelector = () => random.pick([{}, { matchLabels: { team: random.pick(['x', 'y']) } }]);
  const peer = () =>
    random.pick([
      { podSelector: podSelector() },
      { namespaceSelector: namespaceSelector() },
      { namespaceSelector: namespaceSelector(), podSelector: podSelector() },
      { ipBlock: { cidr: `${random.pick(addresses).replace(/\d+$/, '0')}/24` } },
      { ipBlock: { cidr: '0.0.0.0/0', except: some(1, 3, () => `${random.pick(addresses)}/32`) } },
      { ipBlock: { cidr: 'fd00::/8' } },
    ]);
  const port = () => ({
    protocol: random.pick(['TCP', 'UDP']),
    ...random.pick([{}, { port: 53 }, { port: 80 }, { port: 81, endPort: 90 }, { port: 'web' }, { port: 'dns' }]),
  });
  return {
    podSelector: random.pick([{}, { matchLabels: { role: random.pick(['a', 'b']) } }]),
    policyTypes: random.pick([['Ingress'], ['Egress'], ['Ingress', 'Egress']]),
    ingress: some(0, 3, () => ({ from: some(0, 2, peer), ports: some(0, 2, port) })),
    egress: some(0, 3, () => ({ to: some(0, 2, peer), ports: some(0, 2, port) })),
  };
}

test('real connections get through exactly where `judgeConnection` says, under random policies', async ({
  client,
  namespace,
  expect,
}) => {
  const namespaces = [namespace, `${namespace}-other`];
  await client.create(Namespaces, { metadata: { name: namespaces[1] } });
  const members = await Promise.all(
    [0, 1, 2, 3, 4].map(async (index) => {
      const metadata = { namespace: namespaces[index < 3 ? 0 : 1], name: `p${index}`, labels: { id: `p${index}` } };
      const mark = `${namespace}-${index}`;
      const ports = [{ name: 'web', containerPort: PORTS[index % 3], protocol: index % 2 ? 'UDP' : 'TCP' }];
      const containers = [{ ...busybox(`sleep 3600; echo ${mark}`), ports }];
      const spec = { nodeName: `node-${(index % 2) + 1}`, terminationGracePeriodSeconds: 0, containers };
      await until(() => client.create(Pods, { metadata, spec }));
      const servicePorts = ['TCP', 'UDP'].map((protocol) => ({
        name: protocol.toLowerCase(),
        protocol,
        port: 8000,
        targetPort: 81,
      }));
      const service = await client.create(Services, {
        metadata,
        spec: { selector: metadata.labels, ports: servicePorts },
      });
      const address = await until(async () => (await client.get(Pods, metadata)).status.podIP);
      return { metadata, address, clusterIP: service.spec.clusterIP, probe: await proberBeside(mark) };
    }),
  );
  const dnsAddress = (await client.get(Services, { namespace: 'default', name: 'kubernetes' })).spec.clusterIP.replace(
    /1$/,
    '10',
  );
  const seen = new Set<boolean>();

  for (let round = 0; round < ROUNDS; round++) {
    const random = new Random(SEED).fork(round);
    const teams = await Promise.all(
      namespaces.map((name) =>
        client.patch(Namespaces, { name }, { metadata: { labels: { team: random.pick(['x', 'y']) } } }),
      ),
    );
    const parties = await Promise.all(
      members.map(async ({ metadata, address }) => ({
        address,
        pod: await client.patch(Pods, metadata, { metadata: { labels: { role: random.pick(['a', 'b']) } } }),
        namespaceLabels: teams[namespaces.indexOf(metadata.namespace)].metadata.labels,
      })),
    );
    const policies = await Promise.all(
      ['one', 'two', 'three'].map((name) => {
        const spec = randomPolicy(
          random,
          members.map(({ address }) => address),
        );
        return client.create(NetworkPolicies, { metadata: { namespace: random.pick(namespaces), name }, spec });
      }),
    );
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
      patienceMs = Math.min(patienceMs * 1.5, 5000);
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

test('a pod is confined from its first packet, passes its probes, and stays confined if its table is lost or its agent restarts', async ({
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
  expect(await here.inside('shut-a', 'cat /tmp/leaked')).toBe('');

  await client.delete(NetworkPolicies, policy.metadata);
  await until(async () => (await here.inside('shut-a', 'cat /tmp/leaked')).includes('web from'));
});

// `why --to` and `why URL`, each verdict beside a real connection.
import { request } from 'node:http';
import { Ingresses, NetworkPolicies, Services } from '@coracle/api';
import { whyUnreachable, whyUrl } from '@coracle/journey';
import { Random } from '../faults/random.ts';
import { inNamespace } from '../network/network.fixture.ts';
import { busybox, LOOPBACK_PORT, PORTS, shuffle, startMembers } from '../network/policies.fixture.ts';
import { clusterTest, eventually, until } from '../support/index.ts';

const test = clusterTest({ nodes: 2 });

const SEED = process.env.FUZZ_SEED ?? 1;
const ROUNDS = Number(process.env.FUZZ_RUNS ?? 4);
const QUESTIONS_PER_ROUND = 15;
/** A Service that fails for one of its three pods fails one of these, most likely. */
const TRIES = 12;

test('`why --to` says open exactly where real connections get through, under random policies and Services', async ({
  client,
  namespace,
  expect,
}) => {
  const { namespaces, members, dnsAddress } = await startMembers(client, namespace);
  const outcomes = new Set<boolean>();
  for (let round = 0; round < ROUNDS; round++) {
    const random = new Random(SEED).fork(round);
    const { policies } = await shuffle(client, random, namespaces, members);
    for (const { metadata } of members) {
      const targetPort = random.pick([...PORTS, ...PORTS, 'web', 99, LOOPBACK_PORT]);
      const spec = {
        selector: { id: null, role: null, ...random.pick([metadata.labels, { role: 'a' }, { role: 'b' }]) },
        internalTrafficPolicy: random.pick(['Cluster', 'Cluster', 'Local']),
        ports: ['TCP', 'UDP'].map((protocol) => ({ name: protocol.toLowerCase(), protocol, port: 8000, targetPort })),
      };
      await client.patch(Services, metadata, { spec });
    }
    const questions = Array.from({ length: QUESTIONS_PER_ROUND }, () => {
      const { metadata, address, clusterIP } = random.pick(members);
      const [servicePort, podPort] = [
        random.pick([8000, 8000, 8000, 8000, 81]),
        random.pick([...PORTS, 99, LOOPBACK_PORT]),
      ];
      const way = random.pick([
        { host: `${metadata.name}.${metadata.namespace}`, address: clusterIP, port: servicePort, isByName: true },
        { host: clusterIP, address: clusterIP, port: servicePort },
        { host: `pod/${metadata.name}`, address, port: podPort },
      ]);
      return {
        ...way,
        from: random.pick(members),
        protocol: random.pick(['TCP', 'UDP']),
        targetNamespace: metadata.namespace,
      };
    });

    // A slow answer looks like none, so each attempt is more patient than the last.
    let patienceMs = 200;
    const verdicts = await eventually(async () => {
      patienceMs = Math.min(patienceMs * 1.5, 5000);
      const [said, found, verdicts] = [[], [], []];
      const ask = async ({ from, host, address, port, protocol, isByName, targetNamespace }) => {
        const target = `${host}:${port}/${protocol}`;
        const verdict = await whyUnreachable(client, {
          source: from.metadata.name,
          namespace: from.metadata.namespace,
          target,
          targetNamespace,
        });
        const lookUp = isByName ? [{ address: dnsAddress, port: 53, protocol: 'UDP' }] : [];
        const results = await from.probe([...lookUp, ...Array(TRIES).fill({ address, port, protocol })], patienceMs);
        verdicts.push(verdict);
        said.push(`${verdict.subject} ${verdict.message}: ${verdict.healthy}, unseen: ${verdict.unseen}`);
        found.push(`${verdict.subject} ${verdict.message}: ${results.every(Boolean)}, unseen: `);
      };
      await Promise.all(
        members.map(async (member) => {
          for (const question of questions.filter(({ from }) => from === member)) await ask(question);
        }),
      );
      expect(said, `round ${round}`).toEqual(found);
      return verdicts;
    });
    for (const { healthy } of verdicts) outcomes.add(healthy);
    await Promise.all(policies.map(({ metadata }) => client.delete(NetworkPolicies, metadata)));
  }
  expect(outcomes.size).toBe(2);
});

test.concurrent('each policy in the way is named, and the commands that are offered open that way alone', async ({
  cluster,
  client,
  kubectl,
  namespace,
  expect,
}) => {
  const here = inNamespace(client, kubectl, namespace);
  const idle = busybox('sleep 3600');
  await Promise.all([
    here.pod('web', 'node-1'),
    here.pod('app', 'node-2', idle),
    here.pod('stranger', 'node-2', idle),
    here.service('web'),
  ]);
  await client.create(NetworkPolicies, {
    metadata: { namespace, name: 'shut' },
    spec: { podSelector: {}, policyTypes: ['Ingress', 'Egress'] },
  });
  const why = (...words: string[]) =>
    cluster.coracle.attempt(['why', ...words, '-n', namespace, '--kubeconfig', cluster.kubeconfig]);

  const { code, stdout } = await why('pod/app', '--to', 'svc/web:80', '--json');
  const { findings } = JSON.parse(stdout);
  expect([code, ...findings.map(({ reason }) => reason)]).toEqual([1, 'DnsDenied', 'EgressDenied', 'IngressDenied']);
  for (const { message, commands } of findings) {
    expect(message).toContain('networkpolicy/shut');
    await kubectl(['create', '-f', '-'], { input: /^echo '(.*)' \| kubectl /.exec(commands[0])?.[1] });
  }
  await until(async () => (await here.inside('app', 'timeout 2 wget -qO- web/who')).includes('web from'));
  const open = await why('app', '--to', 'web');
  expect([open.code, open.stdout]).toEqual([
    0,
    expect.stringMatching(/ingress policy +networkpolicy\/allow-\w+, ingress\[0\]/),
  ]);
  expect((await why('stranger', '--to', 'pod/web:80')).code).toBe(1);
  expect(await why('app', '--to', 'wab')).toMatchObject({ code: 1, stdout: expect.stringContaining('NoSuchService') });
  expect(await why('app', '--to', 'example.test:443')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('outside'),
  });
  const verdicts = {
    'web localhost:80': 'Healthy',
    'web 127.0.0.1:81': 'NotListening',
    'app app:80': 'NotListening',
    'app kube-dns.kube-system:53/udp': 'Healthy',
    'stranger kube-dns.kube-system:53/udp': 'DnsDenied',
  };
  for (const [ends, reason] of Object.entries(verdicts)) {
    const [source, target] = ends.split(' ');
    expect([ends, (await whyUnreachable(client, { source, namespace, target })).reason]).toEqual([ends, reason]);
  }
  expect(await why('app', '--to', 'web:99999')).toMatchObject({ code: 2, stderr: expect.stringContaining('65535') });
});

test.concurrent('`why URL` says open exactly where a request is answered by a pod', async ({
  client,
  kubectl,
  namespace,
  expect,
}) => {
  const here = inNamespace(client, kubectl, namespace);
  await Promise.all([
    here.pod('web', 'node-1'),
    here.pod('shut', 'node-2'),
    here.service('web'),
    here.service('shut', { selector: { app: 'shut' } }),
    here.service('deaf', { ports: [{ port: 80, targetPort: 81 }] }),
    here.service('empty', { selector: { app: 'nobody' } }),
    client.create(NetworkPolicies, {
      metadata: { namespace, name: 'shut' },
      spec: { podSelector: { matchLabels: { app: 'shut' } } },
    }),
  ]);
  const hosts = ['web', 'shut', 'deaf', 'empty', 'absent'];
  await kubectl(['create', 'ingress', 'shop', ...hosts.map((name) => `--rule=${name}.test/who=${name}:80`)]);
  const address = await until(
    async () => (await client.get(Ingresses, { namespace, name: 'shop' })).status.loadBalancer.ingress?.[0].ip,
  );
  const isServed = ({ host, pathname }: URL) =>
    new Promise((resolve) => {
      const options = { host: address, path: pathname, headers: { host }, signal: AbortSignal.timeout(3000) };
      request(options, (answer) => resolve(answer.resume().statusCode === 200))
        .on('error', () => resolve(false))
        .end();
    });

  const reasons = {
    'http://web.test/who': 'Healthy',
    'http://web.test/whose': 'NoRoute',
    'http://shut.test/who': 'IngressDenied',
    'http://deaf.test/who': 'NotListening',
    'http://empty.test/who': 'NoMatchingPods',
    'http://absent.test/who': 'MissingService',
  };
  await Promise.all(
    Object.entries(reasons).map(([url, reason]) =>
      eventually(async () => {
        const verdict = await whyUrl(client, url, 'default');
        expect([url, verdict.reason, verdict.healthy]).toEqual([url, reason, await isServed(new URL(url))]);
      }),
    ),
  );
  const { clusterIP } = (await client.get(Services, { namespace, name: 'web' })).spec;
  expect((await whyUrl(client, `http://${clusterIP}/who`, 'default')).unknown).toBe(true);
  expect(await whyUrl(client, 'https://web.test/who?token=hidden', 'default')).toMatchObject({
    subject: 'https://web.test/who',
    reason: 'NoCertificate',
  });
});

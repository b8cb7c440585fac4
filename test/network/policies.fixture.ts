// Five pods in two namespaces that can try real connections, and random policies between them.
import { spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { Namespaces, NetworkPolicies, Pods, Services } from '@coracle/api';
import { onTestFinished } from 'vitest';
import type { Random } from '../faults/random.ts';
import { until } from '../support/index.ts';
import { nginx } from './network.fixture.ts';

export const PORTS = [80, 81, 90];
/** Each member listens on this one too, but only on loopback. */
export const LOOPBACK_PORT = 70;

export const busybox = (script: string) => ({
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

export const pidOf = (mark: string) =>
  until(() => readdirSync('/proc').find((each) => commandLineOf(each).includes(mark)));

/** Starts prober.mjs in the network of the pod whose command holds this mark. */
export async function proberBeside(mark: string) {
  const pid = await pidOf(mark);
  const script = fileURLToPath(new URL('prober.mjs', import.meta.url));
  const prober = spawn(
    'nsenter',
    ['--target', pid, '--net', process.execPath, script, ...PORTS.map(String), `${LOOPBACK_PORT}@127.0.0.1`],
    {
      stdio: ['pipe', 'pipe', 'inherit'],
    },
  );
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

/** Each has a Service of its own name, which sends port 8000 to 81. */
export async function startMembers(client, namespace: string) {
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
  return { namespaces, members, dnsAddress };
}

/** Gives the namespaces and pods new labels, and creates three policies. */
export async function shuffle(client, random: Random, namespaces: string[], members) {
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
  return { parties, policies };
}

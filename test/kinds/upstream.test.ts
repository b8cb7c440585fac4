// Sends the same objects to Coracle and to upstream's API server, and compares the answers.

import { ApiError, type KubeObject, ServiceAccounts } from '@coracle/api';
import { Client } from '@coracle/client';
import { afterAll, expect, onTestFinished } from 'vitest';
import { describeFinding } from '../differences/report.ts';
import { replay, runSeed } from '../differences/sequence.ts';
import { onBoth, Server, UPSTREAM_ALONE } from '../differences/server.ts';
import { prepareSubjects, regressions, subjects } from '../differences/subjects.ts';
import { clusterTest } from '../support/index.ts';
import { startUpstream, type Upstream } from '../support/upstream.ts';
import { collectionPath, samples, variationsOf } from './variations.fixture.ts';

/** Where Coracle answers differently on purpose. */
const knownDifferences = [
  // Upstream's dry run does not check node ports.
  /^Service\/outside .*nodePort (negative|large)/,
  // Coracle's Services are IPv4 only.
  /^Service\/headless spec\.selector(\.app)? removed/,
  // A port out of range must not reach a node's rules.
  /^EndpointSlice\/manual ports\.0\.port (negative|large)/,
  // Upstream invents a name for a LimitRange, and panics on this Job.
  /^LimitRange\/bounds metadata(\.name)? removed/,
  /^Job\/work spec\.completions removed/,
];

/** What each server chooses for itself, and a policy's status, which upstream leaves to a controller. */
const ownChoices =
  /^(uid|resourceVersion|managedFields|creationTimestamp|lastPhaseTransitionTime|clusterIPs?|nodePort|observedGeneration|typeChecking|.*controller-uid)$/;

let starting: Promise<Upstream> | undefined;
afterAll(async () => (await starting)?.stop());

const test = clusterTest({ without: ['controller-manager', 'scheduler'] }, ['kube-apiserver']).extend<{
  servers: Client[];
}>({
  async servers({ client }, use) {
    starting ??= startUpstream(UPSTREAM_ALONE);
    const upstream = await Client.fromKubeconfig({ kubeconfig: (await starting).kubeconfig });
    await use([client, upstream]);
    await upstream.close();
  },
});

function comparable(value: unknown): unknown {
  const text = JSON.stringify(value, (key, each) => (ownChoices.test(key) || each === null ? undefined : each));
  return JSON.parse(text.replace(/kube-api-access-\w+/g, 'token'));
}

async function outcome(client: Client, method: string, path: string, body: KubeObject) {
  try {
    return { accepted: comparable(await client.request(method, path, { body })) };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const causes = (error.details?.causes ?? []).filter(({ reason }) => reason !== 'InternalError');
    return { code: error.code, causes: new Set(causes.map(({ field, reason }) => `${field} ${reason}`)) };
  }
}

test('each sample, spoiled in each place, is defaulted or refused as by upstream', { timeout: 300_000 }, async ({
  servers,
}) => {
  for (const server of servers)
    await server.apply(ServiceAccounts, { metadata: { namespace: 'default', name: 'default' } });
  for (const sample of samples) {
    for (const { change, object } of [{ change: 'intact', object: sample }, ...variationsOf(sample)]) {
      const label = `${sample.kind}/${sample.metadata.name} ${change}`;
      if (knownDifferences.some((pattern) => pattern.test(label))) continue;
      const path = `${collectionPath(sample)}?dryRun=All`;
      const [ours, theirs] = await Promise.all(servers.map((server) => outcome(server, 'POST', path, object)));
      if (change === 'intact') expect(ours, label).toHaveProperty('accepted');
      expect.soft(ours, label).toEqual(theirs);
    }
  }
});

/** `npm run differences` tries others. */
const SEEDS = [1, 2, 3];

test('sequences of writes are answered, and leave objects and their managers, as on upstream', {
  timeout: 900_000,
}, async ({ servers: [ours, theirs] }) => {
  const servers = [new Server(ours), new Server(theirs)] as const;
  onTestFinished(() => void servers.map((server) => server.close()));
  await onBoth(servers, prepareSubjects);
  const differences: string[] = [];
  const accepted = new Set<string>();
  for (const subject of subjects) {
    for (const seed of SEEDS) {
      const { findings, answered } = await runSeed(servers, subject, seed);
      differences.push(...findings.map((finding) => describeFinding(finding, seed)));
      for (const { step, code } of answered) if (code < 300) accepted.add(step.verb).add(step.subresource ?? 'object');
    }
  }
  expect(differences.join('\n\n')).toBe('');
  expect([...accepted].sort().join(' ')).toBe('apply create delete json merge object scale status strategic update');
});

test('sequences that once showed a difference show none', { timeout: 300_000 }, async ({ servers: [ours, theirs] }) => {
  const servers = [new Server(ours), new Server(theirs)] as const;
  onTestFinished(() => void servers.map((server) => server.close()));
  await onBoth(servers, prepareSubjects);
  for (const { rule, subject, steps } of regressions) {
    const { findings, answered } = await replay(servers, subject, steps);
    expect.soft(answered, rule).toHaveLength(steps.length);
    expect
      .soft(
        findings.map(({ aspect, where, ours, theirs }) => ({ aspect, where, ours, theirs })),
        rule,
      )
      .toEqual([]);
  }
});

test('every resource of upstream is served, with its verbs, names and columns', async ({ servers }) => {
  const describe = async (server: Client) => {
    const { groups } = await server.request('GET', '/apis');
    const versions = groups.flatMap((group) => group.versions.map(({ groupVersion }) => `/apis/${groupVersion}`));
    const described = {};
    for (const root of ['/api/v1', ...versions.filter((path) => !/metrics|coracle|differences/.test(path))]) {
      for (const { name, kind, namespaced, verbs, shortNames, storageVersionHash } of (
        await server.request('GET', root)
      ).resources) {
        const hasTable = verbs.includes('watch') && !/customresourcedefinitions|apiservices/.test(name);
        const accept = 'application/json;as=Table;g=meta.k8s.io;v=v1';
        const table = hasTable ? await server.request('GET', `${root}/${name}?limit=1`, { accept }) : undefined;
        const columns = table?.columnDefinitions.map((column) => `${column.name} ${column.priority ?? 0}`);
        // Upstream still stores these in a beta version.
        const stored = /resource\.k8s|apiextensions|volumeattributesclasses/.test(root + name) || storageVersionHash;
        described[`${root}/${name}`] = {
          kind,
          namespaced,
          verbs: verbs.toSorted(),
          shortNames,
          columns,
          stored,
        };
      }
    }
    return described;
  };
  const [ours, theirs] = await Promise.all(servers.map(describe));
  expect(ours).toEqual(theirs);
});

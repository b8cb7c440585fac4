// Every verdict of `why` against what really happens, and every command that it suggests, on a real node.
import { readdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { Namespaces, Pods } from '@coracle/api';
import { readManifests } from '@coracle/client/manifests';
import { Applier, type Diagnosis, survey, why } from '@coracle/journey';
import { Client, createEnvironment } from 'coracle/client';
import { vi } from 'vitest';
import { runOperator } from '../../examples/operator/operator.ts';
import { formatDiagnosis } from '../../packages/cli/src/explain/diagnosis.ts';
import { buildArchive, busyboxFiles } from '../../packages/cluster/src/parts/images/build.ts';
import { clusterTest, coracleEntry, eventually, type TestCluster, tool, until } from '../support/index.ts';
import { broken } from './corpus/broken.ts';
import type { Case } from './corpus/case.ts';
import { correct } from './corpus/correct.ts';
import { deployment, hello, job, object, probe, serve, service, shell } from './corpus/manifests.ts';
import { podsAnswer, serves } from './corpus/truth.ts';
import { askWhy, example, pathWithKubectl } from './explain.fixture.ts';

vi.setConfig({ maxConcurrency: 8, testTimeout: 600_000 });

/** Dozens of pods start at once. */
const PATIENCE_MS = 180_000;

const test = clusterTest({
  nodes: 1,
  images: ['nginx:1.27'],
  flags: { 'controller-manager': ['--horizontal-pod-autoscaler-sync-period=2s'] },
});

const asInput = (...objects: object[]) => ({ input: objects.map((each) => JSON.stringify(each)).join('\n') });

async function setUp({ before = [], manifests, next }: Case, { client, namespace, kubectl }): Promise<void> {
  const applier = new Applier(client, namespace);
  const apply = async (objects) => {
    for (const object of objects) await applier.apply(object);
  };
  await apply(before);
  if (before.length > 0) await until(() => serves()({ client, namespace }), PATIENCE_MS);
  if (typeof manifests === 'string')
    await apply((await readManifests([example(manifests)])).map(({ object }) => object));
  else await apply(typeof manifests === 'function' ? manifests(namespace) : manifests);
  await next?.({ client, namespace, kubectl });
}

/** A shell in which a suggested command is pasted. Its `docker` has one image, the one that examples/broken/image names. */
async function usersShell(cluster: TestCluster, scratch: string) {
  const script = (name: string, text: string) =>
    writeFileSync(join(scratch, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  script('coracle', `exec "${process.execPath}" "${coracleEntry}" "$@"`);
  script('docker', `[ "$3" = localhost:1/shop/web:2 ] && cat "${scratch}/image.tar"`);
  const PATH = [scratch, pathWithKubectl()].join(delimiter);
  const KUBECACHEDIR = cluster.folder.path('run', 'kubectl');
  const sh = tool('sh', ['-c'], {
    PATH,
    KUBECONFIG: cluster.kubeconfig,
    KUBECACHEDIR,
    CORACLE_DIR: cluster.folder.root,
  });
  return async (command: string) => {
    if (command.startsWith('coracle image load')) {
      const settings = { Cmd: ['sh', '-c', serve()], Env: ['PATH=/bin'] };
      const image = { name: 'localhost:1/shop/web:2', files: await busyboxFiles(), settings };
      writeFileSync(join(scratch, 'image.tar'), await buildArchive([image]));
    }
    await sh([command]);
  };
}

const commandsOf = ({ findings }: Diagnosis) => findings.flatMap(({ commands = [] }) => commands);
const onlyLooks = (command: string) => /^kubectl (-n \S+ )?(get|describe|logs|explain) /.test(command);

// The slowest tests come first, so that the rest run while they wait.

test.concurrent('a node that loses power is found out before its grace period is over', async ({
  cluster,
  client,
  namespace,
  scratch,
  expect,
}) => {
  await cluster.coracle('node add spare --taint spare=yes:NoSchedule');
  const pinned = { nodeName: 'spare', tolerations: [{ operator: 'Exists' }] };
  await cluster.coracle(['apply', '-n', namespace, '-f', '-'], asInput(deployment(hello(), pinned), service()));
  await cluster.coracle('node stop spare');

  const diagnoses = await Promise.all(['deploy/web', 'svc/web'].map((subject) => why(client, subject, namespace)));
  const reason = expect.stringMatching(/^(HeartbeatOverdue|NodeNotReady)$/);
  expect(diagnoses).toMatchObject([
    { stuck: true, reason },
    { stuck: true, reason },
  ]);
  expect(await serves()({ client, namespace })).toBe(false);
  const run = await usersShell(cluster, scratch);
  for (const command of diagnoses.slice(0, 1).flatMap(commandsOf)) await run(command);
  await until(() => serves()({ client, namespace }));
});

test.concurrent('apply shows why a program exits, and waits until its database is up', async ({
  kubectl,
  cluster,
  client,
  namespace,
  expect,
}) => {
  const app = shell(`echo | nc -w 2 $DB_SERVICE_HOST 80 || { echo no database; exit 1; }; ${serve()}`, {
    readinessProbe: probe(),
  });
  await kubectl('apply -f -', asInput(service(8080, {}, 'db')));
  const child = cluster.coracle.start(['apply', '-n', namespace, '-f', '-']);
  let output = '';
  child.stdout.on('data', (chunk) => {
    output += chunk;
  });
  child.stdin.end(asInput(deployment(app), service()).input);
  await until(() => output.includes('This may pass'), PATIENCE_MS);
  expect(output).toMatch(/deployment\/web is stuck at container.*no database/s);
  expect(output).not.toContain('service/web is stuck');

  await kubectl('apply -f -', asInput(deployment(hello(), {}, {}, 'db')));
  expect(await until(() => child.exitCode, 2 * PATIENCE_MS), output).toBe(0);
  await until(() => serves()({ client, namespace }));
});

test.concurrent('apply waits for a slow start, and until the port is open', async ({
  cluster,
  client,
  namespace,
  expect,
}) => {
  const slow = shell(`sleep 12; ${serve()}`);
  const objects = [deployment({ ...slow, readinessProbe: probe() }, {}, {}, 'probed'), deployment(slow), service()];
  const output = await cluster.coracle(['apply', '-n', namespace, '-f', '-'], asInput(...objects));
  expect(output).not.toContain('stuck');
  expect(await podsAnswer(2)({ client, namespace }), output).toBe(true);
});

test.concurrent('apply ends early on a Job that has failed, though a crash beside it may pass', async ({
  cluster,
  namespace,
  expect,
}) => {
  const objects = [
    job('exit 4', { backoffLimit: 0 }),
    deployment(hello({ envFrom: [{ secretRef: { name: 'absent' } }] })),
  ];
  const { code, stdout } = await cluster.coracle.attempt(
    ['apply', '-n', namespace, '--timeout=1h', '-f', '-'],
    asInput(...objects),
  );
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/job\/web is stuck at container.*deployment\/web is stuck/s),
  ]);
});

test.concurrent('apply does not give up on a failure that it has just mended', async ({
  cluster,
  client,
  namespace,
  expect,
}) => {
  const env = [{ name: 'COLOUR', valueFrom: { configMapKeyRef: { name: 'web', key: 'colour' } } }];
  const apply = (data: object) =>
    cluster.coracle.attempt(
      ['apply', '-n', namespace, '-f', '-'],
      asInput(object('v1', 'ConfigMap', { data }), deployment(hello({ env }))),
    );
  expect(await apply({ color: 'green' })).toMatchObject({ code: 1, stdout: expect.stringContaining('key colour') });
  expect(await apply({ colour: 'green' })).toMatchObject({ code: 0 });
  await until(() => podsAnswer(1)({ client, namespace }));
});

test.concurrent("nothing of the cluster's own is stuck", async ({ client, expect }) => {
  for (const namespace of ['default', 'kube-system'])
    await eventually(async () => expect((await survey(client, { namespace })).causes).toEqual([]));
});

test.concurrent('an operator that is refused on every turn is found from its resource', async ({
  cluster,
  client,
  namespace,
  kubectl,
  scratch,
  expect,
}) => {
  await kubectl(['apply', '-f', example('operator/crd')]);
  await kubectl('wait --for=condition=Established crd/websites.example.com');
  await kubectl(['apply', '-f', example('operator/website')]);
  expect(await askWhy(cluster, namespace, 'website/greeting')).toMatchObject({
    code: 1,
    stuck: false,
    unknown: true,
    reason: 'NoStatus',
  });

  await kubectl(
    'create clusterrole operator-reads --verb=list,watch --resource=websites,configmaps,deployments,services',
  );
  await kubectl('create clusterrolebinding operator-reads --clusterrole=operator-reads --user=operator');
  await kubectl('create role operator --verb=create,patch --resource=configmaps,services');
  await kubectl('create rolebinding operator --role=operator --user=operator');
  const operator = await Client.fromKubeconfig({ kubeconfig: (await cluster.user('operator')).kubeconfig });
  const stop = new AbortController();
  const log = { debug() {}, info() {}, warn() {}, error() {} };
  const running = runOperator(createEnvironment(operator, { signal: stop.signal, log }));
  const run = await usersShell(cluster, scratch);
  try {
    for (const resource of ['deployments', 'websites/status']) {
      const message = expect.stringMatching(
        `Its controller, as operator, was refused.*cannot patch resource "${resource}"`,
      );
      const diagnosis = await eventually(async () => {
        const diagnosis = await why(client, 'website/greeting', namespace);
        expect(diagnosis).toMatchObject({ stuck: true, step: 'authorization', message });
        return diagnosis;
      }, PATIENCE_MS);
      expect(await kubectl('get website/greeting -o jsonpath={.status}')).toBe('');
      for (const command of commandsOf(diagnosis)) await run(command);
    }
    await until(async () => (await why(client, 'website/greeting', namespace)).healthy, PATIENCE_MS);
    await until(() => serves('greeting', 'Hello from an operator')({ client, namespace }));
  } finally {
    stop.abort();
    await running;
    await operator.close();
  }
});

for (const [name, each] of Object.entries(broken)) {
  test.concurrent(`broken: ${name}`, async ({ cluster, client, namespace, kubectl, scratch, expect }) => {
    const { subject = 'deployment/web', works = serves(), says = [], hasFix = false, isFinal = false } = each;
    await setUp(each, { client, namespace, kubectl });
    const diagnosis = await eventually(async () => {
      const diagnosis = await why(client, subject, namespace);
      const text = formatDiagnosis(diagnosis);
      expect([diagnosis.stuck, `${diagnosis.step} ${diagnosis.reason}`], text).toEqual([true, each.verdict]);
      for (const pattern of says) expect(text).toMatch(pattern);
      expect(!commandsOf(diagnosis).every(onlyLooks), text).toBe(hasFix);
      return diagnosis;
    }, PATIENCE_MS);
    expect(diagnosis.findings.every((finding) => finding.isFinal)).toBe(isFinal);
    expect(await works({ client, namespace })).toBe(false);

    const run = await usersShell(cluster, scratch);
    // A fix may replace the pod that another command looks at.
    const looksFirst = commandsOf(diagnosis).sort((a, b) => Number(onlyLooks(b)) - Number(onlyLooks(a)));
    for (const command of looksFirst) await run(command);
    if (hasFix) await until(() => works({ client, namespace }), PATIENCE_MS);
    // Pods that crash for ever would slow the other cases down.
    await client.delete(Namespaces, { name: namespace });
  });
}

for (const [name, each] of Object.entries(correct)) {
  test.concurrent(`correct: ${name}`, async ({ client, namespace, kubectl, expect }) => {
    const { subject = 'deployment/web', works = serves(), says = [], stumbles } = each;
    await setUp(each, { client, namespace, kubectl });
    const accusations = new Set<string>();
    await eventually(async () => {
      const diagnosis = await why(client, subject, namespace);
      const text = formatDiagnosis(diagnosis);
      if (diagnosis.stuck && !stumbles) accusations.add(text);
      expect(diagnosis.healthy, text).toBe(true);
      for (const pattern of says) expect(text).toMatch(pattern);
    }, PATIENCE_MS);
    expect([...accusations]).toEqual([]);
    // A node takes a moment to load a Service's rules.
    await until(() => works({ client, namespace }));
    await client.delete(Namespaces, { name: namespace });
  });
}

test.concurrent('every broken example is in the corpus', ({ expect }) => {
  const names = readdirSync(dirname(example('broken/image'))).map((file) => `broken/${file.replace('.yaml', '')}`);
  expect(Object.values(broken).map(({ manifests }) => manifests)).toEqual(expect.arrayContaining(names));
});

test.concurrent('a healthy apply shows each step, and its trace runs from the request to the endpoint', async ({
  cluster,
  client,
  namespace,
  kubectl,
  expect,
}) => {
  const output = await cluster.coracle(['apply', '-n', namespace, '-f', example('hello')]);
  expect(output).toMatch(/✓ applied.*✓ controllers.*✓ scheduling.*✓ image.*✓ container.*✓ readiness.*✓ traffic/s);
  for (const target of ['deployment/hello', 'services/hello']) {
    expect(await askWhy(cluster, namespace, target)).toMatchObject({ code: 0, healthy: true, step: null });
  }

  await eventually(async () => {
    const tree = await cluster.coracle(['trace', 'deploy/hello', '-n', namespace]);
    expect(tree).toMatch(/^deployment\/hello\n.* ms +\S+ +created with 2 replicas\n.*gates in ms: authentication/);
    expect(tree).toMatch(
      /─ replicaset\/hello-.*─ pod\/hello-.*ServiceAccount changed .*scheduler +bound to node-1.*Pulled: .*Started: /s,
    );
    expect(tree).toMatch(/ms +node-\d +Ready at .*of 2 endpoints ready/s);
  });

  // With a bad image the old pods keep serving: the Service is well, and the Deployment is not.
  await kubectl('set image deployment/hello hello=localhost:1/hello:2');
  await eventually(async () =>
    expect(await askWhy(cluster, namespace, 'deploy/hello')).toMatchObject({ step: 'image', stuck: true }),
  );
  expect(await askWhy(cluster, namespace, 'svc/hello')).toMatchObject({
    code: 0,
    notes: [expect.stringContaining('1 of its 3 pods')],
  });
  expect((await client.list(Pods, { namespace })).items).toHaveLength(3);
  expect(await cluster.coracle(['trace', 'deploy/hello', '-n', namespace])).toMatch(
    /^deployment\/hello\n.*changed spec.template.spec.containers\[hello\].image/,
  );
});

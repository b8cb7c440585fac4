// Failures that the examples do not show: other kinds, narrow rights, and what apply does before it follows.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMaps, CronJobs, Events, Pods, ResourceQuotas, Secrets } from '@coracle/api';
import { clusterTest, eventually, until } from '../support/index.ts';
import { deployment, hello, object, pod, service, statefulSet } from './corpus/manifests.ts';
import { askWhy, example, pathWithKubectl } from './explain.fixture.ts';

const test = clusterTest({ simulatedNodes: 1 });

const configMap = (name: string, data: object) =>
  JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });

test.concurrent("a quota that refuses a Deployment's ReplicaSet is named", async ({
  cluster,
  client,
  namespace,
  kubectl,
  expect,
}) => {
  await kubectl('create quota no-sets --hard=count/replicasets.apps=0');
  await until(async () => (await client.get(ResourceQuotas, { namespace, name: 'no-sets' })).status.used);
  await kubectl('create deployment web --image=nginx:1.27');
  const message = expect.stringContaining('cannot create its ReplicaSet. Refused by the quota no-sets');
  await eventually(async () =>
    expect(await askWhy(cluster, namespace, 'deployments.v1.apps/web')).toMatchObject({ step: 'admission', message }),
  );
});

test.concurrent('a CronJob is stuck once its Job is refused', async ({
  cluster,
  client,
  namespace,
  kubectl,
  expect,
}) => {
  await kubectl(['create', 'cronjob', 'report', '--image=nginx:1.27', '--schedule=0 0 29 2 *']);
  expect(await askWhy(cluster, namespace, 'cj/report')).toMatchObject({
    code: 0,
    notes: [expect.stringContaining('not run yet')],
  });
  // The controller's own Event would take up to a minute.
  const { uid } = (await client.get(CronJobs, { namespace, name: 'report' })).metadata;
  await client.create(Events, {
    metadata: { namespace, name: 'refused' },
    involvedObject: { kind: 'CronJob', namespace, name: 'report', uid },
    reason: 'FailedCreate',
    message: 'Error creating job: jobs.batch "report-1" is forbidden: exceeded quota: no-jobs',
  });
  expect(await askWhy(cluster, namespace, 'cj/report')).toMatchObject({ code: 1, step: 'admission', reason: 'Quota' });
});

test.concurrent('a missing ServiceAccount is one line of the trace, and the command given cures it', async ({
  cluster,
  namespace,
  kubectl,
  expect,
}) => {
  const deployment = JSON.parse(await kubectl('create deployment web --image=nginx:1.27 --dry-run=client -o json'));
  deployment.spec.template.spec.serviceAccountName = 'ghost';
  await eventually(async () => {
    const { stdout } = await cluster.coracle.attempt(['apply', '-n', namespace, '--timeout=0', '-f', '-'], {
      input: JSON.stringify(deployment),
    });
    expect(stdout).toContain(`kubectl -n ${namespace} create serviceaccount ghost`);
  });
  const refusals = async () =>
    Number(await kubectl('get events --field-selector reason=FailedCreate -o jsonpath={..count}'));
  await eventually(async () => expect(await refusals()).toBeGreaterThan(1));
  const tree = await cluster.coracle(['trace', 'deploy/web', '-n', namespace]);
  expect(tree.match(/FailedCreate.*/g)).toEqual([expect.stringContaining('serviceaccount "ghost" not found')]);
  await kubectl('create serviceaccount ghost');
  await kubectl('rollout restart deployment/web');
  await eventually(async () => expect(await askWhy(cluster, namespace, 'deploy/web')).toMatchObject({ code: 0 }));
});

test.concurrent('a narrow reader gets no verdict that rests on what they cannot see', async ({
  cluster,
  namespace,
  kubectl,
  expect,
}) => {
  const { kubeconfig } = await cluster.user('erin');
  const grant = async (verb: string, resources: string) => {
    await kubectl(`create role ${verb} --verb=${verb} --resource=${resources}`);
    await kubectl(`create rolebinding ${verb} --role=${verb} --user=erin`);
  };
  await kubectl(['apply', '-f', example('broken/scheduling-cpu')]);
  await kubectl('expose deployment too-big --port=80');
  await grant('get', 'deployments,services');
  expect(await askWhy(cluster, namespace, 'svc/too-big', kubeconfig)).toMatchObject({ code: 1, step: 'authorization' });
  await eventually(async () =>
    expect(await askWhy(cluster, namespace, 'deploy/too-big', kubeconfig)).toMatchObject({ reason: 'PodsUnseen' }),
  );
  await grant('list', 'pods');
  await eventually(async () =>
    expect(await askWhy(cluster, namespace, 'deploy/too-big', kubeconfig)).toMatchObject({ reason: 'Unschedulable' }),
  );
  expect((await askWhy(cluster, 'default', 'pod/too-big', kubeconfig)).stderr).not.toContain(namespace);
});

test.concurrent('a name that does not exist gets the ones that do, or when it went', async ({
  cluster,
  namespace,
  kubectl,
  expect,
}) => {
  await kubectl('create deployment checkout --image=nginx:1.27');
  expect((await askWhy(cluster, namespace, 'deploy/chekout')).stderr).toContain('Did you mean deployment/checkout?');
  expect((await askWhy(cluster, 'default', 'deploy/checkout')).stderr).toContain(`Did you mean -n ${namespace}?`);
  await kubectl('delete deployment checkout');
  expect((await askWhy(cluster, namespace, 'deploy/checkout')).stderr).toMatch(/it went \d+ s ago.*coracle trace/);
});

test.concurrent('a Service is traced to its ready endpoint, and says that a simulated pod has no sockets to check', async ({
  cluster,
  namespace,
  kubectl,
  expect,
}) => {
  await kubectl('create service clusterip web --tcp=80');
  await kubectl('run web --image=nginx:1.27 --port=80 --labels=app=web');
  await eventually(async () =>
    expect(await cluster.coracle(['trace', 'svc/web', '-n', namespace])).toContain('1 of 1 endpoints ready'),
  );
  expect(await askWhy(cluster, namespace, 'svc/web')).toMatchObject({
    code: 0,
    unseen: [expect.stringMatching(/service\/web \(not checked\): its node is simulated/)],
  });

  await kubectl('create service clusterip unrelated --tcp=80');
  await kubectl('run db --image=nginx:1.27 --labels=app=db');
  const { findings } = await askWhy(cluster, namespace, 'svc/unrelated');
  expect(findings[0]?.commands).toEqual([expect.stringContaining('--show-labels')]);
});

test.concurrent('a claim is unbound, and then held by the pod that uses it', async ({
  cluster,
  namespace,
  kubectl,
  expect,
}) => {
  await kubectl(['apply', '-f', example('broken/scheduling-claim')]);
  await eventually(async () =>
    expect(await askWhy(cluster, namespace, 'pvc/no-volume')).toMatchObject({ stuck: true, reason: 'UnboundClaim' }),
  );
  // Only a pod that has a node protects its claim.
  await kubectl(['patch', 'deployment/no-volume', '-p', '{"spec":{"template":{"spec":{"nodeName":"simulated-1"}}}}']);
  await until(async () => (await kubectl('get pods -o wide')).includes('simulated-1'));
  await kubectl('delete pvc/no-volume --wait=false');
  expect((await askWhy(cluster, namespace, 'pvc/no-volume')).message).toMatch(/pvc-protection, until pod\/no-volume-/);
});

test.concurrent('apply drops a field that kubectl apply once set', async ({
  cluster,
  client,
  namespace,
  kubectl,
  expect,
}) => {
  await kubectl('apply -f -', { input: configMap('settings', { kept: '1', dropped: '1' }) });
  await kubectl('label configmap/settings by=hand');
  await cluster.coracle(['apply', '-n', namespace, '-f', '-'], { input: configMap('settings', { kept: '2' }) });
  const { data, metadata } = await client.get(ConfigMaps, { namespace, name: 'settings' });
  expect([data, metadata.labels]).toEqual([{ kept: '2' }, { by: 'hand' }]);
});

test.concurrent.for([
  ['apiVersion: v1\nkind: Teapot\nmetadata: {name: a}', 'the cluster serves no kind Teapot'],
  ['apiVersion: v1\nkind: ConfigMap\nmetadata: {generateName: a-}', 'this ConfigMap has no metadata.name'],
  ['apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: prod}', 'its namespace is prod, but -n says'],
])(
  'apply applies nothing if a later document is %j',
  async ([faulty, words], { cluster, client, namespace, expect }) => {
    const input = `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: first}\n---\n${faulty}\n`;
    const { stderr } = await cluster.coracle.attempt(['apply', '-n', namespace, '-f', '-'], { input });
    expect(stderr).toContain(`standard input:5: ${words}`);
    expect(await client.find(ConfigMaps, { namespace, name: 'first' })).toBeUndefined();
  },
);

test.concurrent("apply does not repeat a refused Secret's value", async ({ cluster, namespace, expect }) => {
  const input = 'apiVersion: v1\nkind: Secret\nmetadata: {name: card}\nstringData: {pin: 918273}\n';
  const { stdout } = await cluster.coracle.attempt(['apply', '-n', namespace, '-f', '-'], { input });
  expect(stdout).toContain('stringData.pin');
  expect(stdout).not.toContain('918273');
});

test.concurrent('apply -k applies what a kustomization builds, or gives its error', async ({
  cluster,
  client,
  namespace,
  scratch,
  kubectl,
  expect,
}) => {
  const apply = (...args: string[]) =>
    cluster.coracle.attempt(['apply', '-n', namespace, ...args], { env: { PATH: pathWithKubectl() } });
  expect(await apply('-k', scratch)).toMatchObject({ code: 1, stderr: expect.stringContaining('kustomization.yaml') });
  writeFileSync(join(scratch, 'web.yaml'), await kubectl('run web --image=nginx --dry-run=client -o yaml'));
  writeFileSync(join(scratch, 'kustomization.yaml'), 'resources: [web.yaml]\nnamePrefix: dev-\n');
  expect(await apply('-k', scratch)).toMatchObject({ code: 0 });
  expect(await client.find(Pods, { namespace, name: 'dev-web' })).toBeDefined();
  expect((await apply('-k', scratch, '-f', '-')).stderr).toContain('cannot be used with');
  expect((await apply()).stderr).toContain('with -f or -k');
});

test.concurrent("apply leaves out Helm's hooks for tests and deletion", async ({
  cluster,
  client,
  namespace,
  expect,
}) => {
  const hooks = ['test', 'test-success', 'pre-delete', 'post-install,test'];
  const input = hooks
    .map((hook, index) => ({ name: `hook-${index}`, labels: { chart: 'shop' }, annotations: { 'helm.sh/hook': hook } }))
    .map((metadata) => JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata }))
    .join('\n');
  expect(await cluster.coracle(['apply', '-n', namespace, '-f', '-'], { input })).toMatch(
    /hook-0 +- left out: it is a Helm hook for test/,
  );
  const { items } = await client.list(ConfigMaps, { namespace, labelSelector: 'chart=shop' });
  expect(items.map(({ metadata }) => metadata.name)).toEqual(['hook-3']);
});

test.concurrent('why --all lists each root cause once, with refused requests and stuck deletions', async ({
  cluster,
  client,
  namespace,
  kubectl,
  expect,
}) => {
  const ask = async (...args: string[]) => {
    const { code, stdout, stderr } = await cluster.coracle.attempt(['why', '--all', '--json', ...args]);
    const { causes = [], unseen } = JSON.parse(stdout || '{}');
    const own = causes.filter(({ objects }) => objects.some((each) => each.namespace === namespace));
    const found = Object.fromEntries(
      own.map(({ summary, objects }) => [summary, objects.map(({ subject }) => subject).sort()]),
    );
    return { code, stderr, found, unseen };
  };
  const apply = (...objects: object[]) =>
    kubectl('apply -f -', { input: objects.map((each) => JSON.stringify(each)).join('\n') });
  await apply(deployment(), service());
  expect(await ask('-n', namespace)).toMatchObject({ code: 0, found: {} });

  const byEnv = hello({ envFrom: [{ secretRef: { name: 'db' } }] });
  const mounting = hello({ volumeMounts: [{ name: 'db', mountPath: '/db' }] });
  const byVolume = { volumes: [{ name: 'db', secret: { secretName: 'db' } }] };
  await apply(
    deployment(byEnv, {}, { replicas: 2 }, 'a'),
    service(8080, {}, 'a'),
    deployment(mounting, byVolume, {}, 'b'),
    statefulSet(byEnv, {}, {}, 'c'),
    pod(byEnv, {}, 'd'),
    object('v1', 'Secret', { stringData: { key: 'hunter2' } }, 'undead', { finalizers: ['example.com/backup'] }),
  );
  await kubectl('delete secret/undead --wait=false');
  await kubectl.attempt(['apply', '-f', example('broken/validation')]);
  const found = {
    'secret/db is missing': ['deployment/a', 'deployment/b', 'pod/d', 'service/a', 'statefulset/c'],
    'pod/bad-port: Invalid': ['pod/bad-port'],
    'secret/undead: Finalizer': ['secret/undead'],
  };
  await eventually(async () => expect((await ask('-n', namespace)).found).toEqual(found));
  expect(await ask('-A')).toMatchObject({ code: 1, found });
  expect((await ask('-n', namespace, '-l', 'app in (d,web)')).found).toEqual({ 'secret/db is missing': ['pod/d'] });
  const { stdout } = await cluster.coracle.attempt(['why', '--all', '-n', namespace]);
  expect(stdout).toMatch(/7 things are stuck, for 3 reasons\n\n1. secret\/db is missing\n {2}Stuck at container: /);

  const { kubeconfig } = await cluster.user('frank');
  const asFrank = (...args: string[]) => ask('--kubeconfig', kubeconfig, ...args);
  expect(await asFrank('-n', namespace)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('you may not list'),
  });
  await kubectl('create rolebinding frank --clusterrole=view --user=frank');
  const { found: seen, unseen } = await asFrank('-n', namespace);
  expect([Object.keys(seen), unseen[0]]).toEqual([
    ['secret/db is missing'],
    expect.stringMatching(/secrets.*: you may not list them/),
  ]);
  expect(await asFrank('-A')).toMatchObject({ code: 2 });

  await client.create(Secrets, { metadata: { namespace, name: 'db' } });
  await eventually(async () => expect((await ask('-n', namespace)).found).not.toHaveProperty(['secret/db is missing']));
});

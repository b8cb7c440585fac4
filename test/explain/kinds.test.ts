// Failures that the examples do not show: other kinds, narrow rights, and what apply does before it follows.
import { ConfigMaps, CronJobs, Events, ResourceQuotas } from '@coracle/api';
import { clusterTest, eventually, until } from '../support/index.ts';
import { askWhy, example } from './explain.fixture.ts';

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
  const { stdout } = await cluster.coracle.attempt(['apply', '-n', namespace, '-f', '-'], {
    input: JSON.stringify(deployment),
  });
  expect(stdout).toContain(`kubectl -n ${namespace} create serviceaccount ghost`);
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

test.concurrent('a Service is traced to its ready endpoint, and checked for its protocol', async ({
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
  await kubectl('expose pod web --name=udp --port=80 --protocol=UDP');
  await eventually(async () =>
    expect(await askWhy(cluster, namespace, 'svc/udp')).toMatchObject({
      step: 'traffic',
      message: expect.stringContaining('UDP target port 80'),
    }),
  );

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

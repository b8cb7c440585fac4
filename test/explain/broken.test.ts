// Every example in examples/broken, on real nodes.
import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { Pods, ResourceQuotas } from '@coracle/api';
import { clusterTest, eventually, until } from '../support/index.ts';
import { askWhy, example } from './explain.fixture.ts';

const test = clusterTest({ nodes: 2, images: [] });

const cases: Record<string, [target: string, step: string, reason: string, ...evidence: RegExp[]]> = {
  validation: [
    'pod/bad-port',
    'validation',
    'Invalid',
    /containerPort: Invalid value: 80800: must be between 1 and 65535/,
  ],
  'storage-conflict': ['configmap/stale', 'storage', 'Conflict', /has been modified/],
  'controllers-paused': ['deploy/paused', 'controllers', 'Paused', /rollout resume deployment\/paused/],
  'scheduling-cpu': [
    'deploy/too-big',
    'scheduling',
    'Unschedulable',
    /node-2 +NodeResourcesFit +needs 4000 CPU, [\d.]+ free/,
    /2 pods: /,
  ],
  'scheduling-claim': ['deploy/no-volume', 'scheduling', 'UnboundClaim', /claim no-volume \(storage class fast\)/],
  'scheduling-gate': ['deploy/gated', 'scheduling', 'SchedulingGated', /example.com\/approval/],
  'scheduling-scheduler': ['deploy/unclaimed', 'scheduling', 'NoSuchScheduler', /No scheduler named batch-scheduler/],
  image: ['deploy/no-image', 'image', 'ErrImagePull', /localhost:1\/shop\/web:2.*connection refused/],
  'container-crash': [
    'deploy/crash',
    'container',
    'CrashLoopBackOff',
    /exited with code 3/,
    /fatal: DATABASE_URL is not set/,
  ],
  'container-memory': ['deploy/hungry', 'container', 'OOMKilled', /memory limit of 16Mi/],
  'container-config': [
    'deploy/no-key',
    'container',
    'CreateContainerConfigError',
    /key colour in ConfigMap/,
    /describe configmap no-key/,
  ],
  readiness: ['deploy/unready', 'readiness', 'ReadinessProbeFailed', /GET \/healthz on port 8080.*404/],
  'traffic-selector': ['svc/storefront', 'traffic', 'NoMatchingPods', /set selector service storefront app=storefront/],
  'traffic-port': ['svc/wrong-port', 'traffic', 'NoTargetPort', /target port 80,/, /8080\/TCP/],
};

for (const [name, [target, step, reason, ...evidence]] of Object.entries(cases)) {
  test.concurrent(`${name} is stuck at ${step}, and apply ends by saying why`, async ({
    cluster,
    namespace,
    expect,
  }) => {
    const { code, stdout } = await cluster.coracle.attempt(['apply', '-n', namespace, '-f', example(`broken/${name}`)]);
    expect(stdout).toContain(`is stuck at ${step}`);
    for (const pattern of evidence) expect(stdout).toMatch(pattern);
    expect(code).toBe(1);
    await eventually(async () => {
      expect(await askWhy(cluster, namespace, target)).toMatchObject({
        code: 1,
        healthy: false,
        step,
        reason,
        findings: [{}],
      });
    });
  });
}

test.concurrent("a quota that refuses a ReplicaSet's pods is found from the Deployment", async ({
  cluster,
  client,
  namespace,
  kubectl,
  expect,
}) => {
  await kubectl(['apply', '-f', example('broken/admission-quota')]);
  await until(async () => (await client.get(ResourceQuotas, { namespace, name: 'no-rationed-pods' })).status.hard);
  await kubectl('rollout restart deployment/over-quota');
  await eventually(async () => {
    const message = expect.stringMatching(
      /^replicaset\/over-quota-\w+ cannot create its pods. Refused by the quota no-rationed-pods/,
    );
    expect(await askWhy(cluster, namespace, 'deploy/over-quota')).toMatchObject({
      code: 1,
      step: 'admission',
      reason: 'Quota',
      message,
    });
  });
});

test.concurrent('a finalizer that holds up a deletion is named, and the command given removes it', async ({
  cluster,
  namespace,
  kubectl,
  expect,
}) => {
  await kubectl(['apply', '-f', example('broken/controllers-finalizer')]);
  await kubectl('delete configmap/undead --wait=false');
  const { step, reason, message, findings } = await askWhy(cluster, namespace, 'cm/undead');
  expect([step, reason, message]).toEqual(['controllers', 'Finalizer', expect.stringContaining('example.com/backup')]);
  await kubectl(findings[0]?.commands?.[0]?.replaceAll("'", '').replace('kubectl ', '') ?? '');
  expect(await askWhy(cluster, namespace, 'cm/undead')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('there is no configmap/undead'),
  });
});

test.concurrent('no example is left untested', ({ expect }) => {
  const names = readdirSync(dirname(example('broken/image'))).map((file) => file.replace('.yaml', ''));
  expect(names.sort()).toEqual([...Object.keys(cases), 'admission-quota', 'controllers-finalizer'].sort());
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
      /─ replicaset\/hello-.*─ pod\/hello-.*ServiceAccount changed .*scheduler +bound to node-\d.*node-\d scored \d+.*Pulled: .*Started: /s,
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
    /^deployment\/hello\n.*changed spec.template.spec.containers\[0\].image/,
  );
});

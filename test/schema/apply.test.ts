import { ConfigMaps, Deployments, Services } from '@coracle/api';
import { clusterTest } from '../support/index.ts';

const test = clusterTest({ nodes: 0, without: ['scheduler', 'controller-manager'] });

function deployment(variables: string, more: object = {}) {
  const container = { name: 'main', image: 'nginx:1.27', env: [...variables].map((name) => ({ name, value: '1' })) };
  const template = { metadata: { labels: { app: 'web' } }, spec: { containers: [container] } };
  const spec = { selector: { matchLabels: { app: 'web' } }, template, ...more };
  return { input: JSON.stringify({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' }, spec }) };
}

const getVariables = 'get deployment web -o jsonpath={.spec.template.spec.containers[0].env[*].name}';

test.concurrent("kubectl apply drops what the file dropped, and keeps others' additions", async ({
  kubectl,
  expect,
}) => {
  await kubectl('apply -f -', deployment('ABC'));
  await kubectl('set env deployment/web X=1');
  await kubectl('apply -f -', deployment('CA', { strategy: { type: 'Recreate' } }));
  expect(await kubectl(getVariables)).toBe('C A X');
  expect(await kubectl('get deployment web -o jsonpath={.spec.strategy}')).toBe('{"type":"Recreate"}');
});

test.concurrent('a misspelled field is refused by name, also inside a List', async ({ kubectl, expect }) => {
  const input = `{"apiVersion": "v1", "kind": "List", "items": [${deployment('A', { replica: 2 }).input}]}`;
  const refusal = async (options) => (await kubectl.attempt('apply -f -', options)).stderr;
  expect(await refusal(deployment('A', { replica: 2 }))).toContain('unknown field "spec.replica"');
  expect(await refusal({ input })).toContain('unknown field "replica" in io.k8s.api.apps.v1.DeploymentSpec');
});

test.concurrent('server-side apply takes over from client-side apply, and conflicts with a scaler', async ({
  kubectl,
  expect,
}) => {
  await kubectl('apply -f -', deployment('AB', { replicas: 1 }));
  await kubectl('apply --server-side -f -', deployment('A', { replicas: 2 }));
  expect(await kubectl(getVariables)).toBe('A');
  await kubectl('scale deployment web --replicas 5');
  const { stderr } = await kubectl.attempt('apply --server-side -f -', deployment('A', { replicas: 2 }));
  expect(stderr).toContain('with subresource "scale" using apps/v1: .spec.replicas');
  await kubectl('apply --server-side --force-conflicts -f -', deployment('A', { replicas: 2 }));
  expect(await kubectl('get deployment web -o jsonpath={.spec.replicas}')).toBe('2');
});

test.concurrent('applying the same configuration again writes nothing', async ({ client, namespace, expect }) => {
  const configuration = JSON.parse(deployment('A').input);
  configuration.metadata.namespace = namespace;
  configuration.spec.template.spec.containers[0].resources = { limits: { cpu: '1000m' } };
  const first = await client.apply(Deployments, configuration);
  expect(await client.apply(Deployments, configuration)).toEqual(first);
});

test.concurrent('an apply to the scale subresource conflicts with the owner of the replicas', async ({
  kubectl,
  client,
  namespace,
  expect,
}) => {
  await kubectl('apply --server-side -f -', deployment('A', { replicas: 1 }));
  const body = { apiVersion: 'autoscaling/v1', kind: 'Scale', metadata: { name: 'web' }, spec: { replicas: 2 } };
  const path = `/apis/apps/v1/namespaces/${namespace}/deployments/web/scale`;
  const scale = (force: boolean) =>
    client.request('PATCH', path, {
      body,
      contentType: 'application/apply-patch+yaml',
      query: { fieldManager: 'scaler', force },
    });
  await expect(scale(false)).rejects.toThrow('conflict with "kubectl": .spec.replicas');
  expect(await scale(true)).toMatchObject({ spec: { replicas: 2 } });
});

test.concurrent("kubectl's protobuf bodies are understood", async ({ kubectl, client, namespace, expect }) => {
  await kubectl('create configmap settings --from-literal=colour=blå');
  await kubectl('create service clusterip web --tcp=80:http');
  expect((await client.get(ConfigMaps, { namespace, name: 'settings' })).data).toEqual({ colour: 'blå' });
  expect((await client.get(Services, { namespace, name: 'web' })).spec.ports).toMatchObject([
    { port: 80, targetPort: 'http' },
  ]);
});

test.concurrent('kubectl explain shows the fields of a kind', async ({ kubectl, expect }) => {
  const explained = await kubectl('explain deployment.spec.template.spec.containers');
  expect(explained).toMatch(/env\s+<\[\]EnvVar>/);
  expect(explained).toMatch(/name\s+<string> -required-/);
});

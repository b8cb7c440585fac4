import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ConfigMaps, Deployments, parseJson, Services } from '@coracle/api';
import { CoreV1Api, KubeConfig, KubernetesObjectApi, makeInformer } from '@kubernetes/client-node';
import { yamlForms } from '../../packages/api/src/yaml/forms.fixture.ts';
import { clusterTest, eventually, requireOrSkip, tool, until } from '../support/index.ts';

const test = clusterTest({ simulatedNodes: 1 });

const chart = {
  'Chart.yaml': 'apiVersion: v2\nname: site\nversion: 1.0.0\nkubeVersion: ">=1.34.0"\n',
  'values.yaml': 'replicas: 1\nextra: true\n',
  'templates/all.yaml': `
apiVersion: apps/v1
kind: Deployment
metadata: {name: site}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: site}}
  template:
    metadata: {labels: {app: site}}
    spec: {containers: [{name: main, image: "nginx:1.27"}]}
---
apiVersion: v1
kind: Service
metadata: {name: site}
spec: {selector: {app: site}, ports: [{port: 80}]}
{{- if .Values.extra }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: extra}
{{- end }}
`,
};

test.concurrent('helm installs, upgrades, rolls back and uninstalls a chart', async ({
  cluster,
  client,
  namespace,
  scratch,
  skip,
  expect,
}) => {
  requireOrSkip({ skip }, 'helm');
  const folder = join(scratch, 'site');
  for (const [name, content] of Object.entries(chart)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  const helm = tool('helm', [`--namespace=${namespace}`], { KUBECONFIG: cluster.kubeconfig, HOME: scratch });
  const site = { namespace, name: 'site' };
  const observe = async () => ({
    replicas: (await client.find(Deployments, site))?.status?.readyReplicas,
    hasExtra: Boolean(await client.find(ConfigMaps, { namespace, name: 'extra' })),
    address: (await client.find(Services, site))?.spec.clusterIP,
  });

  // helm may go by the ReplicaSet, whose status comes before the Deployment's.
  const becomes = (wanted: object) => eventually(async () => expect(await observe()).toEqual(wanted));

  await helm(['install', 'site', folder, '--wait']);
  await becomes({ replicas: 1, hasExtra: true, address: expect.any(String) });
  const installed = await observe();
  await helm(['upgrade', 'site', folder, '--wait', '--set=replicas=2,extra=false']);
  await becomes({ ...installed, replicas: 2, hasExtra: false });
  await helm('rollback site 1 --wait');
  await becomes(installed);
  await helm('uninstall site --wait');
  expect(await observe()).toEqual({ hasExtra: false });
});

test.concurrent('@kubernetes/client-node writes, discovers and follows', async ({ cluster, namespace, expect }) => {
  const config = new KubeConfig();
  config.loadFromFile(cluster.kubeconfig);
  const core = config.makeApiClient(CoreV1Api);
  const informer = makeInformer(config, `/api/v1/namespaces/${namespace}/secrets`, () =>
    core.listNamespacedSecret({ namespace }),
  );
  const seen: string[] = [];
  for (const verb of ['add', 'update', 'delete'] as const)
    informer.on(verb, ({ data }) => seen.push(`${verb} ${data?.v}`));
  await informer.start();

  const name = 'a';
  await KubernetesObjectApi.makeApiClient(config).create({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { namespace, name },
    data: { v: 'MQ==' },
  });
  await core.patchNamespacedSecret({ namespace, name, body: [{ op: 'replace', path: '/data/v', value: 'Mg==' }] });
  await core.deleteNamespacedSecret({ namespace, name });
  await expect(core.readNamespacedSecret({ namespace, name })).rejects.toMatchObject({ code: 404 });
  await until(() => seen.length === 3);
  await informer.stop();
  expect(seen).toEqual(['add MQ==', 'update Mg==', 'delete Mg==']);
});

test.concurrent('kubectl reads the odd forms of YAML as Coracle does', async ({ kubectl, expect }) => {
  const forms = yamlForms.map(([text], index) => `f${index}: ${text}\n`).join('');
  const input = `apiVersion: example.com/v1\nkind: Forms\nmetadata: {name: a}\n${forms}`;
  const read = parseJson(await kubectl('label --local -f - -o json a=b', { input }));
  expect(yamlForms.map((_, index) => read[`f${index}`])).toEqual(yamlForms.map(([, value]) => value));
});

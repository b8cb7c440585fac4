import { once } from 'node:events';
import { createServer } from 'node:http';
import {
  CertificateSigningRequests,
  ConfigMaps,
  DaemonSets,
  Deployments,
  Events,
  EventsEvents,
  HorizontalPodAutoscalers,
  Jobs,
  NetworkPolicies,
  PodDisruptionBudgets,
  Pods,
  Secrets,
  Services,
  V1HorizontalPodAutoscalers,
  ValidatingAdmissionPolicies,
} from '@coracle/api';
import { expect } from 'vitest';
import { clusterTest } from '../support/index.ts';
import { signingRequest } from './signing-request.fixture.ts';

const test = clusterTest({
  without: ['controller-manager', 'scheduler'],
  flags: { apiserver: ['--service-node-port-range=30000-30007'] },
});

const containers = [{ name: 'main', image: 'nginx:1.27' }];
const labels = { app: 'web' };

/** The fields that a refusal names. */
const faultsOf = (write: Promise<unknown>) =>
  write.then(
    () => [],
    (error) => error.details?.causes?.map(({ field }) => field) ?? error.message,
  );

test.concurrent('every fault of an object is reported at once', async ({ kubectl }) => {
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'Web' }, spec: { containers: [{ name: 'main' }] } };
  const { stderr } = await kubectl.attempt('create -f -', { input: JSON.stringify(pod) });
  expect(stderr).toContain('* metadata.name: Invalid value: "Web": a lowercase RFC 1123 subdomain');
  expect(stderr).toContain('* spec.containers[0].image: Required value');
});

test.concurrent('racing Services share no address or port, and a released port is given out again', async ({
  client,
  namespace,
}) => {
  const create = (name: string, spec = {}) =>
    client.create(Services, {
      metadata: { namespace, name },
      spec: { type: 'NodePort', ports: [{ port: 80 }], ...spec },
    });
  const services = await Promise.all([...'abcdefgh'].map((name) => create(name)));
  expect(new Set(services.map(({ spec }) => spec.clusterIP)).size).toBe(8);
  expect(new Set(services.map(({ spec }) => spec.ports[0].nodePort)).size).toBe(8);
  await expect(create('ninth')).rejects.toThrow('failed to allocate a nodePort: range is full');

  const [{ metadata, spec }] = services;
  expect(await faultsOf(create('thief', { type: 'ClusterIP', clusterIP: spec.clusterIP }))).toEqual([
    'spec.clusterIPs',
  ]);
  const replaced = await client.update(Services, { metadata, spec: { type: 'NodePort', ports: [{ port: 81 }] } });
  expect(replaced.spec).toMatchObject({ clusterIP: spec.clusterIP, ports: [{ nodePort: spec.ports[0].nodePort }] });
  await client.patch(Services, metadata, { spec: { type: 'ExternalName', externalName: 'example.com' } });
  expect((await create('heir', { clusterIP: spec.clusterIP })).spec.ports[0].nodePort).toBe(spec.ports[0].nodePort);
});

test.concurrent("a pod's image may change and its command may not", async ({ client, namespace, kubectl }) => {
  await client.create(Pods, { metadata: { namespace, name: 'web' }, spec: { containers } });
  await kubectl('set image pod/web main=nginx:1.28');
  const patch = JSON.stringify({ spec: { containers: [{ name: 'main', command: ['sh'] }] } });
  expect((await kubectl.attempt(['patch', 'pod', 'web', '-p', patch])).stderr).toContain(
    'pod updates may not change fields other than',
  );
});

test.concurrent('a resize changes resources, but not the class of service', async ({ client, namespace, kubectl }) => {
  const sized = (requests: string) => ({
    spec: { containers: [{ ...containers[0], resources: { requests: { cpu: requests } } }] },
  });
  await client.create(Pods, { metadata: { namespace, name: 'web' }, ...sized('1') });
  const resize = (cpu: string) =>
    kubectl.attempt(['patch', 'pod', 'web', '--subresource', 'resize', '-p', JSON.stringify(sized(cpu))]);
  expect((await resize('2')).stderr).toBe('');
  expect(await kubectl('get pod web -o jsonpath={.spec.containers[0].resources.requests.cpu}')).toBe('2');
  expect((await resize('0')).stderr).toContain('Pod QOS Class may not change');
});

test.concurrent('of several bindings of one pod, one wins', async ({ client, namespace }) => {
  await client.create(Pods, { metadata: { namespace, name: 'web' }, spec: { containers } });
  const bind = (node: string) =>
    client.request('POST', `/api/v1/namespaces/${namespace}/pods/web/binding`, {
      body: { metadata: { name: 'web' }, target: { name: node } },
    });
  const results = await Promise.allSettled(['a', 'b', 'c'].map(bind));
  const winners = ['a', 'b', 'c'].filter((_, index) => results[index].status === 'fulfilled');
  expect([(await client.get(Pods, { namespace, name: 'web' })).spec.nodeName]).toEqual(winners);
});

test.concurrent('racing evictions take no more than the budget allows, and a dry run takes nothing', async ({
  client,
  namespace,
  kubectl,
}) => {
  const setStatus = (target: string, status: object) =>
    kubectl(['patch', target, '--subresource', 'status', '--type', 'merge', '-p', JSON.stringify({ status })]);
  for (const name of 'abc') {
    await client.create(Pods, { metadata: { namespace, name, labels }, spec: { containers } });
    await setStatus(`pod/${name}`, { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] });
  }
  await client.create(PodDisruptionBudgets, {
    metadata: { namespace, name: 'web' },
    spec: { minAvailable: 2, selector: { matchLabels: labels } },
  });
  await setStatus('pdb/web', { observedGeneration: 1, disruptionsAllowed: 1, currentHealthy: 3, desiredHealthy: 2 });

  const evict = (name: string, deleteOptions = {}) =>
    client
      .request('POST', `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, {
        body: { metadata: { name }, deleteOptions },
      })
      .then(
        () => 201,
        (error) => error.code,
      );
  expect(await evict('a', { dryRun: ['All'] })).toBe(201);
  expect((await Promise.all([...'abc'].map((name) => evict(name)))).sort()).toEqual([201, 429, 429]);
  expect((await client.list(Pods, { namespace })).items).toHaveLength(2);
});

test.concurrent('kubectl scale changes the replicas, which raises the generation', async ({
  client,
  namespace,
  kubectl,
}) => {
  await kubectl('create deployment web --image nginx:1.27');
  await kubectl('scale deployment web --replicas 0');
  expect(await client.get(Deployments, { namespace, name: 'web' })).toMatchObject({
    metadata: { generation: 2 },
    spec: { replicas: 0 },
  });
  expect(await kubectl('get deployment web --no-headers -o wide')).toMatch(
    /^web +0\/0 +0 +0 +\S+ +nginx +nginx:1.27 +app=web$/,
  );
});

test.concurrent('an autoscaler edited through v1 keeps what only v2 can say', async ({ client, namespace }) => {
  const metric = (name: string, averageUtilization: number) => ({
    type: 'Resource',
    resource: { name, target: { type: 'Utilization', averageUtilization } },
  });
  const { metadata, spec } = await client.create(HorizontalPodAutoscalers, {
    metadata: { namespace, name: 'web' },
    spec: {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
      maxReplicas: 3,
      metrics: [metric('memory', 70), metric('cpu', 50)],
      behavior: { scaleDown: { stabilizationWindowSeconds: 5 } },
    },
  });
  const old = await client.get(V1HorizontalPodAutoscalers, metadata);
  expect(old.spec.targetCPUUtilizationPercentage).toBe(50);
  await client.update(V1HorizontalPodAutoscalers, {
    ...old,
    spec: { ...old.spec, targetCPUUtilizationPercentage: 60 },
  });
  const edited = await client.get(HorizontalPodAutoscalers, metadata);
  expect(edited.spec).toEqual({ ...spec, metrics: [metric('memory', 70), metric('cpu', 60)] });
  expect(edited.metadata.annotations).toBeUndefined();
});

test.concurrent('an Event written in one group is selected in the other', async ({ client, namespace }) => {
  const involvedObject = { kind: 'Pod', namespace, name: 'web' };
  await client.create(Events, { metadata: { namespace, name: 'web.1' }, involvedObject, message: 'Hello', count: 2 });
  const select = async (name: string) =>
    (await client.list(EventsEvents, { namespace, fieldSelector: `regarding.name=${name}` })).items;
  expect(await select('web')).toMatchObject([{ regarding: involvedObject, note: 'Hello', deprecatedCount: 2 }]);
  expect(await select('other')).toEqual([]);
});

test.concurrent('a signing request names who really asked, and is approved only through its approval', async ({
  client,
  kubectl,
}) => {
  const { metadata, spec } = await client.create(CertificateSigningRequests, {
    metadata: { generateName: 'test-' },
    spec: { request: signingRequest, signerName: 'example.com/signer', usages: ['client auth'], username: 'forged' },
  });
  expect(spec.username).not.toBe('forged');
  const approved = JSON.stringify({ status: { conditions: [{ type: 'Approved', status: 'True' }] } });
  await kubectl(['patch', 'csr', metadata.name, '--subresource', 'status', '--type', 'merge', '-p', approved]);
  expect(await kubectl(`get csr ${metadata.name}`)).toContain('Pending');
  await kubectl(`certificate approve ${metadata.name}`);
  expect(await kubectl(`get csr ${metadata.name}`)).toContain('Approved');
  const undo = [
    'patch',
    'csr',
    metadata.name,
    '--subresource',
    'approval',
    '--type',
    'merge',
    '-p',
    '{"status": null}',
  ];
  expect((await kubectl.attempt(undo)).stderr).toContain('updates may not remove a condition of type "Approved"');
});

test.concurrent('what is only stored draws a warning, and is still checked against its schema', async ({
  client,
  namespace,
  kubectl,
}) => {
  const { stderr } = await kubectl.attempt('create -f -', {
    input: JSON.stringify({
      apiVersion: 'resource.k8s.io/v1',
      kind: 'ResourceClaim',
      metadata: { name: 'a' },
      spec: {},
    }),
  });
  expect(stderr).toContain('Warning: this ResourceClaim is stored, but Coracle does not act on it');
  const policy = client.create(NetworkPolicies, {
    metadata: { namespace, name: 'a' },
    spec: { ingress: [{ from: [{ ipBlock: {} }], ports: [{ protocol: 'ICMP' }, { protocol: '' }] }] },
  });
  expect(await faultsOf(policy)).toEqual([
    'spec.ingress[0].ports[0].protocol',
    'spec.ingress[0].ports[1].protocol',
    'spec.ingress[0].from[0].ipBlock.cidr',
  ]);
});

test.concurrent('a refused Secret does not show its values, and immutable data stays', async ({
  client,
  namespace,
}) => {
  const metadata = { namespace, name: 'a' };
  const secret = { metadata, type: 'kubernetes.io/dockerconfigjson', stringData: { '.dockerconfigjson': 'hunter2' } };
  await expect(client.create(Secrets, secret)).rejects.toThrow(/^(?!.*hunter2).*secret contents redacted/);
  await client.create(ConfigMaps, { metadata, immutable: true, data: { a: '1' } });
  expect(await faultsOf(client.patch(ConfigMaps, metadata, { immutable: false, data: { a: '2' } }))).toEqual([
    'immutable',
    'data',
  ]);
});

test.concurrent('an object with thousands of faults gets a bounded answer', async ({ client, namespace }) => {
  const pod = {
    metadata: { namespace, name: 'web' },
    spec: { containers: Array.from({ length: 2000 }, () => ({ name: '!' })) },
  };
  expect(await faultsOf(client.create(Pods, pod))).toHaveLength(200);
});

test.concurrent("a pod's status cannot point the proxy at the API server's own machine", async ({
  client,
  namespace,
  kubectl,
}) => {
  let requests = 0;
  const local = createServer((_, response) => response.end(String(++requests))).listen(0, '127.0.0.1');
  await once(local, 'listening');
  await client.create(Pods, { metadata: { namespace, name: 'web' }, spec: { containers } });
  await kubectl(['patch', 'pod', 'web', '--subresource', 'status', '-p', '{"status": {"podIP": "127.0.0.1"}}']);
  const { stderr } = await kubectl.attempt(
    `get --raw /api/v1/namespaces/${namespace}/pods/web:${local.address().port}/proxy/`,
  );
  local.close();
  expect(stderr).toContain('address not allowed');
  expect(requests).toBe(0);
});

test.concurrent('the system priority classes are there from the start', async ({ client, namespace }) => {
  const spec = { containers, priorityClassName: 'system-node-critical' };
  const pod = await client.create(Pods, { metadata: { name: 'critical', namespace }, spec });
  expect(pod.spec.priority).toBe(2_000_001_000);
});

test.concurrent('a status must agree with itself', async ({ client, namespace, kubectl }) => {
  const metadata = { name: 'reported', namespace };
  const template = { metadata: { labels }, spec: { containers } };
  await client.create(Deployments, { metadata, spec: { selector: { matchLabels: labels }, template } });
  await client.create(Jobs, { metadata, spec: { template: { spec: { containers, restartPolicy: 'Never' } } } });
  const report = async (kind: string, status: object) => {
    const command = `patch ${kind} reported -n ${namespace} --subresource status --type merge -p ${JSON.stringify({ status })}`;
    return (await kubectl.attempt(command)).stderr;
  };
  expect(await report('deployment', { replicas: 1, readyReplicas: 1 })).toBe('');
  expect(await report('deployment', { readyReplicas: 2 })).toContain('cannot be greater than status.replicas');
  expect(await report('job', { conditions: [{ type: 'Failed', status: 'True' }] })).toContain('FailureTarget');
});

test.concurrent("a policy's status names the fields that its kind does not have", async ({ client }) => {
  const resourceRules = [{ apiGroups: ['apps'], apiVersions: ['v1'], resources: ['deployments'], operations: ['*'] }];
  const validations = [
    { expression: 'object.replicas > 1' },
    { expression: 'oldObject == null || object.spec.template.spec.containers.all(c, c.image != "")' },
  ];
  const { status } = await client.create(ValidatingAdmissionPolicies, {
    metadata: { name: 'misspelt' },
    spec: { matchConstraints: { resourceRules }, validations },
  });
  expect(status.typeChecking?.expressionWarnings).toEqual([
    { fieldRef: 'spec.validations[0].expression', warning: expect.stringContaining("undefined field 'replicas'") },
  ]);
});

test.concurrent("a pod's own requests follow from its containers and its limits", async ({ client, namespace }) => {
  const spec = {
    containers: containers.map((container) => ({ ...container, resources: { requests: { cpu: '1' } } })),
    resources: { limits: { cpu: '2', memory: '1Gi' } },
  };
  const pod = await client.create(Pods, { metadata: { name: 'shared', namespace }, spec });
  expect(pod.spec.resources?.requests).toEqual({ cpu: '1', memory: '1Gi' });
});

test.concurrent("a DaemonSet's annotation counts its templates", async ({ client, namespace }) => {
  const metadata = { name: 'counted', namespace };
  const template = { metadata: { labels }, spec: { containers } };
  await client.create(DaemonSets, { metadata, spec: { selector: { matchLabels: labels }, template } });
  await client.patch(DaemonSets, metadata, { spec: { minReadySeconds: 1 } });
  const set = await client.patch(DaemonSets, metadata, { spec: { template: { spec: { hostname: 'other' } } } });
  expect(set.metadata.annotations).toEqual({ 'deprecated.daemonset.template.generation': '2' });
});

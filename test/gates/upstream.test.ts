// Who may do what, asked of Coracle and of upstream's API server.
import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { samples } from '../kinds/variations.fixture.ts';
import { until } from '../support/index.ts';
import { pod } from './gates.fixture.ts';
import { requests } from './paths.fixture.ts';
import { changesTo, differences, otherSamples } from './subresources.fixture.ts';
import { comparingTest, createOn, type Server } from './upstream.fixture.ts';

const test = comparingTest();

const rbac = '/apis/rbac.authorization.k8s.io/v1';
const sampleOf = (kind: string) => samples.find((sample) => sample.kind === kind);

function binding(user: string, role: string) {
  return {
    metadata: { name: user },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: role },
    subjects: [{ kind: 'User', name: user }],
  };
}

/** Twenty at a time. */
async function eachAtOnce<T>(items: Iterable<T>, work: (item: T) => Promise<void>): Promise<void> {
  const queue = [...items].values();
  const worker = async () => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: 20 }, worker));
}

async function define(servers: Server[], kind: string, scope: string): Promise<void> {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const subresources = {
    status: {},
    scale: { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' },
  };
  const versions = [{ name: 'v1', served: true, storage: true, schema, subresources }];
  await createOn(servers, '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: `${plural}.example.com` },
    spec: { group: 'example.com', scope, names: { kind, plural }, versions },
  });
  for (const server of servers)
    await until(async () => (await server('GET', `/apis/example.com/v1/${plural}`)).code === 200);
}

const custom = (kind: string, name: string) => ({
  apiVersion: 'example.com/v1',
  kind,
  metadata: { name },
  spec: { replicas: 1 },
});

/** Upstream finds a meaning in some of these. Coracle may refuse them, but must not find another. */
const oddities = [
  /\/\/|%2F|%[/?]|\/(\.|%2e){1,2}[/?]/,
  /\/watch\/?\?/,
  /(PATCH|DELETE) .*\/watch\//,
  /example\.com.*\/status\/./,
  // Upstream takes a resource of any group for a Namespace if it has that plural.
  /apis\/[^/]*\/[^/]*\/(watch\/)?namespaces\/[^/]*(\/status.*|\/finalize.*)?\/?\?/,
];
const decodeLetters = (url: string) => url.replace(/%[67]\w/g, unescape);

test('whatever its path, a request is authorized on what it acts on, as by upstream', { timeout: 300_000 }, async ({
  servers,
}) => {
  const metadata = { name: 'a' };
  await Promise.all([define(servers, 'Widget', 'Namespaced'), define(servers, 'Gadget', 'Cluster')]);
  await createOn(servers, '/api/v1/nodes', { metadata });
  await createOn(servers, '/apis/example.com/v1/gadgets', custom('Gadget', 'a'));
  for (const name of ['mine', 'other']) {
    await createOn(servers, '/api/v1/namespaces', { metadata: { name } });
    await createOn(servers, `/api/v1/namespaces/${name}/configmaps`, { metadata });
    await createOn(servers, `/api/v1/namespaces/${name}/endpoints`, { metadata });
    await createOn(servers, `/api/v1/namespaces/${name}/services`, { metadata, spec: { ports: [{ port: 80 }] } });
    await createOn(servers, `/apis/apps/v1/namespaces/${name}/deployments`, { ...sampleOf('Deployment'), metadata });
    await createOn(servers, `/apis/example.com/v1/namespaces/${name}/widgets`, custom('Widget', 'a'));
  }
  const rules = [{ verbs: ['watch'], apiGroups: ['*'], resources: ['*'] }];
  await createOn(servers, `${rbac}/clusterroles`, { metadata: { name: 'watch' }, rules });
  await createOn(servers, `${rbac}/clusterrolebindings`, binding('watcher', 'watch'));
  await createOn(servers, `${rbac}/namespaces/mine/rolebindings`, binding('owner', 'cluster-admin'));
  await until(async () => (await servers[1]('GET', '/api/v1/namespaces/mine', { as: 'owner' })).code === 200);
  await until(async () => (await servers[1]('GET', '/api/v1/nodes?watch=1', { as: 'watcher' })).code === 200);

  /** The objects that the request reached, or the question that the authorizer denied. */
  async function outcome(server: Server, method: string, url: string, as: string | undefined) {
    const { code, body = {} } = await server(method, url, { as, body: method === 'PATCH' ? {} : undefined });
    if (code === 403) return { denied: /cannot .*/.exec(body.message)?.[0] };
    // The Service has no endpoints, so this is as far as its proxy gets.
    if (code === 301 || code === 503) return { reached: ['proxy'] };
    if (code >= 300) return {};
    const objects = (body.items ?? [body]).map((each) => each.details ?? each.metadata ?? {});
    const own = objects.filter(({ name }) => ['a', 'mine', 'other'].includes(name));
    return { reached: own.map(({ namespace, name }) => `${namespace}/${name}`) };
  }

  const asked = fc.tuple(requests, fc.constantFrom('owner', 'owner', 'watcher', 'nobody', undefined));
  let served = 0;
  const cases = fc.sample(asked, { seed: Number(process.env.SEED ?? 1), numRuns: 1200 });
  await eachAtOnce(cases, async ([{ method, path, query }, as]) => {
    const url = `${path}?${method === 'GET' ? '' : 'dryRun=All'}${query}`;
    const label = `${as} ${method} ${decodeLetters(url)}`;
    // Upstream calls this a bad request, where Coracle watches for an object that has both names.
    if (/watch\/.*(a|mine|other)\/?\?.*fieldSelector/.test(label)) return;
    const [ours, theirs] = await Promise.all(servers.map((server) => outcome(server, method, url, as)));
    const mayRefuse = oddities.some((pattern) => pattern.test(label));
    if (ours.reached) served++;
    if (ours.reached || !mayRefuse) expect.soft(ours, `${label}, spelled ${path}`).toEqual(theirs);
  });
  expect(served).toBeGreaterThan(cases.length / 10);
});

test('each subresource of each kind changes what it changes upstream, and nothing else', async ({ servers }) => {
  await define(servers, 'Widget', 'Namespaced');
  await createOn(servers, '/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
  const objects = [...samples, ...otherSamples, custom('Widget', 'sample')];

  async function outcome(server: Server, path: string, subresource: string, change: (object) => void) {
    const before = (await server('GET', path)).body;
    const body = structuredClone(before);
    change(body);
    const answer = await server('PUT', `${path}/${subresource}?dryRun=All`, { body });
    if (answer.code === 409) return undefined;
    // To refuse a change is as good as to ignore it.
    expect(answer.code, answer.body.message).toBeOneOf([200, 422]);
    return answer.code === 200 ? differences(before, answer.body) : [];
  }

  const { groups } = (await servers[1]('GET', '/apis')).body;
  const apiVersions = ['v1', ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion))];
  for (const apiVersion of apiVersions) {
    const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    for (const { name, kind, verbs, namespaced } of (await servers[1]('GET', root)).body.resources) {
      const [plural, subresource] = name.split('/');
      if (!subresource || !verbs.includes('update') || /Options$|^Scale$|^Gadget$/.test(kind)) continue;
      const sample = objects.find((each) => each.apiVersion === apiVersion && each.kind === kind);
      if (!sample) throw new Error(`there is no sample for ${apiVersion} ${name}`);
      const collection = `${root}${namespaced ? '/namespaces/default' : ''}/${plural}`;
      await createOn(servers, collection, sample);
      const path = `${collection}/${sample.metadata.name}`;
      await eachAtOnce(changesTo(sample), async ([what, change]) => {
        // Upstream's own controllers may write to a new object between the read and the update.
        const settled = (server: Server) => until(() => outcome(server, path, subresource, change));
        const [ours, theirs] = await Promise.all(servers.map(settled));
        // Upstream overlooks this field even where it puts back all the others.
        if (what === 'metadata.generateName' && ours.length === 0) return;
        expect.soft(ours, `${apiVersion} ${name}: ${what}`).toEqual(theirs);
      });
    }
  }
});

describe('pods', () => {
  const namespace = 'guarded';
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  const mirror = { 'kubernetes.io/config.mirror': 'hash' };
  const appArmor = (profile: string | null, container = 'main') => ({
    [`container.apparmor.security.beta.kubernetes.io/${container}`]: profile,
  });
  const seccomp = (profile: string) => ({ 'seccomp.security.alpha.kubernetes.io/pod': profile });
  const container = (more: object) => ({ name: 'main', image: 'busybox', ...more });
  const fromSecret = (name: string) => ({ envFrom: [{ secretRef: { name } }] });
  const volume = (source: object) => ({ volumes: [{ name: 'volume', ...source }] });

  function annotated(name: string, annotations: object, spec: object) {
    const draft = pod(namespace, name, { nodeName: 'a', ...spec });
    return { ...draft, metadata: { ...draft.metadata, annotations } };
  }

  async function prepare(servers: Server[]): Promise<void> {
    const accounts = `/api/v1/namespaces/${namespace}/serviceaccounts`;
    await createOn(servers, '/api/v1/namespaces', { metadata: { name: namespace } });
    await createOn(servers, accounts, { metadata: { name: 'default' } });
    await createOn(servers, accounts, {
      metadata: { name: 'strict', annotations: { 'kubernetes.io/enforce-mountable-secrets': 'true' } },
      secrets: [{ name: 'listed' }],
    });
  }

  async function compare(servers: Server[], method: string, path: string, body: object): Promise<void> {
    const [ours, theirs] = await Promise.all(servers.map((server) => server(method, `${path}?dryRun=All`, { body })));
    const summary = ({ code, body }) => ({ isAllowed: code < 300, account: body.spec?.serviceAccountName });
    expect.soft(summary(ours), `${path} ${JSON.stringify(body)}`).toEqual(summary(theirs));
  }

  test('annotations and the Secrets that a new pod names are judged as by upstream', async ({ servers }) => {
    await prepare(servers);
    const annotations = [
      {},
      mirror,
      ...['unconfined', 'runtime/default', 'localhost/own', 'other', ''].map((profile) => appArmor(profile)),
      appArmor('unconfined', 'absent'),
      ...['unconfined', 'docker/default', 'localhost/../own', 'other'].map(seccomp),
      ...['-5', '+5', 'x', '3000000000'].map((cost) => ({ 'controller.kubernetes.io/pod-deletion-cost': cost })),
    ];
    const confined = { type: 'RuntimeDefault' };
    const specs = [
      {},
      { nodeName: '' },
      { serviceAccountName: 'default' },
      { imagePullSecrets: [{ name: 'a' }] },
      { containers: [container(fromSecret('a'))] },
      volume({ secret: { secretName: 'a' } }),
      volume({ configMap: { name: 'a' } }),
      volume({ csi: { driver: 'a', nodePublishSecretRef: { name: 'a' } } }),
      volume({ projected: { sources: [{ secret: { name: 'a' } }] } }),
      volume({ projected: { sources: [{ serviceAccountToken: { path: 'a' } }] } }),
      { securityContext: { seccompProfile: confined } },
      { containers: [container({ securityContext: { appArmorProfile: confined } })] },
      { containers: [container({ securityContext: { procMount: 'Unmasked' } })] },
    ];
    const strict = ['listed', 'unlisted'].flatMap((name) => [
      { imagePullSecrets: [{ name }] },
      { containers: [container(fromSecret(name))] },
      volume({ secret: { secretName: name } }),
    ]);
    const bodies = [
      ...annotations.flatMap((each) => specs.map((spec) => annotated('new', each, spec))),
      ...strict.map((spec) => annotated('new', {}, { serviceAccountName: 'strict', ...spec })),
    ];
    await eachAtOnce(bodies, (body) => compare(servers, 'POST', pods, body));
  });

  test('each version of the Pod Security Standards allows what it allows upstream', async ({ servers }) => {
    const restricted = {
      allowPrivilegeEscalation: false,
      runAsNonRoot: true,
      capabilities: { drop: ['ALL'] },
      seccompProfile: { type: 'RuntimeDefault' },
    };
    const main = (context = {}, more = {}) => ({
      containers: [container({ securityContext: { ...restricted, ...context }, ...more })],
    });
    const sysctls = ['ip_local_reserved_ports', 'tcp_keepalive_time', 'tcp_rmem', 'ip_forward'];
    const specs = [
      ...sysctls.map((name) => ({ securityContext: { sysctls: [{ name: `net.ipv4.${name}`, value: '1' }] } })),
      ...['CHOWN', 'CAP_CHOWN', 'NET_RAW'].map((added) => main({ capabilities: { drop: ['ALL'], add: [added] } })),
      ...[{ runAsUser: 0 }, { runAsNonRoot: false }].map((securityContext) => ({ securityContext })),
      main({ seLinuxOptions: { type: 'container_engine_t' } }),
      main({ seccompProfile: { type: 'Unconfined' } }),
      main({ appArmorProfile: { type: 'Unconfined' } }),
      main({}, { livenessProbe: { tcpSocket: { host: 'a', port: 1 } } }),
      { hostUsers: false, ...main({ procMount: 'Unmasked' }) },
      { initContainers: [container({ name: 'init' })] },
      volume({ nfs: { server: 'a', path: '/' } }),
    ];
    for (const level of ['baseline', 'restricted']) {
      for (const minor of [19, 22, 27, 30, 32, 34]) {
        const name = `${level}-${minor}`;
        const enforce = 'pod-security.kubernetes.io/enforce';
        const labels = { [enforce]: level, [`${enforce}-version`]: `v1.${minor}` };
        await createOn(servers, '/api/v1/namespaces', { metadata: { name, labels } });
        await createOn(servers, `/api/v1/namespaces/${name}/serviceaccounts`, { metadata: { name: 'default' } });
        await eachAtOnce(specs, (spec) =>
          compare(servers, 'POST', `/api/v1/namespaces/${name}/pods`, pod(name, 'new', { ...main(), ...spec })),
        );
      }
    }
  });

  test('no later write gets a pod past what admitted it', async ({ servers }) => {
    await prepare(servers);
    const stored = [
      annotated('plain', {}, { nodeName: '' }),
      annotated('confined', appArmor('runtime/default'), { serviceAccountName: 'strict' }),
      annotated('mirror', mirror, {}),
      annotated('privileged', {}, { containers: [container({ securityContext: { privileged: true } })] }),
    ];
    for (const each of stored) await createOn(servers, pods, each);
    const labels = { 'pod-security.kubernetes.io/enforce': 'baseline' };
    for (const server of servers) {
      await server('PATCH', `/api/v1/namespaces/${namespace}`, { body: { metadata: { labels } } });
      const body = annotated('new', {}, { hostPID: true });
      await until(async () => (await server('POST', `${pods}?dryRun=All`, { body })).code === 403);
    }

    const annotations = [appArmor('unconfined'), appArmor(null), mirror, { 'kubernetes.io/config.mirror': null }];
    const debuggers = [{}, fromSecret('unlisted'), { securityContext: { privileged: true } }];
    const writes = [
      ...annotations.flatMap((each) => ['', '/status'].map((part) => [part, { metadata: { annotations: each } }])),
      ...debuggers.map((each) => [
        '/ephemeralcontainers',
        { spec: { ephemeralContainers: [container({ name: 'debug', ...each })] } },
      ]),
      ['', { metadata: { labels: { app: 'other' } } }],
      ['', { spec: { securityContext: { runAsUser: 0 } } }],
      ['/resize', {}],
    ];
    for (const { metadata } of stored)
      for (const [part, body] of writes) await compare(servers, 'PATCH', `${pods}/${metadata.name}${part}`, body);

    // Upstream lets this one through.
    const body = { metadata: { name: 'plain', annotations: appArmor('unconfined') }, target: { name: 'a' } };
    expect((await servers[0]('POST', `${pods}/plain/binding`, { body })).code).toBe(403);
  });
});

test('a node may do what upstream lets a kubelet do to Nodes, pods and what they use', async ({ servers }) => {
  const inside = '/api/v1/namespaces/default';
  await createOn(servers, `${inside}/serviceaccounts`, { metadata: { name: 'default' } });
  for (const name of ['own', 'foreign']) {
    const volumes = [
      { name: 'claim', persistentVolumeClaim: { claimName: name } },
      { name: 'secret', secret: { secretName: name } },
    ];
    const claimRef = { namespace: 'default', name };
    const spec = { claimRef, accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' }, hostPath: { path: '/a' } };
    await createOn(servers, '/api/v1/nodes', { metadata: { name } });
    await createOn(servers, '/api/v1/persistentvolumes', { metadata: { name }, spec });
    await createOn(servers, `${inside}/pods`, pod('default', name, { nodeName: name, volumes }));
  }
  const as = 'system:node:own';
  await until(async () => (await servers[1]('GET', '/api/v1/persistentvolumes/own', { as })).code === 200);

  const labels = ['node-role.kubernetes.io/a', 'a.node-restriction.kubernetes.io/a', 'node.kubernetes.io/a', 'a'];
  const patches = [
    ...labels.map((label) => ({ metadata: { labels: { [label]: 'a' } } })),
    { metadata: { annotations: { a: 'a' } } },
    { metadata: { ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name: 'a', uid: 'a' }] } },
    { spec: { configSource: { configMap: { namespace: 'a', name: 'a', kubeletConfigKey: 'a' } } } },
    { status: { resourceClaimStatuses: [{ name: 'a' }] } },
  ];
  const used = ['pods', 'secrets', 'persistentvolumeclaims'].map((plural) => `${inside}/${plural}`);
  const attempts = ['own', 'foreign'].flatMap((name) => [
    ...[...used, '/api/v1/persistentvolumes'].flatMap((path) => [
      ['GET', path],
      ['GET', `${path}/${name}`],
      ['DELETE', `${path}/${name}`],
    ]),
    ['GET', `${inside}/pods/${name}/log`],
    ['PATCH', `/api/v1/nodes/${name}`, { spec: { taints: [] } }],
    ['POST', `${inside}/pods/${name}/eviction`, { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } }],
    ...[`/api/v1/nodes/${name}`, `${inside}/pods/${name}`].flatMap((path) =>
      patches.flatMap((patch) => ['', '/status'].map((part) => ['PATCH', path + part, patch])),
    ),
  ]);
  await eachAtOnce(attempts, async ([method, path, body]) => {
    const url = method === 'GET' ? path : `${path}?dryRun=All`;
    const [ours, theirs] = await Promise.all(servers.map((server) => server(method, url, { as, body })));
    expect.soft(ours.code === 403, `${method} ${path} ${JSON.stringify(body)}`).toBe(theirs.code === 403);
  });
});
